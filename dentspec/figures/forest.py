"""Forest plots: of the effects, as ratios where they are ratios, and of the other parameters."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from dentspec.analysis.ratios import Coefficient, ReportedRatio, coefficients, reported_ratios
from dentspec.figures.elements import Element, Names, chosen, elements, some, usual
from dentspec.figures.intervals import Panel, stack
from dentspec.figures.style import Picture
from dentspec.results.record import Record

_USUAL, _MOST = 60, 600  # rows
_USUAL_PANELS = 8


@dataclass(frozen=True)
class _Group:
    title: str
    axis: str = ""
    stem: str = ""  # what its rows' names start with, and need not repeat
    null: float | None = None
    logged: bool = False  # whether the summary holds the logarithms of what is drawn


def _effect_groups(fit: Record) -> dict[str, _Group]:
    """By name, each coefficient that compares some units with others."""
    found = coefficients(fit.model) if fit.replayable else {}
    return {name: _of_effect(each) for name, each in found.items() if each.compares}


def _of_effect(effect: Coefficient) -> _Group:
    if effect.measure:
        axis = effect.measure.capitalize() + ", conditional" * bool(effect.conditional_on)
    else:
        axis = "Difference in the mean" if effect.scale == "mean" else f"Effect on the {effect.scale} scale"
    return _Group(effect.outcome, axis, f"{effect.outcome}.", float(bool(effect.measure)), bool(effect.measure))


def effects(fit: Record) -> list[Element]:
    groups = _effect_groups(fit)
    return [element for element in usual(fit) if element.name in groups]


def others(fit: Record) -> list[Element]:
    """Selection and correlations have figures of their own."""
    groups, elsewhere = _effect_groups(fit), ("included(", "inclusion(", "cor(")
    return [e for e in usual(fit) if e.name not in groups and not any(f".{w}" in f".{e.base}" for w in elsewhere)]


def forest(fit: Record, parameters: Names = None) -> Picture:
    groups = _effect_groups(fit)
    every = chosen([e for e in elements(fit) if e.name in groups], parameters, _MOST) if parameters else effects(fit)
    own = {element: groups[element.name] for element in every}
    figure, count = _draw(fit, own, bool(parameters))
    caption = f"{_reading(fit)} The dashed line is no effect. A slope is for one unit of its covariate."
    if any(group.logged for group in own.values()):
        caption += " Ratios are on a log axis."
    if any(group.axis.endswith("conditional") for group in own.values()):
        caption += " A conditional ratio compares units that have the same group effects and neighbors."
    if "inclusion" in fit.tables:
        caption += " A selected term's interval includes the draws in which it is left out, and so has no effect."
    return figure, caption + some(count, len(every), "effects", "parameters")


def estimates(fit: Record, parameters: Names = None) -> Picture:
    every = chosen(elements(fit), parameters, _MOST) if parameters else others(fit)
    ratios = reported_ratios(fit.model) if fit.replayable else {}
    figure, count = _draw(fit, {e: _alike(e, ratios.get(e.base)) for e in every}, bool(parameters))
    caption = f"{_reading(fit)} Each parameter is on the scale of the summary table, and each panel has its own axis."
    for name, ratio in ratios.items():
        if ratio.conditional_on and any(element.base == name for element in every):
            caption += f" `{name}` is conditional on {ratio.conditional_on}."
    return figure, caption + some(count, len(every), "parameters", "parameters")


def _reading(fit: Record) -> str:
    return f"Squares are {'prior' if fit.prior_only else 'posterior'} medians, and lines are 95% credible intervals."


def _alike(element: Element, ratio: ReportedRatio | None) -> _Group:
    """Parameters share an axis if they are of one kind."""
    member = element.base.partition("(")[0].rpartition(".")[2]
    if ratio:
        title = ("Reported ratios" if ratio.is_ratio else element.base) + ", conditional" * bool(ratio.conditional_on)
        return _Group(title, null=1 if ratio.is_ratio else None)
    if member in ("sd", "sigma"):
        return _Group("Standard deviations")
    if member in ("sensitivity", "specificity"):
        return _Group("Sensitivity and specificity")
    if member == "Intercept":
        return _Group("Intercepts")
    if element.label:
        return _Group(element.base)
    return _Group(
        "Other parameters between 0 and 1"
        if 0 <= element.draws.min() <= element.draws.max() <= 1
        else "Other parameters"
    )


def _draw(fit: Record, groups: dict[Element, _Group], whole: bool) -> tuple[Figure, int]:
    members, limits = defaultdict(list), fit.summary()[["q2.5", "median", "q97.5"]]
    for element, group in groups.items():
        members[group].append(element.name)
    if not whole:
        members = defaultdict(list, list(members.items())[:_USUAL_PANELS])
        sizes = [len(names) for names in members.values()]
        each = max(most for most in range(1, _USUAL + 1) if sum(min(size, most) for size in sizes) <= _USUAL)
    panels = []
    for group, names in members.items():
        shown = names if whole else names[:each]
        rows, labels = limits.loc[shown].to_numpy(), [name.removeprefix(group.stem) for name in shown]
        with np.errstate(over="ignore"):
            panels.append(Panel(group.title, group.axis, labels, np.exp(rows) if group.logged else rows, group.null))
    return stack(panels), sum(len(panel.labels) for panel in panels)

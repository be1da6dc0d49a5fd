"""Forest plots: of the effects, as ratios where they are ratios, and of the other parameters."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from dentspec.expr import Call, Expr
from dentspec.features.autologistic.term import Neighbors
from dentspec.figures.elements import Element, Names, chosen, elements, some, usual
from dentspec.figures.intervals import Panel, stack
from dentspec.figures.style import Picture
from dentspec.results.record import Record
from dentspec.syntax.spec import Report

_USUAL, _MOST = 60, 600  # rows
_USUAL_PANELS = 8
_RATIOS = {
    "log_odds": "Odds ratio",
    "log_mean": "Rate ratio",
    "log_rate": "Hazard ratio",
    "mean_log": "Ratio of medians",
}
_READING = "Squares are posterior medians, and lines are 95% credible intervals."


@dataclass(frozen=True)
class _Group:
    title: str
    axis: str = ""
    stem: str = ""  # what its rows' names start with, and need not repeat
    null: float | None = None
    logged: bool = False  # whether the summary holds the logarithms of what is drawn


def effects_of(fit: Record) -> dict[str, _Group]:
    """By base name, each coefficient that compares some units with others. An intercept does not."""
    found = {}
    for predictor in fit.model.predictors if fit.replayable else ():
        stem, ratio = f"{predictor.owner}.{predictor.prefix}", _RATIOS.get(predictor.meaning)
        axis = ratio or (
            "Difference in the mean" if predictor.meaning == "mean" else f"Effect on the {predictor.meaning} scale"
        )
        if predictor.groups or any(isinstance(term, Neighbors) for term in predictor.terms):
            axis += ", conditional" if ratio else ""
        group = _Group(stem.removesuffix("."), axis, stem, float(bool(ratio)), bool(ratio))
        found |= {stem + t.name: group for t in predictor.terms if t.coefficient and t is not predictor.intercept}
    return found


def effects(fit: Record) -> list[Element]:
    bases = effects_of(fit)
    return [element for element in usual(fit) if element.base in bases]


def others(fit: Record) -> list[Element]:
    """Selection and correlations have figures of their own."""
    bases, elsewhere = effects_of(fit), ("included(", "inclusion(", "cor(")
    return [e for e in usual(fit) if e.base not in bases and not any(f".{w}" in f".{e.base}" for w in elsewhere)]


def forest(fit: Record, parameters: Names = None) -> Picture:
    groups = effects_of(fit)
    every = chosen([e for e in elements(fit) if e.base in groups], parameters, _MOST) if parameters else effects(fit)
    figure, count = _draw(fit, {element: groups[element.base] for element in every}, bool(parameters))
    axes = [groups[element.base].axis for element in every]
    caption = f"{_READING} The dashed line is no effect. A slope is for one unit of its covariate."
    if any(groups[element.base].logged for element in every):
        caption += " Ratios are on a log axis."
    if any(axis.endswith("conditional") for axis in axes):
        caption += " A conditional ratio compares units that have the same group effects and neighbors."
    if "inclusion" in fit.tables:
        caption += " A selected term's interval includes the draws in which it is left out, and so has no effect."
    return figure, caption + some(count, len(every), "effects", "parameters")


def estimates(fit: Record, parameters: Names = None) -> Picture:
    every = chosen(elements(fit), parameters, _MOST) if parameters else others(fit)
    reports = fit.model.spec.all(Report) if fit.replayable else ()
    bases = effects_of(fit)
    ratios = {line.name.name for line in reports if _is_ratio(line.value, bases)}
    figure, count = _draw(fit, {element: _alike(element, ratios) for element in every}, bool(parameters))
    caption = f"{_READING} Each parameter is on the scale of the summary table, and each panel has its own axis."
    return figure, caption + some(count, len(every), "parameters", "parameters")


def _is_ratio(value: Expr, effects: dict[str, _Group]) -> bool:
    """Whether a report is the exponential of coefficients that are log ratios."""
    if not (isinstance(value, Call) and value.function == "exp"):
        return False
    return any(base in str(value) and group.logged for base, group in effects.items())


def _alike(element: Element, ratios: set[str]) -> _Group:
    """Parameters share an axis if they are of one kind."""
    member = element.base.partition("(")[0].rpartition(".")[2]
    if element.base in ratios:
        return _Group("Reported ratios", null=1)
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

"""The data against their replicates, and quantile residuals."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator
from scipy import special

from dentspec.arrays import Floats
from dentspec.criticism.checks import p_value
from dentspec.criticism.column import FEWEST_PEOPLE, is_imputed
from dentspec.criticism.measures import RESIDUAL_PLACES
from dentspec.criticism.tallies import Tally, tallies
from dentspec.errors import DentspecError, suggest
from dentspec.figures.elements import Names, listed, some
from dentspec.figures.style import BLUE, GREY, PALE, Picture, grid, short
from dentspec.results.record import Record

_USUAL, _MOST = 6, 48  # panels
_BAND = (0.025, 0.5, 0.975)
_CHARACTERS = 26  # of tick labels that fit under a panel


def of_variables(every: list[Tally], variables: Names) -> list[Tally]:
    """Those named, or else the outcomes'."""
    if not variables:
        return [each for each in every if not is_imputed(each.measure.column.variable)] or every
    names = [each.measure.column.name for each in every]
    for name in listed(variables):
        if name not in names:
            raise DentspecError(f"this figure has no variable `{name}`", hint=suggest(name, names, "it can show"))
    return [each for each in every if each.measure.column.name in listed(variables)]


def predictive(fit: Record, variables: Names = None) -> Picture:
    return _panels(of_variables(tallies(fit, *PANELS), variables), bool(variables), lambda kind: PANELS[kind])


def residuals(fit: Record, variables: Names = None) -> Picture:
    return _panels(of_variables(tallies(fit, "residuals"), variables), bool(variables), lambda _: _RESIDUALS)


type _Panel = tuple[Callable[[Axes, Tally], None], *tuple[str, ...]]  # and how to read it


def _panels(every: list[Tally], named: bool, of_kind: Callable[[str], _Panel]) -> Picture:
    shown = every[: _MOST if named else _USUAL]
    figure, panels = grid(len(shown), 2 if len(shown) == 4 else 3, 2.25 if len(shown) > 2 else 2.7)
    for axes, tally in zip(panels, shown, strict=True):
        axes.set_title(short(tally.measure.column.name, 26), fontweight="bold")
        axes.locator_params(nbins=5)
        of_kind(tally.measure.kind)[0](axes, tally)
    keys = [Line2D([], [], color="black", marker="o", linestyle="none"), Patch(color=PALE)]
    figure.legend(keys, ["Data", "Replicates from the model"], loc="outside lower center", ncols=2)
    readings = dict.fromkeys(text for tally in shown for text in of_kind(tally.measure.kind)[1:])
    caption = "If the model fits, the data (black) look like its replicates (blue; a band holds 95% of them)."
    return figure, " ".join([caption, *readings]) + some(len(shown), len(every), "panels", "variables")


def _classes(axes: Axes, tally: Tally) -> None:
    measure, places = tally.measure, np.arange(len(tally.measure.labels))
    low, middle, high = np.sqrt(np.quantile(tally.replicated, _BAND, axis=0))
    axes.bar(places, high - low, 0.8, low, color=PALE, linewidth=0)
    axes.hlines(middle, places - 0.4, places + 0.4, color=BLUE, linewidth=1)
    few = tally.observed[0] < FEWEST_PEOPLE
    axes.plot(places, np.sqrt(np.where(few, np.nan, tally.observed[0])), "o", color="black", markersize=3)
    axes.vlines(places[few], 0, np.sqrt(FEWEST_PEOPLE - 1), color="black", linewidth=1)
    top = 1.06 * max(high.max(), np.sqrt(max(tally.observed[0].max(), FEWEST_PEOPLE)))
    marks = _round_counts(top)
    axes.set(ylim=(0, top), ylabel="Count (square-root scale)")
    axes.set_yticks(np.sqrt(marks), [f"{mark:,.0f}" for mark in marks])
    labels = [short(label, 14) for label in measure.labels]
    if measure.column.variable.labels:
        crowded = sum(map(len, labels)) + len(labels) > _CHARACTERS
        axes.set_xticks(places, labels, rotation=45 * crowded, ha="right" if crowded else "center")
    elif measure.kind == "histogram":
        taken = places[1 :: -(-(max(map(len, labels)) + 1) * len(labels) // _CHARACTERS)]
        axes.set_xticks(taken - 0.5, [labels[place].lstrip("≥") for place in taken])
    else:
        taken = places[:: -(-(max(map(len, labels)) + 1) * len(labels) // _CHARACTERS)]
        taken = taken + places[-1] - taken[-1] if not labels[0].startswith("0") else taken
        axes.set_xticks(taken, [labels[place] for place in taken])
    axes.set_xlabel(f"Positives per {short(measure.about, 16)}" if measure.about else "Recorded value")


def _round_counts(top: float) -> Floats:
    """Round numbers whose square roots are well apart, and below `top`."""
    marks = [0.0]
    for mark in np.outer(10.0 ** np.arange(9), [1, 2, 5]).ravel():
        if np.sqrt(marks[-1]) + 0.1 * top <= np.sqrt(mark) <= top:
            marks.append(mark)
    return np.array(marks)


def _calibration(axes: Axes, tally: Tally) -> None:
    sizes = tally.observed[:, 3]
    filled = (sizes > 0).mean(axis=0) >= 0.5
    sizes = np.where(sizes > 0, sizes, np.nan)[:, filled]
    observed, risk = (np.nanmean(tally.observed[:, part, filled] / sizes, axis=0) for part in (0, 1))
    low, _, high = np.nanquantile(tally.replicated[:, 0, filled] / sizes, _BAND, axis=0)
    axes.axline((risk[0], risk[0]), slope=1, color=GREY, linewidth=0.6, linestyle="dashed")
    axes.vlines(risk, low, high, color=PALE, linewidth=5, zorder=1)
    axes.plot(risk, observed, "o", color="black", markersize=3)
    limits = min(low.min(), observed.min(), risk.min()), max(high.max(), observed.max(), risk.max())
    axes.update_datalim([(limit, limit) for limit in limits])
    axes.set(xlabel="Predicted probability", ylabel="Share positive")


def _pairs(axes: Axes, tally: Tally) -> None:
    low, high = tally.replicated.min(), tally.replicated.max()
    width = np.ceil((high - low + 1) / 15)
    axes.hist(
        tally.replicated,
        list(np.arange(low - 0.5, high + width, width)),
        color=PALE,
        edgecolor=BLUE,
        histtype="stepfilled",
        linewidth=0.6,
    )
    axes.axvline(tally.observed[0], color="black", marker="o", markevery=[1], clip_on=False)
    axes.set(xlabel=f"Positive pairs in {short(tally.measure.about, 16)}", yticks=[])
    p = p_value(tally.observed, tally.replicated)
    axes.set_title("p < 0.01" if p < 0.01 else "p > 0.99" if p > 0.99 else f"p = {p:.2f}", loc="right", fontsize=8)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.spines["left"].set_visible(False)


def _quantiles(axes: Axes, tally: Tally) -> None:
    expected = special.ndtri(RESIDUAL_PLACES)
    observed, replicated = (
        special.ndtri(x.clip(1e-9, 1 - 1e-9)) - expected for x in (tally.observed, tally.replicated)
    )
    low, _, high = np.quantile(replicated, _BAND, axis=0)
    axes.fill_between(expected, low, high, color=PALE, linewidth=0)
    axes.axhline(0, color=BLUE, linewidth=1)
    axes.plot(expected, np.median(observed, axis=0), "o", color="black", markersize=3)
    axes.set(xlabel="Normal quantile", ylabel="Residual less that quantile")


_FREQUENCIES = (
    "A rootogram counts each value, with the extremes pooled. "
    f"A count under {FEWEST_PEOPLE} is drawn as a line from 0 to {FEWEST_PEOPLE - 1}, to give no one away."
)
PANELS: dict[str, _Panel] = {
    "calibration": (
        _calibration,
        "In a calibration plot each point is a tenth of the units, by predicted probability.",
    ),
    "totals": (_classes, "Too many units with few or many positives suggest a missing group effect.", _FREQUENCIES),
    "pairs": (_pairs, "Too many positive pairs of neighbors mean that the model misses their dependence."),
    "frequencies": (_classes, _FREQUENCIES),
    "histogram": (_classes, _FREQUENCIES),
}
_RESIDUALS: _Panel = (
    _quantiles,
    "A quantile residual is where a value lies in its own predicted distribution, as a normal score; a count, or a "
    "rounded or censored value, takes a random place between its limits. Points are quantiles of the residuals, less "
    "what is expected. A rising line means more spread than the model has, a U means skew to the right, and an S "
    "means the wrong tails.",
)

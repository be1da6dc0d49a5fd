"""Survival curves with bands, over Turnbull's estimate."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.interpolate import PchipInterpolator

from dentspec.arrays import Floats
from dentspec.criticism.column import FEWEST_PEOPLE
from dentspec.criticism.survival import Curves, curves, factors
from dentspec.criticism.tallies import Tally, tallies, tally
from dentspec.criticism.turnbull import turnbull
from dentspec.errors import DentspecError, suggest
from dentspec.figures.elements import Names, some
from dentspec.figures.predictive import of_variables
from dentspec.figures.style import COLOURS, GREY, Picture, grid, short
from dentspec.results.record import Record

_MARKS = 20  # times at which an estimate is shown, unless it falls only at a few visits


def drawable(fit: Record) -> list[Tally]:
    return [each for each in tallies(fit, "survival") if each.measure.labels]


def survival(fit: Record, variables: Names = None, by: str | None = None) -> Picture:
    every = of_variables(drawable(fit), variables)
    shown, column = every[0], every[0].measure.column
    if by is not None and by != shown.measure.about:
        if by not in (known := factors(column)):
            message = f"`{by}` is not a factor in the formula of `{column.name}` with at most {len(COLOURS)} levels"
            raise DentspecError(message, hint=suggest(by, known, "choose from"))
        if not (wanted := curves(column, by)).labels:
            raise DentspecError(f"no level of `{by}` has {FEWEST_PEOPLE} people, so its curves would give them away")
        (shown,) = tally(fit, [wanted])
    measure = shown.measure
    assert isinstance(measure, Curves)
    groups = len(measure.labels)
    figure, panels = grid(groups + (groups > 1), 3 if groups != 3 else 2, 2.1 if groups > 2 else 2.7)
    times = np.linspace(measure.times[0], measure.times[-1], 150)
    bands = PchipInterpolator(measure.times, np.quantile(shown.replicated, (0.025, 0.5, 0.975), axis=0), axis=2)(times)
    for code, (axes, label) in enumerate(zip(panels, measure.labels, strict=False)):
        low, middle, high = bands[:, code]
        axes.fill_between(times, low, high, color=COLOURS[code], alpha=0.25, linewidth=0)
        for each in {axes, panels[-1]}:
            each.plot(times, middle, color=COLOURS[code])
        after, before = (ends[measure.codes == code] for ends in column.limits)
        _turnbull(axes, after, before, times)
        name = f"{short(measure.about, 14)}: {short(label, 16)}" if measure.about else short(column.name)
        axes.set_title(name, fontweight="bold")
        axes.text(
            0.98,
            0.97,
            f"n = {np.sum(measure.codes == code):,}",
            transform=axes.transAxes,
            ha="right",
            va="top",
            color=GREY,
        )
    if groups > 1:
        panels[-1].set_title("Together", fontweight="bold")
    for axes in panels:
        axes.set(
            xlim=(times[0], times[-1]), ylim=(0, 1.02), xlabel=short(column.name, 30), yticks=[0, 0.25, 0.5, 0.75, 1]
        )
        if (place := axes.get_subplotspec()) and place.is_first_col():
            axes.set_ylabel("Share without the event" if column.variable.family.support[0] == 0 else "Share above")
    keys = [
        Line2D([], [], color=GREY),
        Patch(color=GREY, alpha=0.25, linewidth=0),
        Line2D([], [], color="black", marker="o", markersize=2.5, linestyle="none"),
    ]
    figure.legend(keys, ["Model", "95% credible band", "Turnbull estimate"], loc="outside lower center", ncols=3)
    caption = (
        "The coloured curve is the model's, averaged over the covariates and fitted group effects of the units in that "
        "panel, so it can be compared with Turnbull's estimate (black), which uses no model. That is shown at "
        "the visits, or else at evenly spaced times. It has sampling error of its own, which the band leaves out. "
        "Differences between panels are not adjusted for the other covariates."
    )
    return figure, caption + some(1, len(every), "variables", "variables")


def _turnbull(axes: Axes, low: Floats, high: Floats, times: Floats) -> None:
    found = turnbull(low, high)
    falls = (found.mass > 1e-6) & np.isfinite(found.high)
    after = found.surviving[falls]
    corners = np.column_stack([found.low[falls].clip(times[0]), found.high[falls]]).ravel()
    end = found.low[-1] if np.isinf(found.high[-1]) else max(times[-1], found.high[-1])
    x, y = np.array([times[0], *corners, end]), np.repeat([1, *after], 2)
    ends, counts = np.unique(np.concatenate([low, high[low < high]]), return_counts=True)
    if len(np.unique(corners)) > _MARKS or np.isin(corners, ends[counts < FEWEST_PEOPLE]).any():
        # Steps at people's own times would give those away.
        marks = np.linspace(times[0], times[-1], _MARKS + 1)[1:]
        heights = np.interp(marks, x, y, right=np.nan)
    else:
        marks = np.unique(corners[corners > times[0]])
        heights = np.interp(marks, x, y)
    axes.plot(
        marks,
        heights,
        "o",
        color="black",
        markersize=2.5,
        clip_on=bool(marks.max(initial=0) > times[-1]),
        in_layout=False,
    )

"""Stacked panels of estimates with intervals, with the numbers beside them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullLocator

from dentspec.arrays import Floats
from dentspec.figures.style import BLUE, GREY, numbers, sheet, short, ticks

_ROW, _PANEL = 0.175, 0.68  # inches
_NEAR_ONE = (0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5)
_FURTHEST = 1e20  # a ratio is drawn up to here


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    axis: str
    labels: Sequence[str]
    limits: Floats  # row by (lower, estimate, upper)
    null: float | None = None  # the value for no effect; if it is 1 they are ratios, on a log axis


def stack(panels: Sequence[Panel]) -> Figure:
    rows = [len(panel.labels) + 0.3 for panel in panels]
    margins = sum(_PANEL - 0.15 * (not panel.axis) - 0.2 * (not panel.title) for panel in panels)
    figure = sheet(_ROW * sum(rows) + margins + 0.1)
    for axes, panel in zip(figure.subplots(len(panels), squeeze=False, height_ratios=rows)[:, 0], panels, strict=True):
        _draw(axes, panel)
    return figure


def _draw(axes: Axes, panel: Panel) -> None:
    limits = panel.limits.clip(1 / _FURTHEST, _FURTHEST) if panel.null == 1 else panel.limits
    places, beside = np.arange(len(limits)), axes.get_yaxis_transform()
    axes.hlines(places, limits[:, 0], limits[:, 2], color=BLUE, zorder=3)
    axes.plot(limits[:, 1], places, "s", color=BLUE, markersize=3.6, zorder=3)
    if panel.null is not None:
        axes.axvline(panel.null, color=GREY, linewidth=0.6, linestyle=(0, (4, 3)))
    for place, (label, row) in enumerate(zip(panel.labels, panel.limits, strict=True)):
        axes.text(-0.02, place, short(label, 36), transform=beside, ha="right", va="center")
        axes.text(1.03, place, "{1} ({0} to {2})".format(*numbers(*row)), transform=beside, va="center")
    if panel.null == 1:
        _log_axis(axes)
    else:
        axes.xaxis.set_major_locator(ticks(6))
    axes.set(ylim=(len(places) - 0.35, -0.65), yticks=[], xlabel=panel.axis)
    axes.set_title(short(panel.title, 60), fontweight="bold")
    axes.spines["left"].set_visible(False)


def _log_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    if high / low < 6:
        axes.xaxis.set_major_locator(ticks(5) if high / low < 1.6 else FixedLocator(_NEAR_ONE))
    else:
        axes.xaxis.set_major_locator(LogLocator(subs=(1.0, 2.0, 5.0) if high / low < 3000 else (1.0,), numticks=9))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_locator(NullLocator())

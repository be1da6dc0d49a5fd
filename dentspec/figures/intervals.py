"""Stacked panels of estimates with intervals, with the numbers beside them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from dentspec.arrays import Floats
from dentspec.figures.style import BLUE, GREY, number, sheet, short

_ROW, _PANEL = 0.175, 0.62  # inches
_FURTHEST = 50.0  # a log ratio is drawn up to here


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    axis: str
    labels: Sequence[str]
    limits: Floats  # row by (lower, estimate, upper); logarithms if they are ratios
    ratios: bool = False
    signed: bool = False  # whether 0, or a ratio of 1, means no effect


def stack(panels: Sequence[Panel]) -> Figure:
    rows = [len(panel.labels) + 0.3 for panel in panels]
    margins = sum(_PANEL - 0.15 * (not panel.axis) - 0.2 * (not panel.title) for panel in panels)
    figure = sheet(_ROW * sum(rows) + margins + 0.1)
    for axes, panel in zip(figure.subplots(len(panels), squeeze=False, height_ratios=rows)[:, 0], panels, strict=True):
        _draw(axes, panel)
    return figure


def _draw(axes: Axes, panel: Panel) -> None:
    limits = np.exp(panel.limits.clip(-_FURTHEST, _FURTHEST)) if panel.ratios else panel.limits
    places, beside = np.arange(len(limits)), axes.get_yaxis_transform()
    axes.hlines(places, limits[:, 0], limits[:, 2], color=BLUE, zorder=3)
    axes.plot(limits[:, 1], places, "s", color=BLUE, markersize=3.6, zorder=3)
    if panel.signed:
        axes.axvline(float(panel.ratios), color=GREY, linewidth=0.6, linestyle=(0, (4, 3)))
    with np.errstate(over="ignore"):
        printed = np.exp(panel.limits) if panel.ratios else limits
    for place, label, (low, middle, high) in zip(places, panel.labels, printed, strict=True):
        axes.text(-0.02, place, short(label, 36), transform=beside, ha="right", va="center")
        axes.text(1.03, place, f"{number(middle)} ({number(low)} to {number(high)})", transform=beside, va="center")
    if panel.ratios:
        _log_axis(axes)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set(ylim=(len(places) - 0.35, -0.65), yticks=[], xlabel=panel.axis)
    axes.set_title(short(panel.title, 60), fontweight="bold")
    axes.spines["left"].set_visible(False)


def _log_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    marks = (1.0, 2.0, 5.0) if high / low < 500 else (1.0,)
    axes.xaxis.set_major_locator(MaxNLocator(5) if high / low < 6 else LogLocator(subs=marks, numticks=8))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_locator(NullLocator())

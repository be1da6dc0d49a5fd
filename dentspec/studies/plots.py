"""The pictures on a study's page."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import binom, binomtest

from dentspec.arrays import Floats
from dentspec.figures import style

MOST_SHOWN = 48  # parameters in one picture

_MARKERS = "osD^vPX"
_BINS = 10
_SHARES = ("coverage", "power")
_PANELS = {"bias": ("Bias, in SDs of the estimate", 0.0), "coverage": ("Coverage", 0.95), "power": ("Power", None)}


def performance(table: pd.DataFrame) -> Figure | None:
    """Of one scenario: a row for each parameter that has a true value, and a mark for each spec."""
    table = table[table["truth"].notna() & (table["sd"] > 0)]
    names = list(dict.fromkeys(table["truth_of"]))[:MOST_SHOWN]
    if not names:
        return None
    specs = list(table[table["truth_of"].isin(names)].groupby("spec", sort=False))
    panels = _PANELS | ({"inclusion": ("Inclusion", 0.6)} if table["inclusion"].notna().any() else {})
    with style.style():
        figure = style.sheet(1.1 + len(names) * (0.12 + 0.07 * len(specs)), 9)
        row: list[Axes] = list(np.ravel(figure.subplots(1, len(panels), sharey=True)))
        for axes, (measure, (title, wanted)) in zip(row, panels.items(), strict=True):
            marks = []
            for place, (_, rows) in enumerate(specs):
                heights = rows["truth_of"].map(names.index) + 0.7 * ((place + 0.5) / len(specs) - 0.5)
                unit = rows["sd"] if measure == "bias" else 1.0
                mark, colour = _MARKERS[place % len(_MARKERS)], style.COLOURS[place % len(style.COLOURS)]
                error = _margins(rows, measure) if measure in _SHARES else 1.96 * rows[f"{measure}_mcse"] / unit
                bars = axes.errorbar(rows[measure] / unit, heights, xerr=error, elinewidth=0.8, fmt=mark, color=colour)
                marks.append(bars.lines[0])
            if wanted is not None:
                axes.axvline(wanted, color=style.GREY, linewidth=0.6, zorder=0)
            axes.set_title(title)
            if measure != "bias":
                axes.set_xlim(-0.04, 1.04)
        row[0].set_yticks(range(len(names)), [style.short(name) for name in names])
        row[0].set_ylim(len(names) - 0.5, -0.5)
        figure.legend(marks, [style.short(spec) for spec, _ in specs], loc="outside lower center", ncols=4)
    return figure


def _margins(rows: pd.DataFrame, share: str) -> Floats:
    """Below and above, to the exact binomial interval. The standard error of 20 out of 20 is 0."""
    counts = zip(rows[share], rows["replicates"], strict=True)
    intervals = (binomtest(round(value * size), size).proportion_ci() for value, size in counts)
    ends = np.array([(interval.low, interval.high) for interval in intervals])
    return np.asarray(np.abs(ends.T - rows[share].to_numpy(float)))


def ranks(table: pd.DataFrame, replicates: pd.DataFrame) -> Figure | None:
    """Of one spec: a histogram for each parameter, the least uniform first."""
    ranked = dict(list(replicates.dropna(subset="rank").groupby("parameter")["rank"]))
    names = [name for name in table.sort_values("rank_p", kind="stable")["parameter"] if name in ranked][:MOST_SHOWN]
    if not names:
        return None
    with style.style():
        figure, panels = style.grid(len(names), 4, 1.1)
        for axes, name in zip(panels, names, strict=True):
            axes.axhspan(*binom.interval(0.99, len(ranked[name]), 1 / _BINS), color="0.9", zorder=0)
            axes.hist(ranked[name], bins=_BINS, range=(0, 1), color=style.BLUE, rwidth=0.85)
            axes.set_title(style.short(name, 26), fontsize=7)
            axes.set_xticks([0, 1])
    return figure

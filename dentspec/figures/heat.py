"""Heat maps of inclusion probabilities and of correlations."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh

from dentspec.arrays import Floats
from dentspec.criticism.priors import dimension
from dentspec.figures.elements import Element, elements, some
from dentspec.figures.style import DIVERGING, SEQUENTIAL, WIDTH, Picture, sheet, short
from dentspec.results.record import Record

_MOST_TERMS, _MOST_OUTCOMES, _MOST_MATRICES = 50, 12, 4
_CHOSEN = 0.6
_ROOM_FOR_INTERVALS, _ROOM_FOR_NUMBERS = 5, 12  # rows of a matrix


def inclusion(fit: Record) -> Picture:
    long = fit.tables["inclusion"]
    table = long.pivot(index="term", columns="outcome", values="probability")
    table = table.loc[long["term"].unique(), long["outcome"].unique()[:_MOST_OUTCOMES]]
    table = table[table.max(axis=1).rank(ascending=False, method="first") <= _MOST_TERMS]
    rows, columns = table.shape
    figure = sheet(0.21 * rows + 1.0, min(2.6 + 0.9 * columns, WIDTH))
    mesh = _mesh(axes := figure.subplots(), table.to_numpy(), list(table.index), list(table.columns), SEQUENTIAL, 0)
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        if np.isfinite(value):
            _write(axes, row, column, f"{value:.2f}", dark=value > _CHOSEN, bold=value > _CHOSEN)
    figure.colorbar(mesh, label="Posterior inclusion probability", aspect=30).outline.set_visible(False)
    caption = f"The posterior probability that each term is in each outcome's model. Those above {_CHOSEN} are bold."
    if (shown := int(table.count().sum())) < len(long):
        caption += f" Shown are {shown:,} of {len(long):,}, with the likeliest terms; the inclusion table has all."
    return figure, caption


def matrices(fit: Record) -> dict[str, list[Element]]:
    found = defaultdict(list)
    for element in elements(fit):
        if re.search(r"(^|\.)cor\(", element.base) and "," in element.label:
            found[element.base].append(element)
    return {base: pairs for base, pairs in found.items() if len(pairs) == sum(range(dimension(len(pairs))))}


def correlation(fit: Record) -> Picture:
    every = matrices(fit)
    shown, summary = list(every.items())[:_MOST_MATRICES], fit.summary()
    sizes = [dimension(len(pairs)) - 1 for _, pairs in shown]
    figure = sheet(sum(min(0.6 * size, 4.5) + 0.9 for size in sizes), min(2.4 + 1.15 * max(sizes), WIDTH))
    panels = figure.subplots(len(shown), squeeze=False, height_ratios=sizes)[:, 0]
    for axes, (base, pairs), size in zip(panels, shown, sizes, strict=True):
        places, values, names = np.tril_indices(size), np.full((size, size), np.nan), _names(pairs, size)
        limits = summary.loc[[pair.name for pair in pairs], ["median", "q2.5", "q97.5"]].to_numpy()
        values[places] = limits[:, 0]
        mesh = _mesh(axes, values, names[1:], names[:-1], DIVERGING, -1)
        for row, column, (middle, low, high) in zip(*places, limits, strict=True) if size <= _ROOM_FOR_NUMBERS else ():
            text = f"{middle:.2f}" + (f"\n({low:.2f} to {high:.2f})" if size < _ROOM_FOR_INTERVALS else "")
            _write(axes, int(row), int(column), text.replace("-", "\N{MINUS SIGN}"), abs(middle) > 0.6, low * high > 0)
        axes.set_title(short(base), fontweight="bold")
    figure.colorbar(mesh, ax=panels, label="Correlation", ticks=[-1, -0.5, 0, 0.5, 1]).outline.set_visible(False)
    caption = (
        "Correlations between the effects of one unit: posterior medians, with 95% credible intervals where there is "
        "room. Those whose intervals exclude 0 are bold."
    )
    return figure, caption + some(len(shown), len(every), "matrices")


def _names(pairs: list[Element], size: int) -> list[str]:
    """From labels `a,b`, `a,c`, `b,c` and so on, in which a name may hold commas inside its brackets."""
    label = pairs[0].label
    commas = [place for place, character in enumerate(label) if character == ","]
    balanced = (k for k in commas if all(label[:k].count(a) == label[:k].count(b) for a, b in ("()", "[]")))
    cut = next(balanced, commas[0])
    return [label[:cut], *(pairs[sum(range(row + 1))].label[cut + 1 :] for row in range(size))]


def _mesh(
    axes: Axes, values: Floats, rows: Sequence[str], columns: Sequence[str], colours: str, least: float
) -> QuadMesh:
    mesh = axes.pcolormesh(values, cmap=colours, vmin=least, vmax=1, edgecolors="white", linewidth=0.8)
    labels = [short(column, 22) for column in columns]
    crowded = max(map(len, labels)) > min(13, 65 / len(labels))
    axes.set_xticks(np.arange(len(labels)) + 0.5, labels, rotation=35 * crowded, ha="right" if crowded else "center")
    axes.set_yticks(np.arange(len(rows)) + 0.5, [short(row, 26) for row in rows])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return mesh


def _write(axes: Axes, row: int, column: int, text: str, dark: bool, bold: bool) -> None:
    colour, weight = "white" if dark else "black", "bold" if bold else "normal"
    axes.text(
        column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, weight=weight, size=7, in_layout=False
    )

"""Mouth charts: prevalence, residuals and bias subgroups, for each tooth and surface or probing site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from dentspec.arrays import Floats
from dentspec.criticism.chart import Cells, cells
from dentspec.criticism.column import FEWEST_PEOPLE, Column
from dentspec.criticism.tallies import Tally, tallies
from dentspec.features.terms.dirichlet import Dirichlet
from dentspec.figures.elements import Names, some
from dentspec.figures.examiners import subgroup_name, subgroup_rows
from dentspec.figures.mouth import outlines, tooth_centres
from dentspec.figures.predictive import of_variables
from dentspec.figures.style import DIVERGING, GREY, SEQUENTIAL, WIDTH, Picture, numbers, sheet, short, ticks
from dentspec.results.record import Record

_MOST = 6  # charts in a figure
_STRONGEST = 4.0  # residual that the colours tell apart


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    cells: Cells
    values: Floats
    scale: str
    limits: tuple[float, float]  # the colours diverge if these are equal and opposite


def _charted(fit: Record, variables: Names) -> Iterator[tuple[Tally, Cells]]:
    for tally in of_variables(tallies(fit, "mouth"), variables):
        if found := cells(tally.measure.column):
            yield tally, found


def prevalence(fit: Record, variables: Names = None) -> Picture:
    charts = []
    for tally, found in _charted(fit, variables):
        column, means = tally.measure.column, tally.observed[0]
        if column.variable.family.kind == "binary":
            charts.append(Chart(column.name, found, 100 * means, "Positive (%)", (0, 100 * means.max() or 1)))
        else:
            charts.append(Chart(column.name, found, means, "Mean", (means.min(), means.max())))
    return _draw(charts, "The data as recorded, averaged over mouths, with no correction for errors of reading.")


def mouth_residuals(fit: Record, variables: Names = None) -> Picture:
    charts = []
    for tally, found in _charted(fit, variables):
        gap, spread = tally.observed[0] - tally.replicated.mean(axis=0), tally.replicated.std(axis=0)
        scores = gap / np.maximum(spread, 1e-12)
        charts.append(Chart(tally.measure.column.name, found, scores, "Residual (sds)", (-_STRONGEST, _STRONGEST)))
    reading = (
        "The recorded mean less the replicates' mean, in their standard deviations: red where the data are higher "
        "than the model expects. About one cell in twenty passes 2 by chance; a pattern suggests a missing term for "
        "the tooth, surface or site."
    )
    return _draw(charts, reading)


def subgroup_charts(fit: Record) -> list[Chart]:
    """One for each subgroup but the largest, which holds the rest."""
    charts: list[Chart] = []
    for predictor in fit.model.predictors if fit.replayable else ():
        for term in predictor.terms:
            name = f"{predictor.owner}.{predictor.prefix}{term.name}"
            if isinstance(term, Dirichlet) and f"{name}.subgroups" in fit.tables:
                charts += _of_process(fit, term, name)
    return charts


def _of_process(fit: Record, process: Dirichlet, name: str) -> Iterator[Chart]:
    table, first = fit.tables[f"{name}.subgroups"], process.membership.level.first
    subgroup = np.full(len(first), "", dtype=object)
    subgroup[process.active[first]] = fit.units[f"{name}.subgroups"][f"{name}.subgroup"]
    for _, row in subgroup_rows(table).iterrows():
        code = process.by.labels.index(row.iloc[0]) if process.by_name else 0
        own = process.by.codes[first] == code
        if row["subgroup"] != "1" and (found := cells(Column(fit.model, process.membership, own))):
            title = f"{subgroup_name(table, row)}: {process.name} {numbers(row['mean'])[0]}, n = {row['size']:,.0f}"
            shares = 100 * found.means(1.0 * (subgroup[own] == row["subgroup"]))
            yield Chart(title, found, shares, "In the subgroup (%)", (0, 100))


def subgroups(fit: Record) -> Picture:
    reading = "Where each subgroup lies: the share of the units in each place that belong to it rather than to another."
    return _draw(subgroup_charts(fit), f"{reading} The largest subgroup holds most of the rest, and has no chart.")


def _draw(every: Sequence[Chart], reading: str) -> Picture:
    shown = every[:_MOST]
    spans = [np.ptp(tooth_centres(chart.cells.tooth), axis=0) + np.array([2.2, 1.9]) for chart in shown]
    inches = min((WIDTH - 0.9) / max(span[0] for span in spans), 0.55)  # for each tooth
    heights = [max(inches * span[1], 1.1) for span in spans]
    figure = sheet(sum(heights) + 0.35 * len(shown) + 0.1)
    for axes, chart in zip(figure.subplots(len(shown), squeeze=False, height_ratios=heights)[:, 0], shown, strict=True):
        _chart(figure, axes, chart)
    caption = (
        f"{reading} Teeth have FDI numbers; the patient's right (R) is on the left, the buccal side faces the number, "
        f"and the mesial side faces the midline. A place with fewer than {FEWEST_PEOPLE} mouths is left out."
    )
    for pooling in dict.fromkeys(chart.cells.pooling for chart in shown if chart.cells.pooling):
        caption += f" Where mouths are few, {pooling} are pooled and so look alike."
    return figure, caption + some(len(shown), len(every), "charts")


def _chart(figure: Figure, axes: Axes, chart: Chart) -> None:
    found, (low, high) = chart.cells, chart.limits
    shapes = PolyCollection(
        outlines(found.tooth, found.part, found.probing),
        array=chart.values,
        cmap=DIVERGING if low == -high else SEQUENTIAL,
        norm=Normalize(low, high),
        edgecolors="0.35",
        linewidths=0.4,
    )
    axes.add_collection(shapes)
    teeth = np.unique(found.tooth)
    centres = tooth_centres(teeth)
    for tooth, (x, y) in zip(teeth, centres, strict=True):
        axes.text(x, y + np.sign(y) * 0.55, str(tooth), ha="center", va="center", fontsize=6.5, in_layout=False)
    left, right = centres[:, 0].min() - 0.9, centres[:, 0].max() + 0.9
    bottom, top = min(centres[:, 1].min() - 0.85, -0.25), max(centres[:, 1].max() + 0.85, 0.25)
    axes.plot([left + 0.3, right - 0.3, np.nan, 7.5, 7.5], [0, 0, np.nan, bottom, top], color="0.7", linewidth=0.6)
    for x, side in ((left, "R"), (right, "L")):
        axes.text(x, 0, side * bool((x < 7.5) == (side == "R")), ha="center", va="center", color=GREY)
    axes.set(xlim=(left - 0.2, right + 0.2), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    axes.set_title(short(chart.title, 70), fontweight="bold")
    bar = figure.colorbar(shapes, axes.inset_axes((1.02, 0.05, 0.018, 0.9)), label=chart.scale, ticks=ticks(4))
    bar.outline.set_linewidth(0.4)

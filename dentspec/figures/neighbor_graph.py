"""One mouth's neighbor graphs, for a dentist to verify."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from dentspec.arrays import Floats, Ints
from dentspec.errors import DentspecError
from dentspec.figures.mouth import draw_teeth, site_places
from dentspec.figures.style import COLOURS, style
from dentspec.model.sites import SiteGraph

_MOST_LABELS = 200


def draw(graphs: Sequence[SiteGraph]) -> Figure:
    """The unit with the most sites, with the edges of every graph on the same sites."""
    if not graphs:
        raise DentspecError("there is no graph to draw", hint="add a `neighbors` line to the spec")
    first = min(graphs, key=lambda graph: graph.tooth is None)
    chosen = first.mouth == np.bincount(first.mouth).argmax()
    places = np.zeros((len(chosen), 2))
    places[chosen], labels = _layout(first, np.flatnonzero(chosen))
    with style():
        figure = Figure(figsize=(13, 5.5) if first.tooth is not None else (8, 8), layout="constrained")
        axes = figure.subplots()
        if first.tooth is not None:
            draw_teeth(axes, first.tooth[chosen])
        for graph, colour in zip((g for g in graphs if g.level is first.level), cycle(COLOURS)):
            edges = graph.edges[chosen[graph.edges].all(axis=1)]
            axes.add_collection(
                LineCollection(list(places[edges]), colors=colour, label=f"{graph.name}: {len(edges):,} edges")
            )
        labelled = chosen.sum() <= _MOST_LABELS
        axes.scatter(
            places[chosen, 0],
            places[chosen, 1],
            s=75 if labelled else 3,
            color="white",
            edgecolors="0.3",
            linewidths=0.5,
            zorder=3,
        )
        for (x, y), label in zip(places[chosen], labels if labelled else (), strict=False):
            axes.text(x, y, label, ha="center", va="center", fontsize=5, zorder=4)
        axes.set(aspect="equal", xticks=[], yticks=[], title=f"The unit with the most sites: {chosen.sum():,}")
        axes.margins(0.03, 0.15)
        axes.spines[:].set_visible(False)
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def _layout(graph: SiteGraph, sites: Ints) -> tuple[Floats, list[str]]:
    part = None if graph.part is None else graph.part[sites]
    labels = [] if part is None else [graph.part_names[code] for code in part]
    if graph.tooth is not None:
        return site_places(graph.tooth[sites], part, probing=graph.kind == "sites"), labels
    if graph.place is not None:
        return np.column_stack([graph.place[1][sites], -graph.place[0][sites]]), labels
    angles = np.linspace(0, 2 * np.pi, len(sites), endpoint=False)
    return np.column_stack([np.sin(angles), np.cos(angles)]), labels

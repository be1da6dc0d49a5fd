"""The model as a directed graph, of its variables and what each depends on."""

from collections import defaultdict
from dataclasses import dataclass
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from dentspec.criticism.column import is_imputed
from dentspec.errors import listing
from dentspec.features.autologistic.term import Neighbors
from dentspec.features.misclassified.reading import Misclassified
from dentspec.features.terms.fixed import Fixed
from dentspec.figures.style import BLUE, GREY, PALE, Picture, sheet, short
from dentspec.model.variable import Variable
from dentspec.results.record import Record

_MOST_VARIABLES = 12
_LINE = 22  # characters


@dataclass(frozen=True)
class _Node:
    text: str
    known: bool
    column: int
    modelled: bool = False


def linked(fit: Record) -> list[Variable]:
    """The variables, if one of them depends on another; a single regression needs no diagram."""
    variables = [v for v in fit.model.variables if not (v.internal or is_imputed(v))] if fit.replayable else []
    any_link = any(parent in variables for variable in variables for parent in variable.family.parents())
    return variables if any_link and len(variables) <= _MOST_VARIABLES else []


def diagram(fit: Record) -> Picture:
    nodes: dict[Variable, _Node] = {}
    edges: list[tuple[_Node, _Node]] = []
    for variable in (variables := linked(fit)):
        parents = [nodes[parent] for parent in variable.family.parents() if parent in nodes]
        column = 1 + max((parent.column for parent in parents), default=0)
        text = f"{short(variable.name, _LINE)}\n{fill(short(variable.family.describe()), _LINE)}"
        nodes[variable] = node = _Node(text, not variable.latent, column, modelled=True)
        is_last = not any(variable in other.family.parents() for other in variables)
        beside = column + (1 if parents and is_last else -1)  # away from its parents' arrows
        inputs = (_Node(text, known, beside) for text, known in _inputs(variable, variables))
        edges += [(source, node) for source in (*parents, *inputs)]
    columns = defaultdict(list)
    for node in dict.fromkeys(node for edge in edges for node in edge):
        columns[node.column].append(node)
    figure = sheet(0.62 * max(map(len, columns.values())) + 0.5)
    axes = figure.subplots()
    axes.set(xlim=(min(columns) - 0.4, max(columns) + 0.4), ylim=(1, 0))
    axes.set_axis_off()
    boxes = {n: _box(axes, n, (k + 0.5) / len(each)) for each in columns.values() for k, n in enumerate(each)}
    for source, target in edges:
        start, stop = boxes[source], boxes[target]
        arrow = FancyArrowPatch(
            start.get_position(),
            stop.get_position(),
            patchA=start.get_bbox_patch(),
            patchB=stop.get_bbox_patch(),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={0.25 * (target.column - source.column > 1)}",
            mutation_scale=9,
            color=GREY,
            linewidth=0.8,
            zorder=4,  # after the boxes, which learn their sizes as they are drawn
        )
        axes.add_artist(arrow).set_in_layout(False)
    caption = (
        "Each arrow points to what depends on its source. Square boxes are recorded and round ones are unobserved; "
        "shaded ones have a line of their own in the model."
    )
    return figure, caption


def _inputs(variable: Variable, drawn: list[Variable]) -> list[tuple[str, bool]]:
    """What else it depends on, and whether that is recorded."""
    family = variable.family
    terms = [term for p in family.predictors for term in p.terms if term is not p.intercept]
    covariates = [
        name
        for term in terms
        if isinstance(term, Fixed) and not isinstance(term, Neighbors)
        for name in [part.name for part in term.covariates.amounts] + [part.name for part in term.covariates.factors]
        if name not in (other.name for other in drawn)
    ]
    levels = [term.level.name for term in terms if term.level]
    processes = [term.name for term in terms if any(parent.internal for parent in term.parents)]
    found = [(_listed(covariates), True)] if covariates else []
    found += [(f"{_listed(levels)} effects\non {short(variable.name, 18)}", False)] if levels else []
    found += [(f"{short(name, _LINE)}\nDirichlet process", False) for name in processes]
    if isinstance(family, Misclassified):
        source = "\nfrom validation data" if family.validation else ""
        found.append((f"error rates\nof {short(variable.name, 18)}{source}", False))
    return found


def _listed(names: list[str]) -> str:
    return fill(listing([short(name, 14) for name in dict.fromkeys(names)], 4), _LINE)


def _box(axes: Axes, node: _Node, height: float) -> Text:
    shape = "square,pad=0.55" if node.known else "round,pad=0.65,rounding_size=1.1"
    colours = {"facecolor": PALE, "edgecolor": BLUE} if node.modelled else {"facecolor": "white", "edgecolor": GREY}
    box = {"boxstyle": shape, "linewidth": 0.8, **colours}
    return axes.text(node.column, height, node.text, ha="center", va="center", size=7.5, bbox=box)

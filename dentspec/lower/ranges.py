"""Which loops of the likelihood JAGS should compute as vectors, and over which ranges of rows.

JAGS spends far more on visiting a node than on its arithmetic. But a change in one group's effect recomputes every
range that holds a row of that group, so the rows are split by the groups that they index.
"""

from dataclasses import dataclass, replace

import numpy as np

from dentspec.arrays import Ints, group
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import ONE, Call, Expr, LogDensity, Plate, Ref
from dentspec.graph.names import allocate
from dentspec.graph.nodes import Deterministic, Factor, Graph, Stochastic
from dentspec.graph.program import Program
from dentspec.graph.rewrite import ancestors, names_read, refs
from dentspec.lower.arithmetic import Reader
from dentspec.lower.row import NotOneRow, Row

# Measured in the time that one element of a vector takes: a scalar node, and the start of a vector.
_SCALAR_COST, _RANGE_COST = 4, 15
# Vector code is harder to read, so it must be clearly faster, and on a table large enough to matter.
_LEAST_GAIN, _FEWEST_ROWS = 1.5, 300
# The laws that lose no better sampler, by the link that shows them to be regressions.
_LINKS = {
    "poisson": ("exp",),
    "negative_binomial": ("exp",),
    "weibull": ("exp",),
    "binomial": ("ilogit", "phi", "icloglog"),
    "bernoulli": ("ilogit", "phi", "icloglog"),
}


@dataclass(frozen=True, kw_only=True)
class RangedFactor(Factor):
    """A factor like any other, with what JAGS needs to write it as vectors."""

    row: Expr  # `log_value`, as `Row.inlined` gives it
    names: tuple[tuple[Expr, str], ...]  # of the nodes inside `row`
    split: tuple[Expr, ...]  # the indices that are constant within a range
    replaces: tuple[str, ...] = ()  # the nodes that nothing needs once it is written so


def in_ranges(program: Program) -> Program:
    graph = program.graph
    for place, node in enumerate(graph.nodes):
        if len(node.target.indices) != 1 or not node.plates or node.plates[0].size < _FEWEST_ROWS:
            continue
        nodes = list(graph.nodes)
        factor = node
        if isinstance(node, Stochastic) and _is_free_regression(program, node):
            nodes[place] = factor = _as_factor(graph, node)
        if isinstance(factor, Factor) and (ranged := _ranged(replace(graph, nodes=tuple(nodes)), factor)):
            nodes[place] = ranged
            graph = replace(graph, nodes=tuple(nodes))
    kept = [*(output.element.name for output in program.outputs)]
    kept += [unit.node for unit in program.unit_outputs if unit.reading != "states"]
    return replace(program, graph=_with_replaced(graph, kept))


def _is_free_regression(program: Program, node: Stochastic) -> bool:
    """Whether it is wholly observed, read by nothing, and of no use to a conjugate or glm sampler."""
    graph, name = program.graph, node.target.name
    if node.above or node.below or name in program.cut:
        return False
    if name not in graph.data or np.isnan(graph.data[name]).any():
        return False
    if any(other is not node and name in (other.target.name, *names_read(other)) for other in graph.nodes):
        return False
    link = node.law.arguments[-1 if node.law.name == "weibull" else 0]
    if not isinstance(link, Call) or link.function not in _LINKS.get(node.law.name, ()):
        return False
    return not (program.use_glm and link.function in ("ilogit", "phi"))


def _as_factor(graph: Graph, node: Stochastic) -> Factor:
    *_, name = allocate((wish, "") for wish in (*graph.shapes(), *graph.data, f"{node.target.name}.fit"))
    return Factor(
        target=replace(node.target, name=name),
        section=node.section,
        note=node.note,
        log_value=LogDensity(node.target, node.law),
        weight=ONE,
        is_probability=DISTRIBUTIONS[node.law.name].discrete,
    )


def _ranged(graph: Graph, node: Factor) -> RangedFactor | None:
    (plate,) = node.plates
    row = Row(graph, plate)
    try:
        value = row.inlined(node.log_value)
    except NotOneRow:
        return None
    unknowns = dict.fromkeys(row.unknowns(value))
    indices = dict.fromkeys(index for unknown in unknowns for index in unknown.indices if row.varies(index))
    shared = sum(not row.varies(unknown) for unknown in unknowns)
    split = _best_split({index: Reader(graph.data, [plate]).whole(index) for index in indices}, shared, plate)
    if split is None:
        return None
    return RangedFactor(**vars(node), row=value, names=tuple(row.names.items()), split=split)


def _best_split(indices: dict[Expr, Ints], shared: int, plate: Plate) -> tuple[Expr, ...] | None:
    """`shared` parameters each recompute every range. None if loops are about as fast."""

    def cost(split: tuple[Expr, ...]) -> float:
        ranges, _ = group((indices[index] for index in split), plate.size)
        each = np.bincount(ranges) + _RANGE_COST
        touched = (ranges[group([ranges, codes], plate.size)[1]] for codes in indices.values())
        return float(shared * each.sum() + sum(each[some].sum() for some in touched))

    best, least = tuple[Expr, ...](), cost(())
    for index in sorted(indices, key=lambda index: -indices[index].max()):
        if (found := cost((*best, index))) < least:
            best, least = (*best, index), found
    return best if _LEAST_GAIN * least < _SCALAR_COST * plate.size * (shared + len(indices)) else None


def _with_replaced(graph: Graph, kept: list[str]) -> Graph:
    ranged = [node for node in graph.nodes if isinstance(node, RangedFactor)]
    plain = [node for node in graph.nodes if not isinstance(node, RangedFactor)]
    roots = [*kept, *(node.target.name for node in plain if not isinstance(node, Deterministic))]
    read: list[Ref] = list(refs(node.row for node in ranged))
    live = ancestors(plain, [*roots, *(ref.name for ref in read)])
    unread = tuple(dict.fromkeys(node.target.name for node in plain if node.target.name not in live))
    nodes = (replace(node, replaces=unread) if isinstance(node, RangedFactor) else node for node in graph.nodes)
    return replace(graph, nodes=tuple(nodes))

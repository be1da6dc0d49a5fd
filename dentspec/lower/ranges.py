"""The fastest form on JAGS of each loop of the likelihood: mostly vectors, over ranges of rows.

JAGS spends far more on visiting a node than on its arithmetic. But a change in one group's effect recomputes every
range that holds a row of that group, so the rows are split by the groups that they index.
"""

from dataclasses import dataclass, replace

import numpy as np

from dentspec.arrays import Ints, group
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import ONE, Call, Expr, LogDensity, Ref, log
from dentspec.graph.names import allocate
from dentspec.graph.nodes import Deterministic, Factor, Graph, Stochastic
from dentspec.graph.program import Program
from dentspec.graph.rewrite import ancestors, names_read, refs
from dentspec.lower.arithmetic import Reader
from dentspec.lower.mixture import as_probability
from dentspec.lower.row import NotOneRow, Row

type Split = tuple[tuple[Expr, int], ...]  # indices, each with how many consecutive values a range may hold

# Measured in the time that one element of a vector takes: the start of a vector, and a row of scalar nodes, which
# costs more once the rows no longer fit in the processor's cache.
_RANGE_COST, _ROW_COST, _UNCACHED_ROW_COST, _CACHED_ROWS = 15, 6, 15, 2000
_WIDTHS = (1, 3, 10, 30)  # how many groups may share a range, where each has few rows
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
class RowFactor(Factor):
    """A factor like any other, with the form that is fastest on JAGS."""

    row: Expr  # equal to `log_value`, with the nodes of its loop in place
    replaces: tuple[str, ...] = ()  # the nodes that nothing needs once it is written so


@dataclass(frozen=True, kw_only=True)
class RangedFactor(RowFactor):
    names: tuple[tuple[Expr, str], ...]  # of the nodes inside `row`
    split: Split


def with_faster_rows(program: Program) -> Program:
    graph = program.graph
    for place, node in enumerate(graph.nodes):
        if len(node.target.indices) != 1 or not node.plates:
            continue
        nodes = list(graph.nodes)
        factor = node
        if isinstance(node, Stochastic) and _is_free_regression(program, node):
            nodes[place] = factor = _as_factor(graph, node)
        if isinstance(factor, Factor) and (faster := _faster(replace(graph, nodes=tuple(nodes)), factor)):
            nodes[place] = faster
            graph = replace(graph, nodes=tuple(nodes))
    kept = [*(output.element.name for output in program.outputs)]
    kept += [unit.node for unit in program.unit_outputs if unit.reading != "states"]
    return replace(program, graph=_with_replaced(graph, kept))


def _is_free_regression(program: Program, node: Stochastic) -> bool:
    """Whether it is wholly observed, read by nothing, and of no use to a conjugate or glm sampler."""
    graph, name = program.graph, node.target.name
    if node.above or node.below or name in program.cut:
        return False
    if node.plates[0].size < _FEWEST_ROWS or name not in graph.data or np.isnan(graph.data[name]).any():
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


def _faster(graph: Graph, node: Factor) -> RowFactor | None:
    (plate,) = node.plates
    row = Row(graph, plate)
    try:
        value = row.inlined(node.log_value)
    except NotOneRow:
        return None
    if probability := as_probability(value):
        value = log(probability)
    if plate.size >= _FEWEST_ROWS:
        unknowns = list(row.unknowns(value))
        indices = dict.fromkeys(index for unknown in unknowns for index in unknown.indices if row.varies(index))
        behind = ancestors((n for n in graph.nodes if isinstance(n, Deterministic)), (ref.name for ref in unknowns))
        sampled = behind & {n.target.name for n in graph.nodes if isinstance(n, Stochastic)}
        codes = {index: Reader(graph.data, [plate]).whole(index) for index in indices}
        shared = max(len(sampled) - len(indices), 0)
        split, cost = _best_split(codes, shared, plate.size)
        # With no logs, a row has about half as many nodes.
        each = (_ROW_COST if plate.size <= _CACHED_ROWS else _UNCACHED_ROW_COST) / (2 if probability else 1)
        if _LEAST_GAIN * cost < each * plate.size * (shared + len(indices)):
            return RangedFactor(**vars(node), row=value, names=tuple(row.names.items()), split=split)
    return RowFactor(**vars(node), row=value) if probability else None


def _best_split(indices: dict[Expr, Ints], shared: int, size: int) -> tuple[Split, float]:
    """`shared` parameters each recompute every range. Gives the cost of a sweep too."""

    def cost(split: Split) -> float:
        ranges, _ = group((indices[index] // width for index, width in split), size)
        each = np.bincount(ranges) + _RANGE_COST
        touched = (ranges[group([ranges, codes], size)[1]] for codes in indices.values())
        return float(shared * each.sum() + sum(each[some].sum() for some in touched))

    best: Split = ()
    for index in sorted(indices, key=lambda index: -indices[index].max()):
        widths = _WIDTHS if size < _RANGE_COST * (indices[index].max() + 1) else (1,)
        best = min(best, *((*best, (index, width)) for width in widths), key=cost)
    return best, cost(best)


def _with_replaced(graph: Graph, kept: list[str]) -> Graph:
    ranged = [node for node in graph.nodes if isinstance(node, RowFactor)]
    plain = [node for node in graph.nodes if not isinstance(node, RowFactor)]
    roots = [*kept, *(node.target.name for node in plain if not isinstance(node, Deterministic))]
    read: list[Ref] = list(refs(node.row for node in ranged))
    live = ancestors(plain, [*roots, *(ref.name for ref in read)])
    unread = tuple(dict.fromkeys(node.target.name for node in plain if node.target.name not in live))
    nodes = (replace(node, replaces=unread) if isinstance(node, RowFactor) else node for node in graph.nodes)
    return replace(graph, nodes=tuple(nodes))

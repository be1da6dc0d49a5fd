"""What the driver reads from a graph about its unknowns."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from dentspec.arrays import Bools
from dentspec.evaluate.blanks import span
from dentspec.graph.distributions import DISTRIBUTIONS, Support
from dentspec.graph.expr import Call, Expr, Plate, Position, Ref
from dentspec.graph.nodes import Deterministic, Graph, Node, Stochastic

_FLAT_IN_PLACES = {"equals", "less", "at_most", "min", "max"}


def unknown_elements(graph: Graph) -> dict[str, Bools]:
    """For each stochastic array that has unknown elements, where they are."""
    shapes = graph.shapes()
    unknown: dict[str, Bools] = {}
    for node in graph.nodes:
        if isinstance(node, Stochastic):
            name = node.target.name
            unknown.setdefault(name, np.zeros(shapes[name], dtype=bool))[_place(node.target)] = True
    for name in unknown.keys() & graph.data.keys():
        data = graph.data[name]
        unknown[name] &= np.isnan(data) if data.dtype.kind == "f" else data < 0
    return {name: where for name, where in unknown.items() if where.any()}


def supports(graph: Graph) -> dict[str, Support]:
    return {n.target.name: DISTRIBUTIONS[n.law.name].support for n in graph.nodes if isinstance(n, Stochastic)}


def must_move(graph: Graph, elements: Sequence[Ref]) -> list[bool]:
    """Whether each element is an unknown or a mere transform of one, so that equal draws of it mean a stuck sampler.

    Anything else may be constant in truth: a fixed parameter, or a slab whose indicator is always 0.
    """
    unknown = unknown_elements(graph)
    statements = defaultdict[str, list[Node]](list)
    for node in graph.nodes:
        statements[node.target.name].append(node)

    def moves(element: Ref, seen: frozenset[str]) -> bool:
        nodes = [node for node in statements[element.name] if all(map(_covers, node.target.indices, element.indices))]
        if element.name in unknown and unknown[element.name][_place(element)].all():
            return True
        if len(nodes) != 1 or not isinstance(nodes[0], Deterministic) or element.name in seen:
            return False
        parts = list(nodes[0].value.walk())
        if any(isinstance(part, Call) and part.function in _FLAT_IN_PLACES for part in parts):
            return False
        read = [part for part in parts if isinstance(part, Ref)]
        return len(read) == 1 and read[0].name in statements and moves(read[0], seen | {element.name})

    return [moves(element, frozenset()) for element in elements]


def _place(element: Ref) -> tuple[slice, ...]:
    return tuple(map(_span, element.indices))


def _span(index: Expr) -> slice:
    if not isinstance(index, Plate | Position):
        return slice(None)
    covered = span(index)
    return slice(covered.start, covered.stop)


def _covers(defined: Expr, index: Expr) -> bool:
    return not isinstance(index, Position) or index.value in span(defined)

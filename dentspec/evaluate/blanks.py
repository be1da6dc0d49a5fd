"""Which elements of a graph are unknown. This needs no JAX, so a graph can be refused before that is imported."""

import numpy as np

from dentspec.arrays import Array, Bools
from dentspec.errors import DentspecError
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Plate, Position
from dentspec.graph.nodes import Graph, Stochastic


def is_blank(node: Stochastic, values: Array) -> Bools:
    return ~(values >= 0) if node.law.name == "categorical" else np.isnan(values)


def span(index: object) -> range:
    """The positions that one index of a target covers."""
    assert isinstance(index, Plate | Position), index
    return range(index.start, index.stop) if isinstance(index, Plate) else range(index.value, index.value + 1)


def unknown_nodes(graph: Graph) -> list[Stochastic]:
    """The statements with an unknown element."""
    return [node for node in graph.nodes if isinstance(node, Stochastic) and _has_blank(node, graph)]


def _has_blank(node: Stochastic, graph: Graph) -> bool:
    if node.target.name not in graph.data:
        return True
    box = tuple(slice(covered.start, covered.stop) for covered in map(span, node.target.indices))
    return bool(is_blank(node, np.asarray(graph.data[node.target.name])[box]).any())


def require_continuous(graph: Graph) -> None:
    for node in unknown_nodes(graph):
        if DISTRIBUTIONS[node.law.name].discrete:
            raise DentspecError(
                f"the nuts engine cannot sample `{node.target.name}`, which is discrete and unknown",
                hint="use --engine jags",
            )

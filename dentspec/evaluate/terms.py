"""The terms of the log density, once a scope holds every value."""

from collections import defaultdict
from collections.abc import Iterator

import jax.numpy as jnp
import numpy as np

from dentspec.evaluate.laws import EXPANSIONS, library_log_density
from dentspec.evaluate.observed import bounds
from dentspec.evaluate.reductions import add
from dentspec.evaluate.scope import Scope
from dentspec.evaluate.tensor import Tensor, Values, combine, library, sizes, stack, traced
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Expr, LogDensity, Plate
from dentspec.graph.nodes import Deterministic, Factor, Graph, Node, Stochastic


def density_inputs(graph: Graph) -> Iterator[Expr]:
    return (expr for node in graph.nodes if not isinstance(node, Deterministic) for expr in node.inputs())


def term(node: Node) -> Expr:
    """What each element of the statement adds. The constant that renormalises a truncated prior is left out."""
    if isinstance(node, Factor):
        return node.weight * node.log_value
    assert isinstance(node, Stochastic), node
    return LogDensity(node.target, node.law)


def possible(node: Stochastic, scope: Scope) -> Tensor:
    """Whether each value lies within its support, its truncation and its evidence."""
    lower, upper = bounds(node, scope)
    # Evidence excludes its lower end, which matters for a count.
    discrete = DISTRIBUTIONS[node.law.name].discrete
    return combine(lambda x, a, b: (x > a if discrete else x >= a) & (x <= b), scope(node.target), lower, upper)


def total(scope: Scope, checked: list[Stochastic]) -> Values:
    """The log density. It is minus infinity if a value of `checked` is impossible."""
    sums: list[Tensor] = []
    scalars: dict[str, list[Stochastic]] = defaultdict(list)
    for node in scope.graph.nodes:
        if isinstance(node, Stochastic) and not node.plates and _batched(node):
            scalars[node.law.name].append(node)
        elif not isinstance(node, Deterministic):
            sums.append(_summed(scope(term(node)), node.plates))
    # One vector for each law, or the compiler would meet every scalar prior on its own.
    for name, nodes in scalars.items():
        over = Plate("", len(nodes))
        columns = zip(*([scope(node.target), *map(scope, node.law.arguments)] for node in nodes), strict=True)
        sums.append(_summed(library_log_density(name, *(stack(column, over) for column in columns)), (over,)))
    value = traced(add(sums).values)
    for node in checked:
        inside = possible(node, scope).values
        inside = library(inside).all(inside)
        if not (isinstance(inside, np.bool_) and inside):
            value = jnp.where(inside, value, -jnp.inf)
    return jnp.asarray(value)


def _batched(node: Stochastic) -> bool:
    return node.law.name == "normal" or node.law.name not in EXPANSIONS


def _summed(tensor: Tensor, plates: tuple[Plate, ...]) -> Tensor:
    repeats = int(np.prod(sizes(tuple(set(plates) - set(tensor.axes)))))
    return Tensor(repeats * library(tensor.values).sum(tensor.values))

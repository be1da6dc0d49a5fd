"""The log density and the pointwise log-likelihood at a point.

A point has the form of `Program.starts`: a whole array, on its natural scale, for each node with unknown elements.
"""

from collections.abc import Callable, Iterable
from typing import Any

import jax.numpy as jnp
import numpy as np

from dentspec.arrays import Array, Floats
from dentspec.evaluate.blanks import unknown_nodes
from dentspec.evaluate.compiled import Compiled
from dentspec.evaluate.observed import part, recorded
from dentspec.evaluate.scope import Scope, needed
from dentspec.evaluate.tensor import Tensor, Values, library, ordered
from dentspec.evaluate.terms import density_inputs, possible, term, total
from dentspec.graph.expr import Expr
from dentspec.graph.nodes import Deterministic, Graph, Stochastic
from dentspec.graph.program import Program

type Point = dict[str, Array]


def scope_at(
    graph: Graph, point: dict[str, Values], exprs: Iterable[Expr], nudges: dict[str, Values] | None = None
) -> Scope:
    """The values that `exprs` need. `nudges` are added to deterministic nodes, to take gradients there."""
    scope = Scope(graph)
    for node in needed(graph, exprs, itemised=bool(nudges)):
        name, axes = node.target.name, ordered(node.plates)
        if isinstance(node, Deterministic):
            tensor = scope(node.value)
            if nudges and name in nudges:
                tensor = Tensor(part(node, nudges[name]) + tensor.aligned(axes), axes)
        else:
            values, blank = recorded(node, graph.data)
            if blank.any():
                chosen = part(node, point[name])
                values = chosen if blank.all() else library(chosen).where(blank, chosen, values)
            tensor = Tensor(values, axes)
        scope.define(node, tensor)
    return scope


def on_points(graph: Graph, function: Callable[[dict[str, Values]], Any]) -> Callable[[Point], Any]:
    """`function` of a point, compiled once."""
    shapes = graph.shapes()
    types = {n.target.name: np.int64 if n.law.name == "categorical" else np.float64 for n in unknown_nodes(graph)}
    compiled = Compiled(function, {name: np.zeros(shapes[name], kind) for name, kind in types.items()})
    return lambda point: compiled(
        {name: np.asarray(point[name], kind).reshape(shapes[name]) for name, kind in types.items()}
    )


def log_density_function(graph: Graph) -> Callable[[Point], float]:
    """The joint log density, with no Jacobian, and without the constants that renormalise truncated priors."""
    stochastic = [node for node in graph.nodes if isinstance(node, Stochastic)]
    compiled = on_points(graph, lambda point: total(scope_at(graph, point, density_inputs(graph)), stochastic))
    return lambda point: float(compiled(point))


def log_density(graph: Graph, point: Point) -> float:
    return log_density_function(graph)(point)


def first_impossible(graph: Graph, point: Point) -> str | None:
    """The name of the first statement whose log density is not finite."""
    scope = scope_at(graph, point, density_inputs(graph))
    for node in graph.nodes:
        if isinstance(node, Deterministic):
            continue
        inside = not isinstance(node, Stochastic) or np.all(possible(node, scope).values)
        if not (inside and np.isfinite(scope(term(node)).values).all()):
            return node.target.name
    return None


def pointwise_function(program: Program) -> Callable[[Point], Floats]:
    """The log-likelihood of each unit of `program.pointwise`."""
    graph, pointwise = program.graph, program.pointwise
    assert pointwise is not None, "only the plan that merges no rows has a pointwise log-likelihood"
    nodes = [n for n in graph.nodes if n.target.name in pointwise.units and not isinstance(n, Deterministic)]
    shapes = graph.shapes()

    def by_unit(point: dict[str, Values]) -> Values:
        scope = scope_at(graph, point, [expr for node in nodes for expr in node.inputs()])
        sums = jnp.zeros(pointwise.size + 1)  # the last collects the elements without a unit
        for node in nodes:
            units = part(node, pointwise.units[node.target.name].reshape(shapes[node.target.name]))
            values = scope(term(node)).spread(ordered(node.plates))
            sums = sums.at[np.where(units < 0, pointwise.size, units).ravel()].add(values.ravel())
        return sums[:-1]

    compiled = on_points(graph, by_unit)
    return lambda point: np.asarray(compiled(point))


def pointwise_log_likelihood(program: Program, point: Point) -> Floats:
    return pointwise_function(program)(point)

"""An outcome's distribution in each row and draw: a mixture over the unknowns that are averaged out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from dentspec.arrays import Array, Floats
from dentspec.engines.joint import Values
from dentspec.evaluate import forward
from dentspec.evaluate.blanks import is_blank, span
from dentspec.evaluate.scope import Scope
from dentspec.evaluate.tensor import Tensor
from dentspec.graph.expr import Expr, Plate, Ref
from dentspec.graph.nodes import Deterministic, Graph, Node, Stochastic
from dentspec.graph.rewrite import ancestors, rewrite
from dentspec.graph.simulated import Simulated
from dentspec.model.variable import Variable
from dentspec.prediction import quadrature
from dentspec.replay.generator import Generator

_SMALLEST = 1e-15  # quantile


@dataclass(frozen=True, eq=False)
class Mixture:
    law: Any  # as from `forward.distribution`; unit by component, with the components of each draw together
    weights: Floats  # of a draw's components

    def mean_of(self, values: Floats) -> Floats:
        """Unit by draw."""
        return np.asarray(values.reshape(len(values), -1, len(self.weights)) @ self.weights)


class Mixtures:
    """`example` shows which values the draws will leave blank. `field_points` serve if the sites are neighbors."""

    def __init__(self, generator: Generator, variable: Variable, example: Values, field_points: int) -> None:
        self._points, graph = generator.points, generator.program.graph
        self._target = self._points.units[variable.name].node
        needed = ancestors(graph.nodes, [self._target])
        self._graph = Graph("", tuple(node for node in graph.nodes if node.target.name in needed), {}, graph.data)
        point = self._points(example)
        free = {
            node.target.name: node
            for node in self._graph.nodes[:-1]
            if not isinstance(node, Deterministic) and _blanks(node, point[node.target.name][_box(node)]).any()
        }
        if any(isinstance(node, Simulated) for node in self._graph.nodes):
            self.rule = quadrature.for_fields({name: len(point[name]) for name in free}, field_points)
        else:
            normal = [n for n, node in free.items() if isinstance(node, Stochastic) and "normal" in node.law.name]
            self.rule = quadrature.for_rows(normal, [name for name in free if name not in normal])

    def at(self, draws: Sequence[Values]) -> Mixture:
        size, points = len(self.rule.weights), [self._points(draw) for draw in draws]
        batch = Plate("component", len(draws) * size)
        scope = Scope(graph := _batched(self._graph, batch))
        for node in graph.nodes:
            name = node.target.name
            if isinstance(node, Deterministic):
                scope.define(node, scope(node.value))
            elif name != self._target:
                held = np.stack([point[name][_box(node)] for point in points], axis=-1).repeat(size, axis=-1)
                if (blank := _blanks(node, held)).any():
                    scores = np.tile(self.rule.scores[name], len(draws))
                    held = np.where(blank, _quantiles(node, self._law(node, scope), scores), held)
                scope.define(node, Tensor(held, node.plates))
        return Mixture(self._law(graph.nodes[-1], scope), self.rule.weights)

    def _law(self, node: Node, scope: Scope) -> Any:
        if isinstance(node, Stochastic):
            return forward.distribution(node, scope, node.plates)
        assert isinstance(node, Simulated)
        size, (own, *shared) = len(self.rule.weights), (scope.whole(argument.name) for argument in node.arguments)
        rng, firsts = np.random.default_rng(0), range(0, own.shape[1], size)
        each = [node.chances(rng, own[:, k : k + size].T, *(values[:, k] for values in shared)) for k in firsts]
        return stats.bernoulli(np.concatenate(each).T.clip(0, 1))


def _batched(graph: Graph, batch: Plate) -> Graph:
    """With one more axis on every node."""
    defined = graph.shapes()

    def extended(part: Expr) -> Expr:
        return part.at(*part.indices, batch) if isinstance(part, Ref) and part.name in defined else part

    return Graph("", tuple(rewrite(node, extended) for node in graph.nodes), {}, graph.data)


def _box(node: Node) -> tuple[slice | int, ...]:
    """Its own elements, with an axis for each of its plates but the batch."""
    own = [index for index in node.target.indices if getattr(index, "index", "") != "component"]
    return tuple(slice(index.start, index.stop) if isinstance(index, Plate) else span(index).start for index in own)


def _blanks(node: Node, values: Array) -> Array:
    return is_blank(node, values) if isinstance(node, Stochastic) else np.isnan(values)


def _quantiles(node: Node, law: Any, scores: Floats) -> Array:
    name = node.law.name if isinstance(node, Stochastic) else "bernoulli"
    if name == "normal":  # most of the work is here, and SciPy takes ten times as long
        return np.asarray(law.args[0] + law.args[1] * scores)
    shares = special.ndtr(scores).clip(_SMALLEST, 1 - _SMALLEST)
    if name == "categorical":
        return np.asarray((law[..., :-1].cumsum(axis=-1) < shares[..., None]).sum(axis=-1))
    return np.asarray(law.ppf(shares))

"""The unknowns of a graph as one unbounded vector, for samplers that follow gradients."""

from collections.abc import Iterable
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from dentspec.arrays import Array, Floats, Ints
from dentspec.errors import DentspecError
from dentspec.evaluate.blanks import require_continuous
from dentspec.evaluate.density import Point, scope_at
from dentspec.evaluate.observed import bounds, limits, recorded
from dentspec.evaluate.scope import Scope, needed
from dentspec.evaluate.tensor import Tensor, Values, ordered
from dentspec.evaluate.terms import density_inputs, total
from dentspec.evaluate.transforms import bounded, eased, unbounded, uneased
from dentspec.graph.eased import Eased
from dentspec.graph.expr import Expr
from dentspec.graph.nodes import Deterministic, Graph, Stochastic


@dataclass(frozen=True, eq=False)
class Unknowns:
    """The unknown elements of one statement."""

    node: Stochastic
    values: Array  # of the whole statement, where they are observed
    places: Ints  # among those values, flattened

    @property
    def partial(self) -> bool:
        return len(self.places) < self.values.size

    def pick(self, tensor: Tensor) -> Values:
        if not tensor.axes:
            return tensor.values
        flat = tensor.spread(ordered(self.node.plates)).reshape(-1)
        return flat[self.places] if self.partial else flat

    def fill(self, picked: Values) -> Tensor:
        if self.partial:
            picked = jnp.asarray(np.nan_to_num(self.values).ravel()).at[self.places].set(picked, unique_indices=True)
        return Tensor(picked.reshape(self.values.shape), ordered(self.node.plates))


class Unconstrained:
    """The vector holds the smallest statements first, so that the parameters of the whole model lie together."""

    def __init__(self, graph: Graph) -> None:
        require_continuous(graph)
        self.graph = graph
        stochastic = [node for node in graph.nodes if isinstance(node, Stochastic)]
        self.unknowns: list[Unknowns] = []
        self._observed: list[Stochastic] = []
        for node in stochastic:
            values, blank = recorded(node, graph.data)
            if blank.any():
                self.unknowns.append(Unknowns(node, values, np.flatnonzero(blank)))
            if not blank.all():
                self._observed.append(node)
        self.unknowns.sort(key=lambda unknowns: len(unknowns.places))
        self._limits = [limit for node in stochastic for side in limits(node) for limit in side]
        self.sizes = [len(unknowns.places) for unknowns in self.unknowns]

    def vector(self, point: Point) -> Floats:
        scope = scope_at(self.graph, point, self._limits)
        parts = [np.zeros(0)]
        for unknowns in self.unknowns:
            node = unknowns.node
            parts.append(np.ravel(unbounded(*map(unknowns.pick, (scope(node.target), *bounds(node, scope))))))
            if isinstance(node, Eased):
                parts[-1] = uneased(parts[-1], _knee(node, scope))
            if not np.isfinite(parts[-1]).all():
                raise DentspecError(
                    f"the starting value of `{node.target.name}` is not strictly within its limits",
                    hint="look for a prior or a fixed value that leaves it no room",
                )
        return np.concatenate(parts)

    def scope(self, vector: Values, exprs: Iterable[Expr]) -> tuple[Scope, Values]:
        """The values that `exprs` need, and the log Jacobian of the change of variables."""
        scope, log_jacobian = Scope(self.graph), jnp.zeros(())
        parts = jnp.split(vector, np.cumsum(self.sizes)[:-1])
        free = {id(unknowns.node): (unknowns, parts[number]) for number, unknowns in enumerate(self.unknowns)}
        for node in needed(self.graph, [*exprs, *self._limits]):
            if isinstance(node, Deterministic):
                scope.define(node, scope(node.value))
            elif id(node) not in free:
                scope.define(node, Tensor(recorded(node, self.graph.data)[0], ordered(node.plates)))
            else:
                unknowns, picked = free[id(node)]
                if isinstance(node, Eased):
                    picked, log_slope = eased(picked, _knee(node, scope))
                    log_jacobian += log_slope.sum()
                if any(limits(node)):
                    picked, log_slope = bounded(picked, *map(unknowns.pick, bounds(node, scope)))
                    log_jacobian += log_slope.sum()
                scope.define(node, unknowns.fill(picked))
        return scope, log_jacobian

    def log_density(self, vector: Values) -> Values:
        scope, log_jacobian = self.scope(vector, density_inputs(self.graph))
        return total(scope, self._observed) + log_jacobian


def _knee(node: Eased, scope: Scope) -> Values:
    """On the unbounded scale. Its limits are constants."""
    lower, upper = (limit.values for limit in bounds(node, scope))
    return unbounded(lower + node.knee, lower, upper)

"""NumPyro's Gibbs sweep over the indicators, before each NUTS transition.

These are the two halves of its `DiscreteHMCGibbs`, which itself takes only models written in NumPyro.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.gibbs import discrete_gibbs_sweep, select_discrete_proposal

from dentspec.arrays import Floats, Ints
from dentspec.engines.chains import Task
from dentspec.engines.gibbs import given_indicators, indicators
from dentspec.engines.gibbs_jumps import Switch
from dentspec.engines.nuts_kernel import Kernel
from dentspec.engines.nuts_metric import Metric
from dentspec.engines.nuts_state import State
from dentspec.evaluate.blanks import span
from dentspec.evaluate.compiled import Compiled
from dentspec.evaluate.observed import recorded
from dentspec.evaluate.scope import Scope
from dentspec.evaluate.tensor import Values
from dentspec.evaluate.unconstrained import Unconstrained, Unknowns
from dentspec.graph.expr import Expr
from dentspec.graph.nodes import Graph
from dentspec.graph.slab import Slab

# Not the modified proposal: it always proposes a flip, so indicators that the data say nothing about move in step.
_PROPOSAL = select_discrete_proposal(random_walk=False, modified=False)


class _WithIndicators(Unconstrained):
    """The indicators end the vector. Rounded, they have no gradient, so without momentum they stay put."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(given_indicators(graph))
        self.graph, self.continuous_sizes = graph, self.sizes
        self.continuous = sum(self.sizes)
        for node in indicators(graph):
            values, blank = recorded(node, graph.data)
            self.unknowns.append(Unknowns(node, values, np.flatnonzero(blank)))
        self.sizes = [len(unknowns.places) for unknowns in self.unknowns]

    def scope(self, vector: Values, exprs: Iterable[Expr]) -> tuple[Scope, Values]:
        continuous, states = jnp.split(vector, [self.continuous])
        return super().scope(jnp.concatenate([continuous, jnp.round(states)]), exprs)

    def places(self) -> list[Ints]:
        """Where each statement's unknowns lie in the vector."""
        return np.split(np.arange(sum(self.sizes)), np.cumsum(self.sizes)[:-1])

    def switches(self) -> list[Switch]:
        """The terms whose indicators are unknown and whose slabs have pseudo-priors."""
        read, statements = Scope(self.graph), list(zip((u.node for u in self.unknowns), self.places(), strict=True))
        slabs = [(node, places) for node, places in statements if isinstance(node, Slab)]
        indicator_at = {
            (node.target.name, position): int(place)
            for node, places in statements
            if any(slab.indicator.name == node.target.name for slab, _ in slabs)
            for position, place in zip(span(*node.target.indices), places, strict=True)
        }
        cells = defaultdict(list)
        for node, places in slabs:
            facts = (*node.indicator.indices, node.pseudo_mean, node.pseudo_sd)
            columns = (np.ravel(read(fact).spread(node.plates)) for fact in facts)
            for place, position, mean, sd in zip(places, *columns, strict=True):
                cells[node.indicator.name, int(position)].append((place, mean, sd))
        return [
            Switch(indicator_at[key], *map(np.array, zip(*each, strict=True)))
            for key, each in cells.items()
            if key in indicator_at
        ]


class GibbsKernel(Kernel):
    _space: _WithIndicators

    def __init__(self, task: Task) -> None:
        space = _WithIndicators(task.graph)
        super().__init__(task, space, space.continuous_sizes)
        vector, key = np.zeros(self.size), np.zeros(2, dtype=np.uint32)
        self._gibbs = Compiled(self._draw_indicators, vector, np.zeros(()), key)
        self.switches = space.switches()
        # What jumps treat jointly, and the statements that follow element by element.
        self.parameters = np.unique(np.concatenate([np.arange(self.dense), *(s.slabs for s in self.switches)]))
        others = (np.setdiff1d(places, self.parameters) for places in space.places()[: len(space.continuous_sizes)])
        self.followers = [places for places in others if len(places)]

    def slope(self, position: Floats) -> tuple[float, Floats]:
        """The potential and its gradient, several times sooner than a transition of length 0 gives them."""
        potential, gradient = self._slope(position)
        return float(potential), np.asarray(gradient)

    @cached_property
    def _slope(self) -> Compiled:
        return Compiled(jax.value_and_grad(lambda x: -self._space.log_density(x)), np.zeros(self.size))

    def sweep(self, state: State, metric: Metric, step: float, depth: int, rng: np.random.Generator) -> State:
        if step:
            key = rng.integers(2**32, size=2, dtype=np.uint32)
            position = np.asarray(self._gibbs(state.position, np.array(state.potential), key))
            if not np.array_equal(position, state.position):
                state = self._at(position)
        return super().sweep(state, metric, step, depth, rng)

    def _draw_indicators(self, position: Values, potential: Values, key: Values) -> Values:
        continuous, states = jnp.split(position, [self._space.continuous])

        def potential_at(states: Values) -> Values:
            return -self._space.log_density(jnp.concatenate([continuous, states]))

        states, two_each = jnp.round(states).astype(int), jnp.full(len(states), 2)
        states, _ = discrete_gibbs_sweep(key, states, potential, potential_at, two_each, _PROPOSAL)
        return jnp.concatenate([continuous, states])

    def _transition(self, *arguments: Values) -> Values:
        position, gradient, momentum, *rest = arguments
        return super()._transition(position, gradient, momentum.at[self._space.continuous :].set(0), *rest)

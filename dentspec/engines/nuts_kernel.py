"""One compiled NUTS transition, which all chains of a worker share."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc_util import IntegratorState, build_tree, euclidean_kinetic_energy

from dentspec.arrays import Array, Floats
from dentspec.engines.chains import Place, Task
from dentspec.engines.nuts_metric import Metric, dense_size
from dentspec.engines.nuts_ridges import Ridges
from dentspec.engines.nuts_state import MOST_DEPTH, State
from dentspec.errors import DentspecError
from dentspec.evaluate.blanks import span
from dentspec.evaluate.compiled import Compiled
from dentspec.evaluate.density import Point, first_impossible
from dentspec.evaluate.scope import needed
from dentspec.evaluate.tensor import Values, sizes, traced
from dentspec.evaluate.terms import density_inputs
from dentspec.evaluate.unconstrained import Unconstrained
from dentspec.graph.expr import Ref

_UNSEEN = 1e300  # a potential from which any finite one is accepted


class Kernel:
    def __init__(self, task: Task, space: Unconstrained | None = None, moved: list[int] | None = None) -> None:
        """`moved` gives the sizes of the unknowns that trajectories move, if `space` has others after them."""
        self._task, self._space = task, space or Unconstrained(task.graph)
        self.size, self.dense = sum(self._space.sizes), dense_size(self._space.sizes if moved is None else moved)
        self.moves_all = moved is None  # otherwise each sweep needs a subclass's own moves, which `leap` omits
        computed = needed(task.graph, density_inputs(task.graph))
        self.elements = sum(int(np.prod(sizes(node.plates))) for node in computed)  # a measure of its cost
        vector, key = np.zeros(self.size), np.zeros(2, dtype=np.uint32)
        self._plain = Metric(np.ones(self.size), np.eye(self.dense), Ridges.none(self.dense, self.size))
        self._sweep = Compiled(self._transition, vector, vector, vector, *_arrays(self._plain), np.zeros(4), key)

    def begin(self, start: Point) -> State:
        if isinstance(start, Place):
            return self._at(start["position"])
        state = self._at(self._space.vector(start))
        if state.potential == _UNSEEN or not np.isfinite(state.potential):
            name = first_impossible(self._task.graph, start)
            what = f"the log density of `{name}`" if name else "the gradient of the log density"
            raise DentspecError(
                f"{what} is not finite at the starting values",
                hint="look for a prior or a fixed value that rules out the data",
            )
        return state

    def gradient(self, position: Floats) -> Floats:
        return self._at(position).gradient

    def _at(self, position: Floats) -> State:
        """One step of length 0 gives the gradient, which then need not be compiled on its own."""
        state = State(position, np.zeros(self.size), _UNSEEN, np.zeros(0))
        return self.sweep(state, self._plain, 0.0, 1, np.random.default_rng(0))

    def sweep(self, state: State, metric: Metric, step: float, depth: int, rng: np.random.Generator) -> State:
        return self._move(state, metric, step, depth, 1, rng)

    def leap(self, state: State, metric: Metric, step: float, steps: int, rng: np.random.Generator) -> State:
        """Plain HMC, which accepts or rejects the end of a trajectory: a tree with one leaf, `steps` away."""
        return self._move(state, metric, step, 1, steps, rng)

    def _move(
        self, state: State, metric: Metric, step: float, depth: int, stride: int, rng: np.random.Generator
    ) -> State:
        momentum, key = rng.standard_normal(self.size), rng.integers(2**32, size=2, dtype=np.uint32)
        scalars = np.array([state.potential, step, depth, stride])
        packed = np.asarray(self._sweep(state.position, state.gradient, momentum, *_arrays(metric), scalars, key))
        potential, energy, acceptance, steps, reached, diverged = packed[:6].tolist()
        position, gradient = packed[6 : 6 + 2 * self.size].reshape(2, self.size)
        outputs = packed[6 + 2 * self.size :].copy()
        return State(
            position, gradient, potential, outputs, energy, acceptance, step, int(steps), int(reached), diverged > 0
        )

    def snapshot(self, position: Floats) -> dict[str, Array]:
        return {name: np.asarray(values) for name, values in self._snapshot(position).items()}

    @cached_property
    def _snapshot(self) -> Compiled:
        def whole(position: Values) -> dict[str, Values]:
            scope, _ = self._space.scope(position, map(Ref, self._task.nodes))
            return {name: jnp.asarray(traced(scope.whole(name))) for name in self._task.nodes}

        return Compiled(whole, np.zeros(self.size))

    def _transition(self, *arguments: Values) -> Values:
        position, gradient, momentum, scales, block, leading, following, scalars, key = arguments
        potential, step, depth, stride = scalars
        evaluate = jax.value_and_grad(lambda x: -self._space.log_density(x))

        dense = self.dense

        def velocity(momentum: Values) -> Values:
            head = scales[:dense] * (block @ momentum[:dense])
            carried = sum(share * move for share, move in zip(head @ leading, following, strict=True))
            return jnp.concatenate([head, scales[dense:] * momentum[dense:] + carried])

        def force(gradient: Values) -> Values:
            head = gradient[:dense] + leading @ (following @ gradient[dense:])
            return jnp.concatenate([block.T @ (scales[:dense] * head), scales[dense:] * gradient[dense:]])

        # The momentum stays standard normal: the metric's square root acts on what enters and leaves it.
        def leapfrog(step: Values, _: Values, state: tuple[Values, ...]) -> Any:
            # Shortening the drift makes the step exact for a standard normal, which the metric has made most of the
            # posterior. The errors of very many unknowns then no longer add up to force a small step.
            drift = step / (1 + jnp.minimum(step**2, 1) / 4)

            def advance(taken: Values, state: tuple[Values, ...]) -> tuple[Values, ...]:
                position, momentum, _, gradient = state
                momentum -= jnp.where(taken == 0, 0.5, 1) * step * force(gradient)
                position += drift * velocity(momentum)
                return position, momentum, *evaluate(position)

            position, momentum, potential, gradient = jax.lax.fori_loop(0, stride.astype(int), advance, state)
            return IntegratorState(position, momentum - 0.5 * step * force(gradient), potential, gradient)

        state = IntegratorState(position, momentum, potential, gradient)
        tree = build_tree(
            leapfrog,
            euclidean_kinetic_energy,
            state,
            jnp.ones(self.size),
            step,
            key,
            max_tree_depth=(depth, MOST_DEPTH),
        )
        leaves = tree.num_proposals
        facts = tree.z_proposal_pe, tree.z_proposal_energy, tree.sum_accept_probs / leaves, leaves * stride, tree.depth
        vectors = tree.z_proposal, tree.z_proposal_grad, self._outputs(tree.z_proposal)
        return jnp.concatenate([jnp.array([*facts, tree.diverging]), *vectors])

    def _outputs(self, position: Values) -> Values:
        """One gather for each array, however many of its elements are recorded."""
        outputs = self._task.outputs
        scope, _ = self._space.scope(position, outputs)
        by_name = defaultdict(list)
        for number, output in enumerate(outputs):
            by_name[output.name].append(number)
        parts = [jnp.zeros(0)]
        for name, numbers in by_name.items():
            places = np.array([[span(index).start for index in outputs[number].indices] for number in numbers])
            parts.append(jnp.broadcast_to(jnp.asarray(traced(scope.whole(name)))[tuple(places.T)], len(numbers)))
        return jnp.concatenate(parts)[np.argsort([n for numbers in by_name.values() for n in numbers])]


def _arrays(metric: Metric) -> tuple[Floats, ...]:
    return metric.scales, metric.block, metric.ridges.leading, metric.ridges.following

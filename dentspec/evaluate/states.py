"""The posterior probabilities of states that were summed out."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.arrays import Floats
from dentspec.evaluate.density import Point, on_points, scope_at
from dentspec.evaluate.tensor import Values
from dentspec.evaluate.terms import density_inputs, total
from dentspec.graph.program import Program


def state_reader(program: Program) -> Callable[[Point], dict[str, Floats]]:
    """From a point to the probabilities of the states, shaped like the node, for each node that is read as states."""
    graph, shapes = program.graph, program.graph.shapes()
    names = [output.node for output in program.unit_outputs if output.reading == "states"]
    if not names:
        return lambda _: {}

    def probabilities(point: dict[str, Values]) -> dict[str, Values]:
        def nudged(nudges: dict[str, Values]) -> Values:
            return total(scope_at(graph, point, density_inputs(graph), nudges), [])

        weights = jax.grad(nudged)({name: jnp.zeros(shapes[name]) for name in names})
        return {name: weight / weight.sum(axis=-1, keepdims=True) for name, weight in weights.items()}

    compiled = on_points(graph, probabilities)
    return lambda point: {name: np.asarray(values) for name, values in compiled(point).items()}

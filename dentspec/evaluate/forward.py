"""Forward draws from a graph."""

from typing import Any

import jax
import numpy as np

from dentspec.arrays import Array, Floats
from dentspec.evaluate.laws import distribution
from dentspec.evaluate.observed import recorded
from dentspec.evaluate.scope import Scope
from dentspec.evaluate.tensor import Tensor, ordered, sizes
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Along
from dentspec.graph.nodes import Deterministic, Factor, Graph, Stochastic

_WIDEST = 1e150  # its square is still finite
_BISECTIONS = 70


def draw(graph: Graph, rng: np.random.Generator, given: dict[str, Array]) -> dict[str, Array]:
    """Every node's value: as `given`, and drawn where that is blank or absent, whatever the data hold.

    Truncation is honoured. Evidence and factors are ignored.
    """
    scope = Scope(graph)
    for node in graph.nodes:
        if isinstance(node, Deterministic):
            scope.define(node, scope(node.value))
        elif isinstance(node, Stochastic):
            values, blank = recorded(node, given)
            if blank.any():
                values = np.where(blank, _sample(node, scope, rng), values)
            kind = np.int64 if node.law.name == "categorical" else np.float64
            scope.define(node, Tensor(values.astype(kind), ordered(node.plates)))
    names = dict.fromkeys(node.target.name for node in graph.nodes if not isinstance(node, Factor))
    return {name: np.array(scope.whole(name)) for name in names}


def _sample(node: Stochastic, scope: Scope, rng: np.random.Generator) -> Array:
    axes = ordered(node.plates)
    arguments = [
        scope(x.element).spread((*axes, x.over)) if isinstance(x, Along) else scope(x).spread(axes)
        for x in node.law.arguments
    ]
    kinds = (np.int64 if name == "trials" else np.float64 for name in DISTRIBUTIONS[node.law.name].parameters)
    with jax.enable_x64(True), np.errstate(all="ignore"):
        law = distribution(node.law.name, *map(np.asarray, arguments, kinds))
        if node.truncated == (None, None):
            return np.asarray(law.sample(jax.random.key(rng.integers(2**63))))
        return _invert(law, *_interval(node, arguments), rng.uniform(size=sizes(axes)))


def _interval(node: Stochastic, arguments: list[Array]) -> tuple[Floats, Floats]:
    supports = {"positive": (0, _WIDEST), "unit": (0, 1), "interval": arguments, "real": (-_WIDEST, _WIDEST)}
    least, most = supports[DISTRIBUTIONS[node.law.name].support]
    lower, upper = node.truncated
    return np.maximum(least, -np.inf if lower is None else lower), np.minimum(most, np.inf if upper is None else upper)


@jax.jit
def _cdf(law: Any, x: Floats) -> Any:
    return law.cdf(x)


def _invert(law: Any, lower: Floats, upper: Floats, uniform: Floats) -> Floats:
    """Quantiles between two limits. NumPyro has every distribution function, but not every inverse."""
    lower, upper = np.broadcast_to(lower, uniform.shape), np.broadcast_to(upper, uniform.shape)
    wanted = (1 - uniform) * np.asarray(_cdf(law, lower)) + uniform * np.asarray(_cdf(law, upper))
    for _ in range(_BISECTIONS):
        middle = np.sinh((np.arcsinh(lower) + np.arcsinh(upper)) / 2)
        short = np.asarray(_cdf(law, middle)) < wanted
        lower, upper = np.where(short, middle, lower), np.where(short, upper, middle)
    return upper

"""Forward draws from a graph."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import numpy as np
from scipy import stats

from dentspec.arrays import Array
from dentspec.errors import DentspecError
from dentspec.evaluate.observed import recorded
from dentspec.evaluate.scope import Scope
from dentspec.evaluate.tensor import Axes, Tensor, ordered, sizes
from dentspec.graph.expr import Along
from dentspec.graph.nodes import Deterministic, Factor, Graph, Node, Stochastic
from dentspec.graph.simulated import Simulated

# SciPy's, because NumPyro's samplers take seconds to compile for each new shape and lack most quantile functions.
LAWS: dict[str, Callable[..., Any]] = {
    "normal": stats.norm,
    "lognormal": lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean)),
    "student_t": stats.t,
    "logistic": stats.logistic,
    "uniform": lambda lower, upper: stats.uniform(lower, upper - lower),
    "beta": stats.beta,
    "gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "weibull": lambda shape, rate: stats.weibull_min(shape, scale=rate ** (-1 / shape)),
    "bernoulli": stats.bernoulli,
    "binomial": lambda p, trials: stats.binom(trials.astype(np.int64), p),
    "poisson": stats.poisson,
    "negative_binomial": lambda mean, shape: stats.nbinom(shape, shape / (shape + mean)),
}


def draw(graph: Graph, rng: np.random.Generator, given: dict[str, Array]) -> dict[str, Array]:
    """Every node's value: as `given`, and drawn where that is blank or absent, whatever the data hold.

    Truncation is honoured. Evidence and factors are ignored.
    """
    scope = run(graph, rng, given)
    names = dict.fromkeys(node.target.name for node in graph.nodes if not isinstance(node, Factor))
    return {name: np.array(scope.whole(name)) for name in names}


def run(graph: Graph, rng: np.random.Generator, given: dict[str, Array], before: Node | None = None) -> Scope:
    scope = Scope(graph)
    for node in takewhile(lambda node: node is not before, graph.nodes):
        if isinstance(node, Deterministic):
            scope.define(node, scope(node.value))
        elif isinstance(node, Simulated):
            values = given.get(node.target.name, np.array(np.nan))
            if np.isnan(values).any():  # its elements can be drawn only together
                values = node.sample(rng, *(scope.whole(argument.name) for argument in node.arguments))
            scope.define(node, Tensor(values, node.plates))
        elif isinstance(node, Stochastic):
            values, blank = recorded(node, given)
            if blank.any():
                values = np.where(blank, _sample(node, scope, rng), values)
            kind = np.int64 if node.law.name == "categorical" else np.float64
            scope.define(node, Tensor(values.astype(kind), ordered(node.plates)))
    return scope


def distribution(node: Stochastic, scope: Scope, axes: Axes | None = None) -> Any:
    """SciPy's frozen distribution of each element, untruncated; or the probabilities of the categories."""
    axes, first = axes or ordered(node.plates), node.law.arguments[0]
    if isinstance(first, Along):
        weights = scope(first.element).spread((*axes, first.over))
        return weights / weights.sum(axis=-1, keepdims=True)
    return LAWS[node.law.name](*(scope(argument).spread(axes) for argument in node.law.arguments))


def _sample(node: Stochastic, scope: Scope, rng: np.random.Generator) -> Any:
    shape = sizes(ordered(node.plates))
    try:
        with np.errstate(all="ignore"):
            law = distribution(node, scope)
            if node.law.name == "categorical":
                return (law[..., :-1].cumsum(axis=-1) < rng.uniform(size=(*shape, 1))).sum(axis=-1)
            if node.truncated == (None, None):
                return law.rvs(shape, random_state=rng)
            return _truncated(law, *node.truncated, rng.uniform(size=shape))
    except ValueError:
        raise DentspecError(
            f"cannot draw `{node.target.name}`: its {node.law.name} distribution has an impossible or huge parameter",
            hint="a vague prior can give such values; narrow it, or give the parameter a value",
        ) from None


def _truncated(law: Any, lower: float | None, upper: float | None, uniform: Array) -> Any:
    """An interval in the upper tail is measured from that end, where the distribution function rounds to 1."""
    ends = -np.inf if lower is None else lower, np.inf if upper is None else upper
    below, above = ((1 - uniform) * mass(ends[0]) + uniform * mass(ends[1]) for mass in (law.cdf, law.sf))
    return np.where(below < 0.5, law.ppf(below), law.isf(above))

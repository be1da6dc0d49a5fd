"""Starting values: a hint for each unknown, scattered for each chain, and kept inside the unknown's limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dentspec.arrays import Array, Floats
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import ARRAY_FUNCTIONS, Expr, Plate, Reduce, Ref, compute
from dentspec.graph.nodes import Deterministic, Graph, Stochastic
from dentspec.graph.rewrite import ancestors, refs

_LIMITS = {"positive": (0.0, np.inf), "unit": (0.0, 1.0)}


@dataclass(frozen=True)
class Start:
    """Chains start within `spread` of `centre`: on the log or logit scale for an unknown with limits.

    Both may read earlier nodes. For a binary unknown the centre is a probability; for other discrete ones, the value.
    """

    centre: Expr
    spread: Expr


class Starter:
    """Draws one chain's starting values. `graph` also holds the nodes and arrays that only the hints read."""

    def __init__(self, graph: Graph, hints: Mapping[Ref, Start], wanted: Sequence[str]) -> None:
        self._graph, self._hints, self._wanted = graph, hints, wanted
        stochastic = [node for node in graph.nodes if isinstance(node, Stochastic) and node.target in hints]
        read = [part for node in stochastic for part in (*_limits(node), *vars(hints[node.target]).values())]
        self._needed = _deterministic_ancestors(graph, {ref.name for ref in refs(read)})

    def __call__(self, rng: np.random.Generator) -> dict[str, Array]:
        data, shapes = self._graph.data, self._graph.shapes()
        values, starts = dict(data), dict[str, Array]()
        for node in self._graph.nodes:
            name, hint = node.target.name, self._hints.get(node.target)
            if hint is None and not (isinstance(node, Deterministic) and name in self._needed):
                continue
            at = _Reader(values, node.plates)
            place = tuple(at(index) for index in node.target.indices)
            if isinstance(node, Deterministic):
                values.setdefault(name, np.full(shapes[name], np.nan))[place] = at(node.value)
            elif isinstance(node, Stochastic) and hint is not None:
                blank = -1 if DISTRIBUTIONS[node.law.name].support == "category" else np.nan
                known = data.get(name, np.full(shapes[name], blank))
                unknown = np.isnan(known[place]) | (known[place] == blank)
                drawn = _draw(node, hint, at, rng)
                values[name] = values.get(name, known).copy()
                values[name][place] = np.where(unknown, drawn, known[place])
                starts.setdefault(name, np.full(shapes[name], blank))[place] = np.where(unknown, drawn, blank)
        return {name: starts[name] for name in self._wanted if name in starts}


class _Reader:
    """The value of an expression at every position of some plates."""

    def __init__(self, values: Mapping[str, Array], plates: Sequence[Plate]) -> None:
        self._values, self._plates = values, plates
        self.shape = tuple(plate.size for plate in plates)
        self._positions = dict(zip(plates, np.ix_(*(np.arange(p.start, p.stop) for p in plates)), strict=True))

    def __call__(self, expression: Expr) -> Any:
        return compute(expression, self._leaf)

    def _leaf(self, expression: Expr) -> Any:
        if isinstance(expression, Plate):
            return self._positions[expression]
        if isinstance(expression, Reduce) and expression.operation == "sum":
            return _Reader(self._values, (*self._plates, expression.over))(expression.body).sum(axis=-1)
        assert isinstance(expression, Ref), expression
        return self._values[expression.name][tuple(self(index) for index in expression.indices)]


def _deterministic_ancestors(graph: Graph, names: set[str]) -> set[str]:
    return ancestors((node for node in graph.nodes if isinstance(node, Deterministic)), names)


def _limits(node: Stochastic) -> list[Expr]:
    interval = node.law.arguments if DISTRIBUTIONS[node.law.name].support == "interval" else ()
    return [limit for limit in (*interval, node.above, node.below) if limit is not None]


def _draw(node: Stochastic, hint: Start, at: _Reader, rng: np.random.Generator) -> Array:
    distribution = DISTRIBUTIONS[node.law.name]
    centre = np.broadcast_to(at(hint.centre), at.shape)
    if distribution.discrete:
        return np.asarray(rng.random(at.shape) < centre, float) if distribution.support == "binary" else centre
    low: Any
    high: Any
    low, high = _LIMITS.get(distribution.support, (-np.inf, np.inf))
    if distribution.support == "interval":
        low, high = map(at, node.law.arguments)
    for limit in (node.truncated[0], node.above and at(node.above)):
        low = low if limit is None else np.maximum(low, limit)
    for limit in (node.truncated[1], node.below and at(node.below)):
        high = high if limit is None else np.minimum(high, limit)
    return _scatter(centre, at(hint.spread) * rng.uniform(-1, 1, at.shape), low, high)


def _scatter(centre: Floats, step: Floats, low: Any, high: Any) -> Floats:
    has_low, has_high = np.isfinite(low).all(), np.isfinite(high).all()
    if has_low and has_high:
        share = (centre - low) / (high - low)
        share = np.where(share <= 0, 0.1, np.where(share >= 1, 0.9, share))
        moved = low + (high - low) * ARRAY_FUNCTIONS["ilogit"](ARRAY_FUNCTIONS["logit"](share) + step)
        # Between wide limits the logit scale is far coarser than a coefficient's own, so take the shorter step.
        direct = centre + step
        return np.where((direct > low) & (direct < high) & (abs(step) < abs(moved - centre)), direct, moved)
    if not (has_low or has_high):
        return centre + step
    edge, sign = (low, 1) if has_low else (high, -1)
    gap = sign * (centre - edge)
    return np.asarray(edge + sign * np.where(gap > 0, gap, 0.1 * (1 + abs(edge))) * np.exp(step.clip(-2, 2)))

"""A normal approximation to the posterior of some unknowns, by Fisher scoring with finite differences.

It only chooses the constants of an exact change of variables, so a poor one costs speed and nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from dentspec.arrays import Array, Floats, Ints
from dentspec.graph.expr import ONE, Expr, LogDensity, Ref, call, log
from dentspec.graph.nodes import Deterministic, Factor, Graph, Node, Stochastic
from dentspec.lower.arithmetic import Reader
from dentspec.lower.normal import Normal
from dentspec.lower.tape import Tape
from dentspec.lower.unbounded import Scale

_NUDGE, _CURVE_NUDGE = 1e-6, 1e-2  # of an unknown's typical size
_MOST_STEPS, _MOST_HALVINGS = 30, 8
_CLOSE = 0.5  # squared distance from the mode, in posterior sds
_NEARLY_SINGULAR = 1e-9  # an eigenvalue of the precision as a correlation matrix
_FREE = Ref("free")

# The derivative of each element of an array, and the place among all unknowns that it is with respect to.
type _Slope = tuple[Floats, Ints | int]


@dataclass(frozen=True, eq=False)
class Unknown:
    """One scalar, or a level's effects, of which no element of the model may read more than one."""

    node: Stochastic
    scale: Scale
    size: float  # a step that is safe to take from its start

    @property
    def count(self) -> int:
        return self.node.plates[0].size if self.node.plates else 1


def approximate(graph: Graph, start: dict[str, Array], unknowns: Sequence[Unknown]) -> Normal | None:
    """On their unbounded scales, in order. Those that are not listed stay at `start`. None if no mode is found."""
    with np.errstate(all="ignore"):
        return _Scoring(graph, start, unknowns).run()


class _Scoring:
    def __init__(self, graph: Graph, start: dict[str, Array], unknowns: Sequence[Unknown]) -> None:
        self._unknowns, self._tape = unknowns, Tape(graph, start)
        ends = np.cumsum([unknown.count for unknown in unknowns])
        self._places = [np.arange(end - unknown.count, end) for unknown, end in zip(unknowns, ends, strict=True)]
        self._sizes = np.repeat([unknown.size for unknown in unknowns], [unknown.count for unknown in unknowns])
        self._is_limited = np.repeat([not u.scale.is_identity for u in unknowns], [u.count for u in unknowns])
        terms = [node for node in graph.nodes if not isinstance(node, Deterministic)]
        slot = self._tape.slot
        self._densities = [slot(_log_density(node), node.plates) for node in terms]
        self._densities += [slot(u.scale.log_slope(u.node.target), u.node.plates) for u in unknowns]
        self._limits = [slot(holds, node.plates) for node in terms for holds in _limits(node)]
        self._information = [
            (slot(value, node.plates), slot(weight, node.plates))
            for node in terms
            for value, weight in _information(node, node.target.name in start)
        ]
        self._start = [slot(unknown.scale.free(unknown.node.target), unknown.node.plates) for unknown in unknowns]

    def run(self) -> Normal | None:
        point = np.concatenate([np.ravel(self._tape.values[slot]) for slot in self._start])
        height = self._move(point)
        for _ in range(_MOST_STEPS):
            gradient, precision = self._derivatives(point)
            if not (np.isfinite(height) and np.isfinite(precision).all() and np.isfinite(gradient).all()):
                return None
            if np.linalg.eigvalsh(precision / np.sqrt(np.outer(*[precision.diagonal()] * 2)))[0] < _NEARLY_SINGULAR:
                return None
            if np.linalg.solve(precision, gradient) @ gradient < _CLOSE:
                return Normal(point, precision)
            # A log or a logit flattens out towards its limit, so its steps are kept to about 1.
            step = np.linalg.solve(precision + np.diag(abs(gradient) * self._is_limited), gradient)
            for _ in range(_MOST_HALVINGS):
                if (reached := self._move(point + step)) > height:
                    break
                step /= 2
            else:
                return None
            point, height = point + step, reached
        return None

    def _natural(self, unknown: Unknown, free: Floats) -> tuple[Ref, Array]:
        return unknown.node.target, Reader({_FREE.name: free}, ())(unknown.scale.natural(_FREE))

    def _move(self, point: Floats) -> float:
        """Go to `point`, and give the log density there."""
        tape = self._tape
        tape.values = tape.changed(
            [self._natural(u, point[at]) for u, at in zip(self._unknowns, self._places, strict=True)]
        )
        inside = all(np.all(tape.values[slot]) for slot in self._limits)
        return float(sum(tape.values[slot].sum() for slot in self._densities)) if inside else -np.inf

    def _derivatives(self, point: Floats) -> tuple[Floats, Floats]:
        size, values = len(point), self._tape.values
        wanted = dict.fromkeys([*self._densities, *(slot for slot, _ in self._information)])
        slopes: dict[int, list[_Slope]] = {slot: [] for slot in wanted}
        # A little curvature everywhere keeps the steps finite where the data say nothing.
        gradient, precision = np.zeros(size), np.diag(1e-6 / self._sizes**2)
        for unknown, at in zip(self._unknowns, self._places, strict=True):
            self._add_slopes(unknown, at, point[at], slopes)
            if unknown.node.law.name != "normal" or not unknown.scale.is_identity:
                precision[at, at] += self._prior_curvature(unknown, point[at])
        for slot in self._densities:
            for slope, place in slopes[slot]:
                np.add.at(gradient, place, slope if np.ndim(place) else slope.sum())
        for slot, weight in self._information:
            precision += _outer(slopes[slot], values[weight].ravel(), size)
        return gradient, precision

    def _add_slopes(self, unknown: Unknown, at: Ints, free: Floats, slopes: dict[int, list[_Slope]]) -> None:
        """A level's effects all move at once. Moving them again, unequally, shows which one an element reads."""
        values, nudge, count = self._tape.values, _NUDGE * unknown.size, unknown.count
        evenly = self._tape.changed([self._natural(unknown, free + nudge)])
        amounts = nudge * (1 + np.arange(count) / count)
        unevenly = self._tape.changed([self._natural(unknown, free + amounts)]) if count > 1 else evenly
        for slot, found in slopes.items():
            if evenly[slot] is not values[slot]:
                change, place = (evenly[slot] - values[slot]).ravel(), at[0]
                if count > 1:
                    ratio = np.nan_to_num((unevenly[slot] - values[slot]).ravel() / change)
                    place = at[np.rint(count * (ratio - 1)).clip(0, count - 1).astype(int)]
                found.append((change / nudge, place))

    def _prior_curvature(self, unknown: Unknown, free: Floats) -> float:
        node, nudge = unknown.node, _CURVE_NUDGE * unknown.size
        value = unknown.scale.natural(_FREE)
        read = Reader(self._tape.arrays() | {_FREE.name: free + nudge * np.array([-1, 0, 1])}, ())
        heights = read(LogDensity(value, node.law) + unknown.scale.log_slope(value))
        return max(0.0, -float(np.diff(heights, 2)[0]) / nudge**2)


def _outer(slopes: list[_Slope], weights: Floats, size: int) -> Floats:
    """The sum over elements of the weight times the outer product of the element's gradient."""
    result = np.zeros((size, size))
    scalars = [(slope, place) for slope, place in slopes if not np.ndim(place)]
    if scalars:
        matrix, places = np.array([slope for slope, _ in scalars]), [int(place) for _, place in scalars]
        result[np.ix_(places, places)] = (matrix * weights) @ matrix.T
    for (first, here), (second, there) in combinations_with_replacement(slopes, 2):
        if np.ndim(here) or np.ndim(there):
            np.add.at(result, (here, there), products := first * second * weights)
            if first is not second:
                np.add.at(result, (there, here), products)
    return result


def _log_density(node: Node) -> Expr:
    if isinstance(node, Factor):
        return node.weight * node.log_value
    assert isinstance(node, Stochastic), node
    return LogDensity(node.target, node.law)


def _limits(node: Node) -> list[Expr]:
    pairs = [(node.above, node.target), (node.target, node.below)] if isinstance(node, Stochastic) else []
    return [call("at_most", low, high) for low, high in pairs if low is not None and high is not None]


def _information(node: Node, is_unknown: bool) -> list[tuple[Expr, Expr]]:
    """Values whose gradients, squared and weighted, add up to about the information in a statement."""
    if isinstance(node, Factor):
        return [(node.log_value, node.weight)]
    assert isinstance(node, Stochastic), node
    first, *others = node.law.arguments
    match node.law.name:
        case "normal":
            return [((node.target - first) / others[0], ONE), (log(others[0]), ONE)]
        case "poisson":
            return [(first, 1 / (first + 1e-300))]
        case "bernoulli" | "binomial":
            return [(first, (others[0] if others else ONE) / (first * (1 - first) + 1e-300))]
    return [] if is_unknown else [(LogDensity(node.target, node.law), ONE)]

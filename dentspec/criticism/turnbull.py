"""Turnbull's estimate of a distribution from censored values. With right censoring it is Kaplan and Meier's."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from dentspec.arrays import Floats, Ints

_MOST_ROUNDS, _TOLERANCE = 2000, 1e-7
_HALVINGS = 20


@dataclass(frozen=True, eq=False)
class Turnbull:
    """The data say how much lies in each of some intervals, but not where in it."""

    low: Floats
    high: Floats
    mass: Floats

    @property
    def surviving(self) -> Floats:
        """The share above each interval."""
        return (1 - np.cumsum(self.mass)).clip(0, 1)


def turnbull(low: Floats, high: Floats) -> Turnbull:
    """Each value lies above `low` and at or below `high`, or equals both. An open end is infinite."""
    ends = np.unique([low, high])
    # Position 2k is end k itself, and 2k + 1 is the gap above it.
    start, stop = 2 * np.searchsorted(ends, low) + (low < high), 2 * np.searchsorted(ends, high)
    starts, stops = np.unique(start), np.unique(stop)
    # Mass can lie only from a start to the next stop, with no other start between them.
    last = np.unique(stops[np.searchsorted(stops, starts)])
    first = starts[np.searchsorted(starts, last, side="right") - 1]
    spans = [np.searchsorted(first, start), np.searchsorted(last, stop, side="right")]
    (begin, end), counts = np.unique(spans, axis=1, return_counts=True)
    return Turnbull(ends[first // 2], ends[last // 2], np.diff(_maximise(begin, end, counts / len(low), len(last))))


def _maximise(begin: Ints, end: Ints, shares: Floats, size: int) -> Floats:
    """The cumulative masses. Self-consistency alone crawls, so it alternates with convex minorant steps."""

    def sums(values: Floats) -> tuple[Floats, Floats]:
        return np.bincount(end, values, size + 1) * 1.0, np.bincount(begin, values, size + 1) * 1.0

    def log_likelihood(cumulative: Floats) -> float:
        chances = cumulative[end] - cumulative[begin]
        return float(shares @ np.log(chances)) if chances.min() > 0 else -np.inf

    cumulative = np.linspace(0, 1, size + 1)
    for _ in range(_MOST_ROUNDS):
        ending, beginning = sums(shares / (cumulative[end] - cumulative[begin]))
        gain = np.cumsum(beginning - ending)[:-1]  # at the maximum, none exceeds 1
        if gain.max() < 1 + _TOLERANCE:
            break
        cumulative = np.append(0, np.cumsum(np.diff(cumulative) * gain))
        chances = cumulative[end] - cumulative[begin]
        slope, curvature = np.subtract(*sums(shares / chances))[1:-1], np.add(*sums(shares / chances**2))[1:-1]
        inner = isotonic_regression(cumulative[1:-1] + slope / curvature, weights=curvature).x.clip(0, cumulative[-1])
        step, now = np.concatenate([[0], inner - cumulative[1:-1], [0]]), log_likelihood(cumulative)
        tries = (cumulative + step / 2**halvings for halvings in range(_HALVINGS))
        cumulative = next((each for each in tries if log_likelihood(each) > now), cumulative)
    return cumulative

"""The mass matrix: a scale for every unknown, and a dense block for the parameters of the whole model.

It is estimated from gradients as well as draws. For a normal posterior, the covariance S is the solution of
S cov(gradients) S = cov(draws) whatever the draws are, so a few dozen do the work of many hundreds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from dentspec.arrays import Floats
from dentspec.engines.nuts_ridges import Gradient, Ridges, Survey

_MOST_DENSE = 100
_FEWEST_FOR_BLOCK = 10  # sweeps
_SHRINKAGE = 0.5  # towards the last estimate, times the block's size over the number of sweeps
_STIFFNESS = 0.4  # the highest frequency that widening may give, over the fourth root of the number of other unknowns


@dataclass(frozen=True, eq=False)
class Metric:
    """A square root of the inverse mass matrix: `block` mixes the first elements, and `scales` then multiplies all."""

    scales: Floats
    block: Floats
    ridges: Ridges


def dense_size(sizes: Sequence[int]) -> int:
    """How many unknowns the block covers: whole statements, from the smallest up."""
    return max((total for total in accumulate(sizes) if total <= _MOST_DENSE), default=0)


class Estimator:
    """Each window of the warm-up corrects the estimate of the windows before it."""

    def __init__(self, gradient: Floats, dense: int) -> None:
        self._dense = dense
        self._scales: Floats = np.abs(gradient).clip(min=1) ** -0.5
        self._block = np.eye(dense)
        self._ridges = Ridges.none(dense, len(gradient))
        self.metric = Metric(self._scales, self._block, self._ridges)
        self._clear()

    def _clear(self) -> None:
        self._heads: list[Floats] = []  # of each sweep, the part in the block
        self._survey: Survey | None = None
        self._mean, self._squares = np.zeros((2, 2, len(self._scales)))

    def add(self, position: Floats, gradient: Floats) -> None:
        pair = np.stack([position, gradient])
        pair[1, : self._dense] += self._ridges.leading @ (self._ridges.following @ gradient[self._dense :])
        self._heads.append(pair[:, : self._dense].copy())
        deviation = pair - self._mean
        self._mean += deviation / len(self._heads)
        self._squares += deviation * (pair - self._mean)

    def survey(self, function: Gradient, position: Floats, gradient: Floats) -> None:
        """Look for ridges here too. The next update takes them in."""
        if len(self._ridges.following):
            self._survey = self._survey or Survey(function, self._scales[: self._dense, None] * self.metric.block)
            self._survey.add(position, gradient)

    def update(self) -> None:
        count, old = len(self._heads), self._scales
        with np.errstate(all="ignore"):
            found = (self._squares[0] / self._squares[1]) ** 0.25
            self._scales = np.where(np.isfinite(found) & (found > 0), old * (found / old) ** (count / (count + 1)), old)
        widening = np.eye(self._dense)
        if self._dense and count >= _FEWEST_FOR_BLOCK:
            spread, curvature = self._covariances()
            correction = _correction(spread, curvature, _SHRINKAGE * self._dense / count)
            self._block = self._block @ correction
            widening = _widening(correction @ curvature @ correction, len(old) - self._dense)
        if self._survey:
            self._ridges = self._survey.ridges(self._scales[self._dense :], len(self._ridges.following))
        self.metric = Metric(self._scales, self._block @ widening, self._ridges)
        self._clear()

    def _covariances(self) -> tuple[Floats, Floats]:
        """Of the block's draws and gradients, in the coordinates that the estimate so far makes standard."""
        heads, scales = np.array(self._heads) - self._mean[:, : self._dense], self._scales[: self._dense]
        draws = np.linalg.solve(self._block, (heads[:, 0] / scales).T)
        gradients = self._block.T @ (heads[:, 1] * scales).T
        return draws @ draws.T / len(heads), gradients @ gradients.T / len(heads)


def _correction(spread: Floats, curvature: Floats, shrinkage: float) -> Floats:
    """The square root of the S for which S curvature S = spread."""
    ridge = shrinkage * np.eye(len(spread))
    root, inverse = _power(curvature + ridge, 0.5), _power(curvature + ridge, -0.5)
    return _power(inverse @ _power(root @ (spread + ridge) @ root, 0.5) @ inverse, 0.5)


def _widening(curvature: Floats, others: int) -> Floats:
    """Stretches the directions in which the unknowns outside the block hold it back.

    There the estimate lies halfway between the conditional and the marginal spread. Many unknowns force a small step
    anyway, so these few directions can move towards their marginal spread at no cost.
    """
    ratios, axes = np.linalg.eigh(curvature)
    ratios = np.maximum(ratios, 1)
    widened: Floats = axes * np.sqrt(np.clip(_STIFFNESS**2 * others**0.5 / ratios, 1, ratios))
    return widened


def _power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    result: Floats = (vectors * np.maximum(values, 1e-12 * values[-1]) ** exponent) @ vectors.T
    return result

"""The mass matrix: a scale for every unknown, and a dense block for the parameters of the whole model.

It is estimated from gradients as well as draws. For a normal posterior, the covariance S is the solution of
S cov(gradients) S = cov(draws) whatever the draws are, so a few dozen do the work of many hundreds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from dentspec.arrays import Floats

_MOST_DENSE = 100
_SHRINKAGE = 0.5
_STIFF = 0.5
_KEEP = 1


@dataclass(frozen=True, eq=False)
class Metric:
    """A square root of the inverse mass matrix: `block` mixes the first elements, and `scales` then multiplies all."""

    scales: Floats
    block: Floats


def dense_size(sizes: Sequence[int]) -> int:
    """How many unknowns the block covers: whole statements, from the smallest up."""
    return max((total for total in accumulate(sizes) if total <= _MOST_DENSE), default=0)


class Estimator:
    """Each window of the warm-up corrects the estimate of the windows before it."""

    def __init__(self, gradient: Floats, dense: int) -> None:
        self._dense = dense
        self._scales = 1 / np.sqrt(np.maximum(np.abs(gradient), 1))
        self._block = np.eye(dense)
        self.metric = Metric(self._scales, self._block)
        self._clear()

    def _clear(self) -> None:
        self._heads: list[Floats] = []  # of each sweep, the part in the block
        self._mean, self._squares = np.zeros((2, 2, len(self._scales)))

    def add(self, position: Floats, gradient: Floats) -> None:
        pair = np.stack([position, gradient])
        self._heads.append(pair[:, : self._dense].copy())
        deviation = pair - self._mean
        self._mean += deviation / len(self._heads)
        self._squares += deviation * (pair - self._mean)

    def update(self) -> None:
        count, dense, old = len(self._heads), self._dense, self._scales
        with np.errstate(all="ignore"):
            found = (self._squares[0] / self._squares[1]) ** 0.25
            trust = count / (count + _KEEP)
            self._scales = np.where(np.isfinite(found) & (found > 0), found**trust * old ** (1 - trust), old)
        widening = np.eye(dense)
        if dense and count >= 10:
            heads = np.array(self._heads) - self._mean[:, :dense]
            draws = np.linalg.solve(self._block, (heads[:, 0] / self._scales[:dense]).T)
            gradients = self._block.T @ (heads[:, 1] * self._scales[:dense]).T
            ridge = _SHRINKAGE * dense / count * np.eye(dense)
            spread, curvature = draws @ draws.T / count, gradients @ gradients.T / count
            root = _power(curvature + ridge, 0.5)
            inverse = np.linalg.inv(root)
            correction = _power(inverse @ _power(root @ (spread + ridge) @ root, 0.5) @ inverse, 0.5)
            self._block = self._block @ correction
            ratios, axes = np.linalg.eigh(correction @ curvature @ correction)
            ratios = np.maximum(ratios, 1)
            room = _STIFF**2 * np.sqrt(len(old) - dense)
            widening = axes * np.sqrt(np.clip(room / ratios, 1, ratios))
        self.metric = Metric(self._scales, self._block @ widening)
        self._clear()


def _power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    result: Floats = (vectors * np.maximum(values, 1e-12 * values[-1]) ** exponent) @ vectors.T
    return result

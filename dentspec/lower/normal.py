"""A normal approximation to a posterior, and what its first variables predict of the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentspec.arrays import Floats, Ints

_TOLERATED = 1.1  # the variance that a regression leaves, against the least possible, once weak predictors are dropped


@dataclass(frozen=True, eq=False)
class Normal:
    mode: Floats
    precision: Floats

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.precision), dtype=float)

    @cached_property
    def sds(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def regression(self, weights: Floats, count: int) -> tuple[dict[int, float], float]:
        """The slopes of a weighted sum on those of the first `count` variables that matter, and the sd left."""
        covariances = self.covariance @ weights
        kept, least = list(range(count)), None
        while True:
            inverse = np.linalg.inv(self.covariance[np.ix_(kept, kept)])
            slopes = inverse @ covariances[kept]
            left, losses = weights @ covariances - slopes @ covariances[kept], slopes**2 / inverse.diagonal()
            least = left if least is None else least
            if not kept or left + losses.min() > _TOLERATED * least:
                return dict(zip(kept, slopes.tolist(), strict=True)), float(np.sqrt(max(left, 0)))
            del kept[losses.argmin()]

    def best_predicted(self, places: Ints, count: int) -> tuple[Floats, Floats]:
        """The weighted sum of `places` that the first `count` variables predict best, and how each moves with it."""
        units = self.precision[places, places] ** -0.5
        shared = self.covariance[places, :count] / units[:, None]
        explained = shared @ np.linalg.solve(self.covariance[:count, :count], shared.T)
        direction = np.linalg.eigh(explained).eigenvectors[:, -1]
        direction *= np.sign(direction.sum()) or 1
        # In these units the sum is about the mean change in the variables.
        size = np.sqrt(np.mean((direction * units) ** 2))
        weights = np.zeros(len(self.mode))
        weights[places] = direction / units * size
        return weights, direction * units / size

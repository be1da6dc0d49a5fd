"""Each unit's likelihood with its inner unknowns integrated out, by nested adaptive rules."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import prod

import numpy as np

from dentspec.arrays import Floats
from dentspec.comparison.gaussian import Conditional, approximate, times
from dentspec.comparison.integrand import BATCH, Free, Integrand
from dentspec.comparison.rules import MOST_EFFORT, point_count, rule
from dentspec.engines.joint import Values
from dentspec.evaluate.density import Point

_MOST_POINTS = 2500  # evaluations of the model for one draw

type Efforts = tuple[int, ...]  # for each tier


class Integral:
    """It takes more points until that changes the total over the units by less than `tolerance`, if it can."""

    def __init__(self, integrand: Integrand, draws: Sequence[Values], tolerance: float, seed: int) -> None:
        self.integrand, self._rng = integrand, np.random.default_rng(seed)
        self._efforts: Efforts = (0,) * len(integrand.tiers)
        # What a finer rule would add to the total, and the bias that noise gives to LOO's harmonic means.
        self.shortfall, self.noise = 0.0, 0.0
        if integrand.tiers:
            self._refine([draws[k] for k in np.linspace(0, len(draws) - 1, BATCH).astype(int)], tolerance)

    @property
    def points(self) -> int:
        return self._points(self._efforts)

    def batches(self, draws: Sequence[Values]) -> Iterator[Floats]:
        """Draw by unit."""
        for given, fitted, size in self._prepared(draws):
            yield self._integrate(given, fitted, self._efforts)[:size]

    def _prepared(self, draws: Sequence[Values]) -> Iterator[tuple[Point, list[Conditional], int]]:
        for start in range(0, len(draws), self.integrand.batch):
            given = self.integrand.given(batch := draws[start : start + self.integrand.batch])
            yield given, approximate(self.integrand, given) if self.integrand.tiers else [], len(batch)

    def _points(self, efforts: Efforts) -> int:
        return prod(point_count(tier.width, e) for tier, e in zip(self.integrand.tiers, efforts, strict=True))

    def _refine(self, probes: Sequence[Values], tolerance: float) -> None:
        prepared = list(self._prepared(probes))

        @cache
        def probed(efforts: Efforts) -> Floats:
            return np.concatenate([self._integrate(given, fitted, efforts)[:size] for given, fitted, size in prepared])

        while True:
            now = self._efforts
            finer = [(*now[:k], effort + 1, *now[k + 1 :]) for k, effort in enumerate(now)]
            changes = [probed(efforts) - probed(now) for efforts in finer]
            shortfalls = np.array([abs(change.mean(axis=0).sum()) for change in changes])
            noises = np.array([change.var(axis=0).sum() for change in changes])
            self.shortfall, self.noise = float(shortfalls.sum()), float(noises.sum())
            best = finer[np.argmax(shortfalls + noises)]
            if (
                self.shortfall + self.noise <= tolerance
                or max(best) == MOST_EFFORT
                or self._points(best) > _MOST_POINTS
            ):
                return
            self._efforts = best

    def _integrate(self, given: Point, fitted: list[Conditional], efforts: Efforts) -> Floats:
        tiers = self.integrand.tiers

        def within(free: Free, offsets: Floats | None) -> Floats:
            """For each member of the last tier in `free`, whose coordinates are `offsets` from their means."""
            if len(free) == len(tiers):
                return np.nan_to_num(self.integrand(given, free), nan=-np.inf, neginf=-np.inf)
            tier, normal = tiers[len(free)], fitted[len(free)]
            above = np.zeros((*normal.mean.shape[:2], 0)) if offsets is None else offsets[:, tier.parent]
            pulled, total = times(normal.pull, above), np.full(normal.log_volume.shape, -np.inf)
            for point, log_weight in rule(normal.mean.shape, efforts[len(free)], self._rng):
                own = pulled + times(normal.root, point)
                inner = within([*free, normal.mean + own], np.concatenate([above, own], axis=-1))
                total = np.logaddexp(total, inner + log_weight)
            return tier.by_parent(total + normal.log_volume)

        return within([], None)

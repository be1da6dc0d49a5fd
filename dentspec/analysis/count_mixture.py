"""Counts with misclassified exposures, refitted to their posterior mode as Poisson and as negative binomial.

A unit is one of the exposures' level. Its counts are added up: only variation between units can pass for an exposure.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import optimize, special

from dentspec.analysis.estimates import Point
from dentspec.analysis.regressions import Regression, of_predictor, of_rate
from dentspec.arrays import Bools, Floats, Ints
from dentspec.features.misclassified.panel import Panel
from dentspec.model.variable import Variable

_LOG_SHAPES = (-5.0, 12.0)


@dataclass(frozen=True, eq=False)
class Mode:
    point: Floats  # the coefficients of every part, then the log of the shape
    log_density: float


@dataclass(frozen=True, eq=False)
class _Trials:
    """A logistic regression whose outcomes, and which of them count, depend on the state."""

    regression: Regression
    units: Ints  # validation rows belong to one further unit
    successes: Floats
    weights: Floats


class CountMixture:
    def __init__(self, estimates: Point, outcome: Variable, panels: list[Panel], rows: Ints) -> None:
        """`rows` holds one table row for each count to use."""
        truths = [panel.truth for panel in panels]
        level = truths[0].level
        chosen, self._owners = np.unique(level.codes[rows], return_inverse=True)
        self.size, values = len(chosen), np.array(list(product((0.0, 1.0), repeat=len(truths))))
        self.counts = np.bincount(self._owners, outcome.of_rows(outcome.values)[rows])
        states = [dict(zip(truths, state, strict=True)) for state in values]
        places = np.full(level.size, -1)
        places[chosen] = np.arange(self.size)
        self._exposures, self._readings, self._ruled_out = [], [], np.zeros((len(states), self.size + 1))
        for panel, value in zip(panels, values.T[:, :, None], strict=True):
            regression = of_predictor(estimates, panel.truth.family.predictors[0], level.first[chosen], states)
            self._exposures.append(_Trials(regression, places[chosen], value, np.ones(1)))
            self._ruled_out[:, :-1] += np.where(panel.truth.values[chosen] == 1 - value, -np.inf, 0)
            for reading, state in product(panel.readings, (1, 0)):
                variable, table = reading.variable, reading.validation
                used = variable.known & (places[level.codes[variable.level.first]] >= 0)
                at, seen = variable.level.first[used], variable.values[used]
                units = places[level.codes[at]]
                if table:
                    more = table.truth == state
                    at, seen = np.append(at, table.rows[more]), np.append(seen, table.reading[more])
                    units = np.append(units, np.full(more.sum(), self.size))
                regression = of_rate(estimates, reading.rates[1 - state], at, states)
                weights = 1.0 * ((value == state) | (units == self.size))
                self._readings.append(_Trials(regression, units, 1.0 * (seen == state), weights))
        self.outcome = of_predictor(estimates, outcome.family.predictors[0], rows, states)
        self._parts = [self.outcome, *(trials.regression for trials in self._exposures + self._readings)]
        self._matrices = [part.matrix() for part in self._parts]
        self._splits = np.cumsum([len(part.coefficients) for part in self._parts])
        listed = [(c.estimate, c.prior_mean, c.prior_sd) for part in self._parts for c in part.coefficients]
        self._estimates, self._prior_means, self._prior_sds = np.array(listed).reshape(-1, 3).T
        self._distinct, self._which = np.unique(self.counts, return_inverse=True)

    @property
    def effects(self) -> Bools:
        """Which of the outcome's coefficients involve an exposure."""
        return np.asarray(np.ptp(self._matrices[0], axis=0).any(axis=0))

    def modes(self) -> tuple[Mode, Mode]:
        """Poisson, then negative binomial. The latter also starts from no effect, where it has a mode of its own."""
        fitted, sceptical = np.append(self._estimates, 3.0), np.append(self._prior_means, 1.0)
        sceptical[: self._splits[0]] = np.where(self.effects, 0, fitted[: self._splits[0]])
        sceptical[self._splits[0] : self._splits[len(self._exposures)]] = 0
        vague = np.flatnonzero(self._prior_sds > 1)
        sceptical[vague[vague >= self._splits[len(self._exposures)]]] = 1.5
        wide = max((self._climb(start, True) for start in (fitted, sceptical)), key=lambda mode: mode.log_density)
        narrow = max((self._climb(start, False) for start in (fitted, wide.point)), key=lambda mode: mode.log_density)
        return narrow, wide

    def dispersion(self, mode: Mode, given_readings: bool) -> tuple[float, float]:
        """The mean squared Pearson residual, and what Poisson counts with this mode's effects would give."""
        linear = self._linear(mode.point)
        trials = self._exposures + (self._readings if given_readings else [])
        evidence = self._evidence(trials, linear[1:]) + (self._ruled_out if given_readings else 0)
        chances = special.softmax(evidence[:, :-1], axis=0)
        means = _totals(np.exp(linear[0]), self._owners, self.size)
        mean = (chances * means).sum(axis=0)
        spread = (chances * (means - mean) ** 2).sum(axis=0)
        return float(np.mean((self.counts - mean) ** 2 / mean)), float(1 + np.mean(spread / mean))

    def _climb(self, start: Floats, overdispersed: bool) -> Mode:
        # In these coordinates the curvature is about 1 in every direction, which saves most of the steps.
        scale = np.eye(len(start)) / np.sqrt(0.02 * self.size + 1)
        for number, (matrix, stop) in enumerate(zip(self._matrices, self._splits, strict=True)):
            flat, own = np.concatenate(matrix), slice(stop - matrix.shape[2], stop)
            weight = (0.05 if number else self.counts.sum() / len(self._owners) / 2 + 0.01) / len(matrix)
            curvature, axes = np.linalg.eigh(weight * flat.T @ flat + np.diag(self._prior_sds[own] ** -2.0))
            scale[own, own] = axes / np.sqrt(curvature.clip(1e-8))

        def loss(step: Floats) -> tuple[float, Floats]:
            value, gradient = self._log_density(start + scale @ step, overdispersed)
            return -value, -gradient @ scale

        found = optimize.minimize(
            loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options={"maxiter": 200, "ftol": 1e-8}
        )
        point = start + scale @ found.x
        return Mode(np.append(point[:-1], point[-1].clip(*_LOG_SHAPES)), -float(found.fun))

    def _linear(self, point: Floats) -> list[Floats]:
        parts = zip(self._parts, self._matrices, np.split(point, self._splits), strict=False)
        return [(part.offset + matrix @ coefficients).clip(-40, 40) for part, matrix, coefficients in parts]

    def _evidence(self, trials: list[_Trials], linear: list[Floats]) -> Floats:
        total = np.zeros_like(self._ruled_out)
        for part, logit in zip(trials, linear, strict=False):
            total += _totals(
                part.weights * (part.successes * logit - np.log1p(np.exp(logit))), part.units, self.size + 1
            )
        return total

    def _log_density(self, point: Floats, overdispersed: bool) -> tuple[float, Floats]:
        trials, linear, y = self._exposures + self._readings, self._linear(point), self.counts
        each, shape = np.exp(linear[0]), np.exp(point[-1].clip(*_LOG_SHAPES))
        mean, joint = _totals(each, self._owners, self.size), self._evidence(trials, linear[1:]) + self._ruled_out
        if overdispersed:
            rising = special.gammaln(self._distinct + shape) - special.gammaln(shape) - self._distinct * np.log(shape)
            slope = special.digamma(self._distinct + shape) - special.digamma(shape)
            excess = np.log1p(mean / shape)
            joint[:, :-1] += rising[self._which] + y * np.log(mean) - (y + shape) * excess
            by_mean = (y - mean) / (mean * (1 + mean / shape))
            by_shape = shape * (slope[self._which] - excess + (mean - y) / (mean + shape))
        else:
            joint[:, :-1] += y * np.log(mean) - mean
            by_mean, by_shape = y / mean - 1, np.zeros(1)
        chances = np.exp(joint - (top := joint.max(axis=0)))
        chances /= (total := chances.sum(axis=0))
        scores = [(chances[:, :-1] * by_mean)[:, self._owners] * each]
        for part, logit in zip(trials, linear[1:], strict=True):
            scores.append(chances[:, part.units] * part.weights * (part.successes - special.expit(logit)))
        gradient = np.concatenate([np.tensordot(s, m) for s, m in zip(scores, self._matrices, strict=True)])
        off = (point[:-1] - self._prior_means) / self._prior_sds
        by_shape = (chances[:, :-1] * by_shape).sum() * (_LOG_SHAPES[0] < point[-1] < _LOG_SHAPES[1])
        value = (top + np.log(total) - np.append(special.gammaln(self._distinct + 1)[self._which], 0)).sum()
        return float(value - off @ off / 2), np.append(gradient - off / self._prior_sds, by_shape)


def _totals(values: Floats, units: Ints, size: int) -> Floats:
    return np.array([np.bincount(units, row, size) for row in values])

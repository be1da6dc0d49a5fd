"""A rough fit of one predictor by penalised scoring: where chains start, and how well informed each effect is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.model.choices import Guess
from dentspec.model.predictor import Predictor
from dentspec.model.terms import GroupTerm, Term

_FIXED_ROUNDS, _FEWEST_ROUNDS, _MOST_ROUNDS = 6, 16, 100
_SETTLED = 0.1  # the squared movement of the coefficients in one round, in standard errors
# Chains start up to this many standard errors from the rough estimate, so that they are overdispersed.
_DISPERSION = 3.0


@dataclass(eq=False)
class Estimate:
    term: Term
    values: Floats
    codes: Ints
    effects: Floats
    prior_mean: Floats
    prior_precision: Floats
    information: Floats  # from the data, for each effect
    shares: Floats  # the mean of each effect's column, which is taken off it; zeros if it is not centred
    sd: float = 0.0  # of a group effect

    def contribution(self, effects: Floats) -> Floats:
        return np.asarray(self.values * effects[self.codes] - self.shares @ effects)

    @cached_property
    def examples(self) -> Ints:
        """One row for each effect that has any."""
        return np.unique(self.codes, return_index=True)[1]

    @property
    def reliability(self) -> Floats:
        """For each unit, the share of its effect's variance that the data explain."""
        return np.asarray(self.information / (self.information + self.sd**-2))

    def guess(self) -> Guess:
        return Guess(self.effects, _DISPERSION / np.sqrt(self.information + self.prior_precision))


def rough_fit(predictor: Predictor) -> list[Estimate]:
    if predictor.working is None or not len(rows := predictor.rows):
        return []
    estimates = [e for term in predictor.terms if (e := _blank_estimate(predictor, term)) is not None]
    groups = sorted((e for e in estimates if e.sd), key=lambda e: len(e.effects))
    fixed = sorted((e for e in estimates if not e.sd), key=lambda e: e.term is not predictor.intercept)
    known = (term.known_part() for term in predictor.terms)
    total = sum((part[rows] for part in known if isinstance(part, np.ndarray)), start=np.zeros(len(rows)))
    if fixed and fixed[0].term is predictor.intercept:
        fixed[0].effects += np.where(fixed[0].prior_precision < 1e11, _level(predictor) - total.mean(), 0)
    total += sum(e.contribution(e.effects) for e in fixed)
    working = predictor.working()
    nested = [(group, outer) for group in reversed(groups) for outer in _inside(group, estimates)]
    for round_ in range(_MOST_ROUNDS):
        (score, information), movement = working(total), 0.0
        for estimate in fixed + (groups if round_ >= _FIXED_ROUNDS else []):
            change = _step(estimate, score, information, predictor.scale.spread)
            total, score = total + change, score - information * change
            movement += 0.0 if estimate.sd else float(information @ change**2)
        if round_ >= _FIXED_ROUNDS:
            for group, outer in nested:
                _trade(group, outer)
            _update_sds(groups, information, predictor.scale.spread)
        if round_ + 1 >= _FEWEST_ROUNDS and movement < _SETTLED:
            break
    return estimates


def _level(predictor: Predictor) -> float:
    # A family that shifts its intercept does so to bring it near 0.
    return 0.0 if predictor.family_shift else predictor.scale.centre


def _blank_estimate(predictor: Predictor, term: Term) -> Estimate | None:
    if (design := term.design()) is None:
        return None
    zeros, rows = np.zeros(len(design.means)), predictor.rows
    estimate = Estimate(
        term, design.values[rows], design.codes[rows], zeros.copy(), zeros.copy(), zeros.copy(), zeros, zeros
    )
    if isinstance(term, GroupTerm):
        estimate.sd = float(np.mean(term.sd.guess.centre))
        estimate.prior_precision += estimate.sd**-2
        return estimate
    assert term.coefficient is not None
    if predictor.intercept not in (None, term):
        estimate.shares = design.means
    loosest = 1 / (100 * np.mean(term.coefficient.guess.spread)) ** 2
    for position, prior in enumerate(term.coefficient.priors):
        if prior is None or prior.fixed:
            mean, precision = (prior.constants or (0.0,))[0] if prior else 0.0, 1e12
            estimate.effects[position] = mean
        else:
            # The intercept's prior is about covariates of 0, and here it stands at their means.
            mean, sd = (term is not predictor.intercept and prior.moments()) or (0.0, np.inf)
            mean, precision = (
                mean if sd < np.inf or term is not predictor.intercept else _level(predictor),
                max(sd**-2, loosest),
            )
        estimate.prior_mean[position], estimate.prior_precision[position] = mean, precision
    return estimate


def _step(estimate: Estimate, score: Floats, information: Floats, spread: float) -> Floats:
    """One damped Newton step for a term's effects. Returns the change in the predictor."""
    size, values, shares = len(estimate.effects), estimate.values, estimate.shares
    if size == 1:
        values = values - shares[0]
    pull = np.bincount(estimate.codes, values * score, size)
    estimate.information = np.asarray(np.bincount(estimate.codes, values**2 * information, size), dtype=float)
    pull = pull - shares * score.sum() if size > 1 else pull
    pull = pull - estimate.prior_precision * (estimate.effects - estimate.prior_mean)
    step = pull / (estimate.information + estimate.prior_precision)
    longest = 1.5 * spread / (np.sqrt(np.mean(values**2)) or 1.0)
    step = step.clip(-longest, longest)
    estimate.effects = estimate.effects + step
    return estimate.contribution(step)


def _inside(group: Estimate, estimates: list[Estimate]) -> list[Estimate]:
    """The other terms that a group's intercepts could stand in for."""
    if not (group.values == 1).all() or (level := group.term.level) is None:
        return []
    return [e for e in estimates if len(e.effects) < level.size and e.term.constant_within(level)]


def _trade(group: Estimate, outer: Estimate) -> None:
    """Move what the group's effects have in common into an outer term. Steps on one term at a time barely do."""
    size, rows, units = len(outer.effects), group.examples, group.codes[group.examples]
    values, codes = outer.values[rows] - (outer.shares[0] if size == 1 else 0), outer.codes[rows]
    effects, precision = group.effects[units], group.sd**-2
    pull = np.bincount(codes, values * effects, size) - (outer.shares * effects.sum() if size > 1 else 0)
    pull = precision * pull - outer.prior_precision * (outer.effects - outer.prior_mean)
    step = pull / (precision * np.bincount(codes, values**2, size) + outer.prior_precision)
    outer.effects = outer.effects + step
    group.effects[units] -= outer.contribution(step)[rows]


def _update_sds(groups: list[Estimate], information: Floats, spread: float) -> None:
    """MacKay's update, finest level first: an uncertain finer effect takes information from every coarser one."""
    for group in reversed(groups):
        size = len(group.effects)
        group.information = np.asarray(np.bincount(group.codes, group.values**2 * information, size), dtype=float)
        unit = spread / (np.sqrt(np.mean(group.values**2)) or 1.0)
        variance = (group.effects @ group.effects + 1e-4 * unit**2) / (group.reliability.sum() + 1e-2)
        group.sd = float(np.clip(np.sqrt(variance), 0.02 * unit, 4 * unit))
        assert isinstance(group.term, GroupTerm)
        stated = group.term.sd.priors[0]
        if stated and stated.fixed and stated.constants:
            group.sd = stated.constants[0] ** (1 / stated.power)
        group.prior_precision = np.full(size, group.sd**-2)
        information = information * (1 - group.reliability[group.codes])

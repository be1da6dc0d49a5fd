"""The choices for one engine, each with the reason that the generated code will give."""

from dataclasses import replace
from typing import Literal

import numpy as np

from dentspec.features.autologistic.family import Autologistic
from dentspec.features.terms.groups import Shifted
from dentspec.model.choices import Form, Guess, Plan
from dentspec.model.clusters import is_field
from dentspec.model.model import BoundModel
from dentspec.model.predictor import Predictor
from dentspec.model.terms import GroupTerm, Term
from dentspec.plan import discrete, stretch
from dentspec.plan.pilot import Estimate, rough_fit

type Engine = Literal["jags", "nimble", "nuts"]
type Estimates = dict[Term, Estimate]

# Above this share of an effect's variance explained by its own data, sampling the effect itself mixes better.
# With few units the sd is uncertain, so more is asked of them.
_WELL_INFORMED, _SURELY_INFORMED = 0.3, 0.8
_BARELY_INFORMED, _FULLY_INFORMED = 0.05, 0.9
_FEW_UNITS, _SMALL_UNIT, _LARGE_UNIT = 1000, 3, 20  # units of a level; rows of a unit
# Centring a factor makes every row depend on each of its coefficients, which costs a Gibbs sampler that much more.
_MOST_CENTRED_CELLS = 8


def plan(
    model: BoundModel, engine: Engine, plain: bool = False, data: Literal["used", "pointwise", "ignored"] = "used"
) -> Plan:
    planned = not plain and data == "used"
    choices = Plan(
        data, integrates=not plain or data == "pointwise", hoists=planned, merges=planned, conjugate=engine != "nuts"
    )
    choices.summed = discrete.summed_out(
        model, must=engine == "nuts" or data == "pointwise", planned=planned, data=data
    )
    choices.integrates |= bool(choices.summed)
    fields = [variable.family for variable in model.variables if is_field(variable)]
    # The rearrangements cannot follow the recursion of an exact autologistic likelihood.
    choices.rearranges = planned and engine == "jags" and not fields
    fits = {predictor: {e.term: e for e in rough_fit(predictor)} for predictor in model.predictors}
    choices.use_glm = planned and engine == "jags" and _suits_glm(model, choices) and _gains_from_glm(fits)
    for estimates in fits.values():
        _record_guesses(choices, estimates)
    for field in fields if engine == "nuts" and data == "used" else ():
        assert isinstance(field, Autologistic)
        choices.eased.update(field.predictor.groups)
        fits[field.predictor] = _refitted(field, choices) or fits[field.predictor]
    for predictor, estimates in fits.items():
        if planned:
            # glm's block breaks up where a covariate is itself sampled, so those predictors need centring.
            imputed = any(parent.needed for term in predictor.terms for parent in term.parents)
            blocked, host = choices.use_glm and predictor.gibbs and not imputed, None
            for group in predictor.groups:
                # Only a chain of nested levels can each take the terms that are constant within it.
                free = group.can_absorb and (host is None or group.constant_within(host.level))
                standardise = group in choices.eased
                choices.forms[group] = _form(group, estimates, engine, predictor, choices.use_glm, free, standardise)
                host = group if choices.forms[group].absorbs else host
            if predictor.can_centre:
                choices.centred |= _centred(predictor, choices, engine, blocked)
        elif data == "ignored" and not plain:
            choices.forms |= dict.fromkeys(
                predictor.groups, Form("scaled", reason="non-centred, as no data inform them")
            )
    if planned:
        stretch.choose(model, fits, choices)
    return choices


def _suits_glm(model: BoundModel, choices: Plan) -> bool:
    """JAGS's glm module is biased for Poisson and binomial counts that fit badly, and cannot be told to skip them."""
    for variable in model.variables:
        if variable.family.kind == "count":
            return False
        if any(unknown in choices.summed for unknown in (variable, *variable.family.parents())):
            return False
    return True


def _gains_from_glm(fits: dict[Predictor, Estimates]) -> bool:
    """It samples in one block the coefficients of a normal or Bernoulli outcome, or of many centred effects."""
    return any(predictor.gibbs for predictor in fits) or any(
        isinstance(term, GroupTerm) and term.can_absorb and _is_well_informed(e) and not _has_large_units(e)
        for estimates in fits.values()
        for term, e in estimates.items()
    )


def _record_guesses(choices: Plan, estimates: Estimates) -> None:
    for term, estimate in estimates.items():
        if isinstance(term, GroupTerm):
            spread = 1 / np.sqrt(estimate.information + estimate.prior_precision)
            choices.guesses[term] = Guess(estimate.effects, 1.7 * spread)
            choices.guesses[term.sd] = Guess(max(estimate.sd, 0.2 * float(np.mean(term.sd.guess.centre))), 0.4)
        elif term.coefficient is not None:
            guess = estimate.guess()
            choices.guesses[term.coefficient] = Guess(
                guess.centre, np.minimum(guess.spread, 5 * term.coefficient.guess.spread)
            )


def _refitted(field: Autologistic, choices: Plan) -> Estimates:
    """A second rough fit, by the exact likelihood. The first takes much of a group effect for the neighbors' pull."""
    predictor = field.given_strengths(choices) if field.predictor.groups else None
    estimates = {estimate.term: estimate for estimate in rough_fit(predictor)} if predictor else {}
    for term, estimate in estimates.items():
        key = term.coefficient or term
        choices.guesses[key] = replace(choices.guesses[key], centre=estimate.effects)
        if isinstance(term, GroupTerm):
            earlier = choices.guesses[term.sd]
            choices.guesses[term.sd] = replace(earlier, centre=max(estimate.sd, float(np.mean(earlier.centre))))
    return estimates


def _form(
    group: GroupTerm,
    estimates: Estimates,
    engine: Engine,
    predictor: Predictor,
    use_glm: bool,
    can_absorb: bool,
    standardise: bool,
) -> Form:
    estimate, unit = estimates.get(group), group.level.name
    if estimate and (standardise or _gains_from_standardising(estimate, engine, predictor.meaning == "log_odds")):
        # A mean inside the standardisation would take its coefficients out of glm's block.
        absorbs = can_absorb and predictor.can_centre and not use_glm
        mean = np.zeros(group.level.size)
        for other in estimates.values() if absorbs else ():
            if other is not estimate and other.term.constant_within(group.level):
                mean[estimate.codes[estimate.examples]] += other.contribution(other.effects)[estimate.examples]
        alone = mean + estimate.effects / np.maximum(estimate.reliability, 1e-9)
        reason = "standardised by a rough estimate of each, which untangles them from their sd"
        return Form("standardised", absorbs, reason + " and mean" * absorbs, alone, estimate.information)
    if estimate and engine != "nimble" and not use_glm and _gains_from_shifting(estimate):
        reason = f"non-centred, and shifted by the little that the data say about each {unit}, which frees their sd"
        return Shifted("scaled", reason=reason, score=estimate.effects * (estimate.information + estimate.sd**-2))
    if not (estimate and _is_well_informed(estimate)):
        return Form("scaled", reason=f"non-centred, as the data say little about each {unit}")
    if (use_glm and predictor.gibbs) or not can_absorb:
        return Form(reason=f"sampled directly, as the data say much about each {unit}")
    return Form("direct", True, f"centred on the terms constant within each {unit}, as the data say much about each")


def _gains_from_standardising(estimate: Estimate, engine: Engine, is_binary: bool) -> bool:
    """It adds nodes for each unit, and makes a Gibbs sampler visit every row to update the sd."""
    reliability, units = float(estimate.reliability.mean()), len(estimate.effects)
    if engine == "nuts":
        if is_binary and len(estimate.codes) <= units:
            return False  # one 0 or 1 is nothing like a normal estimate
        return reliability > _BARELY_INFORMED or units <= _FEW_UNITS
    return engine == "jags" and _has_large_units(estimate) and _BARELY_INFORMED < reliability < _FULLY_INFORMED


def _gains_from_shifting(estimate: Estimate) -> bool:
    """Very many effects together hold their sd back, however little is known of each. The shift suits small ones."""
    units, small = len(estimate.effects), abs(estimate.effects).max() <= estimate.sd
    bounded = _FEW_UNITS < units < len(estimate.codes) / _SMALL_UNIT
    return bool(bounded and small and estimate.reliability.mean() <= _BARELY_INFORMED)


def _has_large_units(estimate: Estimate) -> bool:
    return len(estimate.codes) >= _LARGE_UNIT * len(estimate.effects)


def _is_well_informed(estimate: Estimate) -> bool:
    needed = min(_WELL_INFORMED + 1 / np.sqrt(len(estimate.effects)), _SURELY_INFORMED)
    return bool(estimate.reliability.mean() >= needed)


def _centred(predictor: Predictor, choices: Plan, engine: Engine, blocked: bool) -> set[object]:
    """The terms to take their means off. Those that glm samples in one block gain nothing, and would lose the block."""
    if blocked:
        return set()
    terms = [term for term in predictor.terms if term.coefficient and term is not predictor.intercept]
    if engine != "nuts":
        terms = [term for term in terms if term.coefficient and len(term.coefficient.priors) <= _MOST_CENTRED_CELLS]
    absorbing = next((group for group in predictor.groups if choices.forms[group].absorbs), None)
    if choices.use_glm and absorbing:
        terms = [term for term in terms if not term.constant_within(absorbing.level)]
    return {*terms, *([predictor] if predictor.family_shift else [])}

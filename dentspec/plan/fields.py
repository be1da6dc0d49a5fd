"""A second rough fit for a field, by its exact likelihood, so that NUTS can standardise its group effects.

The planner's own fit is by pseudo-likelihood. It serves for the strengths, but it takes much of a tooth's or a child's
effect for the pull of the neighbors, and so misjudges how much the data say about each.
"""

from dataclasses import replace

import numpy as np

from dentspec.features.autologistic.family import Autologistic
from dentspec.graph.eased import Eased
from dentspec.graph.nodes import Stochastic
from dentspec.model.choices import Form, Plan
from dentspec.model.lowering import Lowering
from dentspec.model.terms import GroupTerm
from dentspec.model.variable import Family
from dentspec.plan.pilot import rough_fit

_REASON = "standardised by a rough estimate of each, which untangles them from their sd"
_KNEE, _ROOM = 0.3, 10  # in usual sds; an upper limit that is any nearer needs the logit scale


def forgo_rearranging(plan: Plan) -> None:
    """Make a `JagsPlan` an ordinary one. Its rearrangements cannot follow a field's recursion."""
    plan.__class__ = Plan


def refitted(plan: Plan, family: Family) -> Plan:
    if plan.conjugate or not plan.hoists or not isinstance(family, Autologistic) or not family.predictor.groups:
        return plan
    if (predictor := family.given_strengths(plan)) is None:
        return plan
    estimates, forms, guesses = rough_fit(predictor), dict(plan.forms), dict(plan.guesses)
    for estimate in estimates:
        if isinstance(group := estimate.term, GroupTerm):
            absorbs = group.can_absorb and predictor.can_centre
            alone = estimate.effects / np.maximum(estimate.reliability, 1e-9)
            for other in estimates if absorbs else ():
                if other is not estimate and other.term.constant_within(group.level):
                    alone[estimate.codes[estimate.examples]] += other.contribution(other.effects)[estimate.examples]
            forms[group] = Form("standardised", absorbs, _REASON, alone, estimate.information)
            guesses[group] = replace(guesses[group], centre=estimate.effects)
            guesses[group.sd] = replace(guesses[group.sd], centre=max(estimate.sd, guesses[group.sd].centre))
        else:
            guesses[estimate.term.coefficient] = replace(guesses[estimate.term.coefficient], centre=estimate.effects)
    return replace(plan, forms=forms, guesses=guesses)


def ease_sds(build: Lowering, family: Family) -> None:
    """Neighbors and a tooth's effect explain much the same, so the data seldom rule out an sd near 0."""
    for group in (group for predictor in family.predictors for group in predictor.groups):
        (prior,), usual = group.sd.priors, float(np.mean(group.sd.guess.centre))
        if prior and prior.constants is not None and prior.support[1] > _ROOM * usual + max(prior.support[0], 0):
            target = group.sd.value(build)
            build.nodes = [
                Eased(**vars(node), knee=_KNEE * usual) if type(node) is Stochastic and node.target == target else node
                for node in build.nodes
            ]

"""Choices for a binary outcome with so few rows for each unit that the sd of their effects is barely known."""

from dataclasses import replace

import numpy as np

from dentspec.model.choices import Form, Plan
from dentspec.model.clusters import is_field
from dentspec.model.model import BoundModel
from dentspec.model.predictor import Predictor
from dentspec.model.terms import GroupTerm, Term
from dentspec.plan.pilot import Estimate

_FEW_ROWS = 3  # for each unit; with more, the sd is too well known to drag the coefficients along
_LOGITS_PER_PROBIT = 1.6
_INFORMATION = (0.05, 0.64)  # the most is that of an even chance; the tilt needs it below 1


def choose(model: BoundModel, fits: dict[Predictor, dict[Term, Estimate]], choices: Plan) -> None:
    binary = (v for v in model.variables if v.family.kind == "binary" and not is_field(v))
    for predictor in (predictor for variable in binary for predictor in variable.family.predictors):
        for group in predictor.groups:
            form, few = choices.forms[group], len(predictor.rows) <= _FEW_ROWS * group.level.size
            # An effect that is sampled directly stays put when its sd moves, and then so should the coefficients.
            if few and form.kind != "direct" and not form.absorbs and _is_intercept(group):
                choices.stretching.add(group)
                if form.kind == "scaled" and group in fits[predictor]:
                    choices.forms[group] = _with_readings(form, predictor, fits[predictor], group)


def _with_readings(form: Form, predictor: Predictor, estimates: dict[Term, Estimate], group: GroupTerm) -> Form:
    """What each unit's outcomes say of its effect and noise together, in their sds; all get the mean information."""
    assert predictor.working is not None
    fixed = (estimate.contribution(estimate.effects) for estimate in estimates.values() if not estimate.sd)
    score, information = predictor.working()(sum(fixed, start=np.zeros(len(predictor.rows))))
    unit, size = _LOGITS_PER_PROBIT * predictor.scale.spread, group.level.size
    usual = float(np.clip(round(unit**2 * information.sum() / size, 2), *_INFORMATION))
    readings = unit * np.bincount(estimates[group].codes, score, size) / usual
    return replace(form, estimate=np.round(readings, 2), information=usual)


def _is_intercept(group: GroupTerm) -> bool:
    return (design := group.design()) is not None and bool((design.values == 1).all())

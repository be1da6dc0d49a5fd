"""Variance components and intraclass correlations, worked out draw by draw."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from dentspec.analysis.missing_teeth import among
from dentspec.analysis.ratios import formula_name
from dentspec.arrays import Floats, constant_within
from dentspec.features.autologistic.term import Neighbors
from dentspec.features.terms.fixed import Fixed
from dentspec.features.terms.offset import Offset
from dentspec.figures.elements import elements
from dentspec.model.model import BoundModel
from dentspec.model.predictor import Predictor
from dentspec.model.terms import GroupTerm
from dentspec.model.variable import Variable
from dentspec.results.record import Record

_TEXTS = ("outcome", "statistic", "component", "note", "among")
_NUMBERS = ("mean", "sd", "q2.5", "median", "q97.5")
# By what the predictor means: the variance of the error that is added to it, and the scale of their sum.
_LATENT = {
    "log_odds": (np.pi**2 / 3, "on the latent logistic scale, with a residual variance of π²/3"),
    "probit": (1.0, "on the latent normal scale, with a residual variance of 1"),
    "cloglog": (np.pi**2 / 6, "on the latent extreme-value scale, with a residual variance of π²/6"),
    "log_rate": (np.pi**2 / 6, "that of log times, with a residual variance of π²/6"),
}

type _Draws = Mapping[str, Floats]
type _Row = tuple[str, str, str, Floats]  # statistic, component, note, draws


def variances(fit: Record) -> pd.DataFrame:
    model, draws = fit.model, {element.name: element.draws.ravel() for element in elements(fit)}
    with np.errstate(all="ignore"):
        rows = [
            (formula_name(predictor), statistic, component, note, among(fit.tables), *_described(values))
            for variable in model.variables
            for predictor in variable.family.predictors
            if predictor.groups
            for statistic, component, note, values in _rows(model, variable, predictor, draws)
        ]
    types = dict.fromkeys(_TEXTS, "str") | dict.fromkeys(_NUMBERS, "float64")
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _described(values: Floats) -> tuple[float, ...]:
    return values.mean(), pd.Series(values).std(), *np.quantile(values, (0.025, 0.5, 0.975))


def _rows(model: BoundModel, variable: Variable, predictor: Predictor, draws: _Draws) -> Iterator[_Row]:
    own = {group: draws[group.sd.name] ** 2 for group in reversed(predictor.groups)}
    yield from (("variance", group.name, "", values) for group, values in own.items())
    residuals: dict[str, Floats | float] = {}
    if variable.family.name in ("normal", "lognormal"):
        scale = "on the log scale" if predictor.meaning == "mean_log" else "on their own scale"
        for quantity in model.quantities:
            if (quantity.owner, quantity.member) == (variable.name, "sigma"):
                residuals[label := quantity.name.removeprefix(quantity.base)] = values = draws[quantity.name] ** 2
                yield "variance", f"residual{label}", "", values
    elif predictor.meaning in _LATENT and (variable.family.kind != "count" or variable.family.name == "binomial"):
        residuals[""], scale = _LATENT[predictor.meaning]
    if not residuals or not _only_groups_correlate(predictor):
        return
    intercepts = {group: values for group, values in own.items() if _is_intercept(group)}
    if not _can_be_zero([group for group in own if group not in intercepts]):
        return
    note = scale + ("; where the covariates of the group slopes are 0" if len(intercepts) < len(own) else "")
    for level in {group.level.name: group.level for group in intercepts}.values():
        if variable.family.kind != "count" and len(np.unique(level.codes[predictor.rows])) == len(predictor.rows):
            continue  # no two values share a unit
        shared = sum(values for group, values in intercepts.items() if constant_within(group.level.codes, level.codes))
        for label, residual in residuals.items():
            yield "icc", level.name + label, note, np.asarray(shared / (sum(intercepts.values()) + residual))


def _only_groups_correlate(predictor: Predictor) -> bool:
    """Neighbors, or a Dirichlet process, add a dependence that a ratio of variances would miss."""
    return all(isinstance(t, Fixed | Offset | GroupTerm) and not isinstance(t, Neighbors) for t in predictor.terms)


def _can_be_zero(slopes: list[GroupTerm]) -> bool:
    """In `(0 + arm | school)` every row has one of the effects, so a correlation without them describes no one."""
    designs = [design.values for group in slopes if (design := group.design()) is not None]
    indicators = [values for values in designs if np.isin(values, (0, 1)).all()]
    return not indicators or not np.any(indicators, axis=0).all()


def _is_intercept(group: GroupTerm) -> bool:
    design = group.design()
    return design is not None and not group.parents and bool((design.values == 1).all())

"""Survival curves by a factor: the model's, averaged over each group's own units, so as to match Turnbull's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.criticism.column import FEWEST_PEOPLE, Column
from dentspec.criticism.forecasts import Forecast
from dentspec.criticism.measures import Measure, Pair
from dentspec.data.columns import Factor
from dentspec.features.terms.fixed import Fixed

MOST_CURVES = 7
_TIMES = 25
_EVALUATIONS = 100_000  # in each draw; a larger table has fewer times, down to `_FEWEST_TIMES`
_FEWEST_TIMES = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Curves(Measure):
    """Both halves of its pair are the model's survival, group by time."""

    times: Floats
    codes: Ints  # each value's group; -1 if its group is too small to show


def applies(column: Column) -> bool:
    hazards = any(predictor.meaning == "log_rate" for predictor in column.variable.family.predictors)
    return column.censored or hazards


def measures(column: Column) -> Iterator[Measure]:
    if applies(column):
        yield curves(column, next(iter(factors(column)), ""))


def factors(column: Column) -> dict[str, Factor]:
    """The formula's fully recorded factors that have few levels, in its order, then its covariates of 0 and 1."""
    found: dict[str, Factor] = {}
    binary: dict[str, Factor] = {}
    terms = (term for predictor in column.variable.family.predictors for term in predictor.terms)
    for term in (term for term in terms if isinstance(term, Fixed) and not term.parents):
        found |= {part.name: part.factor for part in term.covariates.factors}
        for amount in term.covariates.amounts:
            if np.isin(values := amount.guess(), (0, 1)).all():
                binary[amount.name] = Factor(values.astype(np.int64), ("0", "1"))
    levels = {level.name for level in column.model.data.declared_levels}
    return {name: f for name, f in (found | binary).items() if len(f.labels) <= MOST_CURVES and name not in levels}


def curves(column: Column, by: str) -> Curves:
    factor = factors(column)[by] if by else Factor(np.zeros(column.model.data.size, dtype=np.int64), ("all",))
    codes = factor.codes[column.rows]
    shown = column.people(codes, len(factor.labels)) >= FEWEST_PEOPLE
    codes, labels = np.where(shown, np.cumsum(shown) - 1, -1)[codes], np.array(factor.labels, dtype=object)[shown]
    ends = np.concatenate(column.limits)
    first, last = np.quantile(ends[np.isfinite(ends)], [0.01, 0.99])
    first = 0.0 if column.variable.family.support[0] == 0 else first
    count = int(np.clip(_EVALUATIONS // len(codes), _FEWEST_TIMES, _TIMES))
    times = first + ((last - first) or 1.0) * np.linspace(0, 1, count) ** 1.5  # curves bend most at the start
    weights = np.zeros((len(labels), len(column.present)))
    weights[:, column.present] = codes == np.arange(len(labels))[:, None]
    compute = partial(_averaged, times, weights / weights.sum(axis=1, keepdims=True))
    return Curves("survival", column, compute, by, tuple(labels), times=times, codes=codes)


def _averaged(times: Floats, weights: Floats, forecast: Forecast, _: np.random.Generator) -> Pair:
    each = np.broadcast_to(forecast.average("sf", times[:, None]), (len(times), weights.shape[1]))
    averaged = weights @ each.T
    return averaged, averaged

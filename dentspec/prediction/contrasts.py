"""Marginal means, contrasts and slopes: the mean prediction over the rows, had all of them some value of a column."""

from collections.abc import Iterator, Sequence
from itertools import product
from numbers import Real

import numpy as np
import pandas as pd
from scipy import sparse

from dentspec.arrays import Floats
from dentspec.data.columns import Factor, Numeric
from dentspec.data.labels import quoted, spell, subset
from dentspec.data.read import Source
from dentspec.engines.joint import JointDraws
from dentspec.errors import DentspecError, Span, suggest
from dentspec.expr import Name
from dentspec.prediction.binding import covariates, outcomes, step_of
from dentspec.prediction.predictor import Predictions, Question, summarised
from dentspec.prediction.rows import Rows
from dentspec.results.record import Record

_STEP = 1e-3  # of a column's sd, for its slope
_MOST_VALUES, _MOST_GROUPS = 200, 200


def contrast(
    record: Record,
    column: str,
    at: Sequence[str | float] | None,
    by: str | None,
    data: Source | None,
    outcome: str | None,
    question: Question,
) -> pd.DataFrame:
    rows = Rows.of(record.model, data)
    read = {name: covariates(record.model, name) for name in outcomes(record.model, outcome)}
    if not any(column in names for names in read.values()):
        hint = suggest(column, {name for names in read.values() for name in names}, "the covariates are")
        raise DentspecError(f"no prediction depends on `{column}`", hint=hint)
    values = _values(rows, column, at)
    for name in () if values else read:
        if jump := step_of(record.model, name, column):
            message = f"`{name}` changes with `{column}` in steps, through `{jump}`, so it has no slope"
            raise DentspecError(message, hint="give values to compare with --at")
    settings, step = ([_set_to(rows, column, value) for value in values], 0.0) if values else _nudged(rows, column)
    groups, parts = _groups(rows, by), []
    for name in (name for name in read if column in read[name]):
        each = [Predictions(setting, name, question, record.joint) for setting in settings]
        draws = min((predictions.affordable for predictions in each), key=len)
        means = np.stack([_means(predictions, groups, _weights(rows, name), draws) for predictions in each], axis=2)
        for (place, wanted), (code, label) in product(enumerate(each[0].wanted), enumerate(groups.labels)):
            kinds, shown, found = zip(*_compared(means[place, code], values, step), strict=True)
            about = {"outcome": name, "by": label, "quantity": wanted.name, "contrast": kinds, "value": shown}
            parts.append(pd.DataFrame(about | {"time": wanted.time}).join(summarised(np.array(found))))
    unused = ["by"] * (by is None) + ["time"] * (not len(question.times))
    return pd.concat(parts, ignore_index=True).drop(columns=unused)


def _compared(means: Floats, values: list[str], step: float) -> Iterator[tuple[str, str, Floats]]:
    if not values:
        yield "slope", "", (means[1] - means[0]) / step
    yield from (("average", value, mean) for value, mean in zip(values, means, strict=False))
    with np.errstate(all="ignore"):
        for value, mean in zip(values[1:], means[1:], strict=False):
            yield "difference", f"{value} vs {values[0]}", mean - means[0]
            if (means > 0).all():
                yield "ratio", f"{value} vs {values[0]}", mean / means[0]


def _weights(rows: Rows, outcome: str) -> Floats:
    """An outcome with `per = child` counts once for each fitted child, however many rows the child has."""
    if not rows.are_fitted:
        return np.ones(len(rows.kept))
    codes = next(variable for variable in rows.model.variables if variable.name == outcome).level.codes
    return 1 / np.bincount(codes)[codes]


def _means(predictions: Predictions, groups: Factor, weights: Floats, draws: JointDraws) -> Floats:
    """Quantity by group by draw."""
    shape = len(groups.labels), predictions.bound.variable.level.size
    shares = sparse.csr_array(
        (weights / np.bincount(groups.codes, weights)[groups.codes], (groups.codes, predictions.bound.unit)), shape
    )
    return np.concatenate([np.stack([shares @ each for each in chunk]) for chunk in predictions.chunks(draws)], axis=2)


def _values(rows: Rows, column: str, at: Sequence[str | float] | None) -> list[str]:
    """None for a measured column, which gets a slope."""
    if at is not None:
        if np.ndim(at) != 1 or not 0 < len(at) <= _MOST_VALUES or not all(isinstance(v, str | Real) for v in at):
            raise DentspecError(f"`at` must be a list of 1 to {_MOST_VALUES} values")
        return [value if isinstance(value, str) else spell(float(value)) for value in at]
    fitted = rows.model.data
    if not fitted.has(column):
        if any(variable.name == column and variable.states for variable in rows.model.variables):
            return ["0", "1"]
        raise DentspecError(f"`{column}` is latent, so it has no recorded values", hint="give some with --at")
    known = fitted.column(_name(column))
    if isinstance(known, Factor):
        return list(known.labels)
    if fitted.scope.value(_name(column)).codes is not None:  # of no and yes, so a 1 would be read as a code
        return ["no", "yes"]
    return ["0", "1"] if np.isin(known.values[~known.blank], (0, 1)).all() else []


def _set_to(rows: Rows, column: str, value: str) -> Rows:
    setting = rows.with_texts(column, [value], np.zeros(rows.table.size, dtype=np.int64))
    if setting.scope().cells(_name(column)).spellings.blank.any():
        raise DentspecError(f"{quoted([value])[0]} means that `{column}` is not recorded, so it is no value to set")
    return setting


def _nudged(rows: Rows, column: str) -> tuple[list[Rows], float]:
    """Each row's value as it is and a little higher, and the distance between those."""
    own, known = rows.scope().value(_name(column)).column, rows.model.data.column(_name(column))
    assert isinstance(own, Numeric) and isinstance(known, Numeric)
    if own.blank.any():
        hint = "give values to compare with --at, or rows without blanks with --data"
        raise rows.table.origin.error(f"`{column}` is blank, so it has no slope there", own.blank, hint=hint)
    step, (distinct, codes) = _STEP * float(np.nanstd(known.values)), np.unique(own.values, return_inverse=True)
    return [rows.with_texts(column, list(map(repr, (distinct + shift).tolist())), codes) for shift in (0, step)], step


def _groups(rows: Rows, by: str | None) -> Factor:
    if by is None:
        return Factor(np.zeros(len(rows.kept), dtype=np.int64), ("",))
    factor = subset(rows.scope().categories(_name(by))[0], rows.kept)
    if factor.blank.any():
        raise rows.table.origin.error(f"`{by}` sorts rows into groups, and is blank", rows.kept[factor.blank])
    if len(factor.labels) > _MOST_GROUPS:
        raise DentspecError(f"`{by}` has {len(factor.labels):,} values, and the limit for `by` is {_MOST_GROUPS}")
    return factor


def _name(text: str) -> Name:
    return Name(span=Span("<contrast>", 1, 1, len(text), text), name=text)

"""Comparing numbers, dates and labels."""

import operator
from dataclasses import replace

import numpy as np

from dentspec.arrays import Bools, Floats
from dentspec.data.columns import Factor, Numeric
from dentspec.data.dates import date_parts, day_number
from dentspec.data.factors import as_factor, no_label
from dentspec.data.infer import TRUTHS
from dentspec.data.labels import fold, is_number, matches
from dentspec.data.values import Value, merged
from dentspec.errors import DentspecError
from dentspec.expr import Expr, Number, Text
from dentspec.options import literal

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

type Operand = tuple[Expr, Value]


def compare(sign: str, left: Operand, right: Operand, partial: bool) -> Value:
    """`partial` is for a side table or an archive, which need not have every label."""
    if left[1].dated or right[1].dated:
        return _result(COMPARISONS[sign](days(*left), days(*right)), left[1], right[1])
    if sign not in ("==", "!="):
        return _result(COMPARISONS[sign](_coded(*left), _coded(*right)), left[1], right[1])
    if isinstance(left[0], Text | Number):
        left, right = right, left
    (name, a), (label, b) = left, right
    if isinstance(label, Text) or (isinstance(label, Number) and _has_labels(a, label)):
        same, a = _has_label(name, a, label, partial)
    elif isinstance(a.column, Factor) and isinstance(b.column, Factor):
        places = {fold(text): k for k, text in enumerate((*a.column.labels, *b.column.labels))}
        x, y = (np.array([*(places[fold(text)] for text in f.labels), -1])[f.codes] for f in (a.column, b.column))
        same = x == y
    else:
        same = _coded(name, a) == _coded(label, b)
    return _result(same if sign == "==" else ~same, a, b)


def _coded(expr: Expr, value: Value) -> Floats:
    """With 1 labelled "no" and 2 "yes", a column is 0 or 1, yet `== 2` means its code."""
    return value.numbers(expr) if value.codes is None else value.codes


def _has_labels(value: Value, number: Number) -> bool:
    """Whether a number is to be compared with labels, rather than with other numbers."""
    if isinstance(value.column, Factor):
        return value.codes is None or all(map(is_number, value.column.labels))
    return value.cells is not None and number.value >= 2**53


def _has_label(name: Expr, value: Value, label: Text | Number, partial: bool) -> tuple[Bools, Value]:
    text = literal(label)
    if isinstance(value.column, Numeric):
        if (
            fold(text) in TRUTHS
            and not value.faults
            and np.isin(value.column.values[~value.column.blank], (0, 1)).all()
        ):
            return value.column.values == TRUTHS[fold(text)], value
        if value.cells is None:
            raise DentspecError(f"`{name}` holds numbers, and cannot be compared with {label}", label.span)
        value = replace(as_factor(value, name), codes=None)
    factor = value.column
    assert isinstance(factor, Factor)
    found = matches(text, factor.labels)
    if not found and not partial:
        raise no_label(name, label, factor)
    return np.isin(factor.codes, found), value


def days(expr: Expr, value: Value) -> Floats:
    """The value as a date, which may be written in the spec as text."""
    if isinstance(value.column, Numeric) and (value.dated or value.column.blank.all()):
        return value.column.values
    parts = date_parts(expr.value) if isinstance(expr, Text) else None
    if parts and "a" not in parts and not np.isnan(day := day_number(parts, "dmy")):
        return np.full(len(value.column.blank), day)
    hint = "write dates as 2024-03-31; if a spreadsheet shows them as numbers, format the column as dates"
    raise DentspecError(f"`{expr}` is not a date", expr.span, hint)


def _result(holds: Bools, left: Value, right: Value) -> Value:
    blank = left.column.blank | right.column.blank
    return Value(Numeric(np.where(blank, np.nan, holds)), merged(left.faults, right.faults))

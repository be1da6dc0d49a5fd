"""Whether fits are of the same recorded outcomes, and which of their rows are the same row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dentspec.arrays import Array, Floats, Ints, constant_within, group
from dentspec.comparison.candidate import Candidate
from dentspec.comparison.outcomes import is_recorded, limits
from dentspec.data.archive import MAIN
from dentspec.errors import DentspecError, Span, listing
from dentspec.expr import Name
from dentspec.model.variable import Variable

type Columns = dict[str, Array]  # a hash of each row's value, so that tables can be compared whatever their types

_SAME_DATA = "fit every model to the same rows: give each the same `data`, `keep` and `missing` lines"


def column_name(text: str) -> Name:
    return Name(span=Span("by", 1, 1, len(text), text), name=text)


def matched_rows(candidates: Sequence[Candidate]) -> list[Ints]:
    """Each fit's rows, in one order that depends on their contents alone. Refuses fits of different data."""
    for other in candidates[1:]:
        _require_same_outcomes(candidates[0], other)
    tables = [_columns(candidate) for candidate in candidates]
    widest, *rest = sorted(range(len(tables)), key=lambda k: (-len(tables[k]), sorted(tables[k])))
    known, rows = dict(tables[widest]), {widest: np.arange(candidates[widest].model.data.size)}
    for k in rest:
        rows[k] = _pairing(known, tables[k], f"{candidates[widest].name} and {candidates[k].name}")
        known |= {name: values[rows[k]] for name, values in tables[k].items()}
    order = _sorted(known, sorted(known))
    return [rows[k][order] for k in range(len(tables))]


def _require_same_outcomes(first: Candidate, other: Candidate) -> None:
    pair, names = f"{first.name} and {other.name}", [[f"`{v.name}`" for v in c.outcomes] for c in (first, other)]
    if names[0] != names[1]:
        message = f"{pair} have different outcomes: {listing(names[0])} against {listing(names[1])}"
        raise DentspecError(message, hint="only predictions of the same recorded values can be compared")
    if (sizes := (first.model.data.size, other.model.data.size))[0] != sizes[1]:
        raise DentspecError(f"{pair} have different rows: {sizes[0]:,} against {sizes[1]:,}", hint=_SAME_DATA)
    for ours, theirs in zip(first.outcomes, other.outcomes, strict=True):
        counts = [int(is_recorded(variable).sum()) for variable in (ours, theirs)]
        if counts[0] != counts[1]:
            message = f"{pair} count {counts[0]:,} and {counts[1]:,} values of `{ours.name}`"
            raise DentspecError(message, hint=f"give it the same `per`, and {_SAME_DATA}")
        if np.equal(*limits(ours)).sum() != np.equal(*limits(theirs)).sum():
            message = (
                f"{pair} record `{ours.name}` differently: one scores by a density what the other by a probability"
            )
            hint = "give both the same `between`, `event`, `floor` or `round`; `round = 1` compares with a count"
            raise DentspecError(message, hint=hint)


def _pairing(known: Columns, table: Columns, pair: str) -> Ints:
    """The row of `table` for each row of `known`."""
    shared = sorted(known.keys() & table.keys())
    if all(np.array_equal(known[name], table[name]) for name in shared):
        return np.arange(len(table[shared[0]]))
    ours, theirs = _sorted(known, shared), _sorted(table, shared)
    if not all(np.array_equal(known[name][ours], table[name][theirs]) for name in shared):
        differ = [name for name in shared if not np.array_equal(np.sort(known[name]), np.sort(table[name]))]
        where = f"they differ in {listing(differ)}" if differ else "their columns are paired differently"
        raise DentspecError(f"{pair} have different data: {where}", hint=_SAME_DATA)
    alike = group((known[name][ours] for name in shared), len(ours))[0]
    if not any(all(constant_within(x[at], alike) for x in t.values()) for t, at in ((known, ours), (table, theirs))):
        message = f"{pair} have their rows in different orders, and share too few columns to pair them"
        raise DentspecError(message, hint="name the identifiers in a `levels` line of both specs")
    return theirs[np.argsort(ours)]


def _sorted(table: Columns, leading: list[str]) -> Ints:
    names = [*leading, *sorted(table.keys() - set(leading))]
    return np.lexsort([table[name] for name in reversed(names)])


def _columns(candidate: Candidate) -> Columns:
    data, columns = candidate.model.data, {}
    described = {variable.name.casefold() for variable in candidate.outcomes} | set(map(str.casefold, data.definitions))
    for header in candidate.record.archive.tables[MAIN].columns:
        if header.casefold() not in described:
            factor = data.categories(column_name(header))
            columns[f"`{header}`"] = _hashed_labels(factor.labels)[factor.codes]
    for variable in candidate.outcomes:
        columns[f"the outcome `{variable.name}`"] = _hashed_outcome(variable)[variable.level.codes]
    return columns


def _hashed_outcome(variable: Variable) -> Array:
    if variable.labels:
        numbers = _numbers(variable.labels)
        each = _hashed_labels(variable.labels) if np.isnan(numbers[:-1]).any() else _hashed_limits(numbers, numbers + 1)
        return np.asarray(each[np.nan_to_num(variable.values, nan=-1).astype(int)])
    return _hashed_limits(*limits(variable))


def _hashed_limits(low: Floats, high: Floats) -> Array:
    return np.asarray(3 * _hashed(low) + _hashed(high))


def _hashed_labels(labels: Sequence[str]) -> Array:
    """One for each, and a last for a blank. `1.0` is `1`."""
    numbers = _numbers(labels)
    return np.where(np.isnan(numbers), pd.util.hash_array(np.array([*labels, ""], dtype=object)), _hashed(numbers))


def _numbers(labels: Sequence[str]) -> Floats:
    return np.asarray(pd.to_numeric(pd.Series([*labels, ""]).str.replace(",", "."), errors="coerce"), dtype=float)


def _hashed(numbers: Floats) -> Array:
    """Rounded, because a number may lose its last digits on the way through a file."""
    distinct, places = np.unique(numbers + 0.0, return_inverse=True)
    return np.asarray(pd.util.hash_array(np.array([f"{x:.13g}" for x in distinct], dtype=object))[places])

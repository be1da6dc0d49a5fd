"""`join`: a second table's columns, many to one."""

from functools import partial

import numpy as np

from dentspec.arrays import Bools, Ints, group
from dentspec.data.cells import Cells
from dentspec.data.infer import identifiers
from dentspec.data.labels import quoted
from dentspec.data.read import read_table
from dentspec.data.settings import READING_OPTIONS, read_settings
from dentspec.data.table import Fetch, Table
from dentspec.errors import DentspecError, counted, listing
from dentspec.expr import Name
from dentspec.options import Options
from dentspec.syntax.spec import Join


def read_joined(statement: Join) -> Table:
    settings = read_settings(Options(statement.options, READING_OPTIONS, "join"))
    return read_table(statement.folder / statement.file.value, settings, statement.file.span)


def join(table: Table, statement: Join, notes: list[str]) -> Table:
    other = read_joined(statement)
    partners = _partners(table, other, statement)
    note = f"joined {other.origin.name} on {listing(statement.keys)}: "
    unmatched = np.flatnonzero(partners < 0)
    where = f" ({table.origin.lines(unmatched)})" if len(unmatched) else ""
    notes.append(f"{note}{counted(len(unmatched), 'row')} unmatched{where}")
    keys = {other.header(key) for key in statement.keys}
    columns = dict(table.columns)
    for header, fetch in other.taken(partners).items():
        if header in keys:
            continue
        shared = header in columns
        columns[header] = partial(_agreed, header, columns[header], fetch, statement) if shared else fetch
    return Table(table.origin, columns)


def _partners(table: Table, other: Table, statement: Join) -> Ints:
    """Each row's row in the other table, or -1."""
    keys = [_shared_codes(table.cells(key), other.cells(key), key) for key in statement.keys]
    codes, first = group(keys, table.size + other.size)
    known: Bools = np.all(np.array(keys) >= 0, axis=0)[table.size :]
    own, theirs = codes[: table.size], codes[table.size :]
    times = np.bincount(theirs[known], minlength=len(first))
    if (times[own] > 1).any():
        message = f"the join would multiply rows: the same {listing(statement.keys)} is on several rows"
        hint = "join on enough columns to pick one row, or make the longer table the `data`"
        raise other.origin.error(message, theirs == own[times[own] > 1][0], statement.span, hint)
    partners = np.full(len(first), -1, dtype=np.int64)
    partners[theirs[known]] = np.flatnonzero(known)
    if (partners[own] < 0).all():
        key = statement.keys[0]
        ours, others = (listing(quoted(identifiers(t.cells(key), key).labels[:3])) for t in (table, other))
        message = f"no row of {table.origin.name} has a match in {other.origin.name}"
        raise DentspecError(message, statement.span, f"`{key}` starts {ours} in one and {others} in the other")
    return partners[own]


def _shared_codes(left: Cells, right: Cells, name: Name) -> Ints:
    """The rows of both, numbered alike; -1 is a blank."""
    places: dict[str, int] = {}
    parts = [
        np.array([*(places.setdefault(label, len(places)) for label in factor.labels), -1])[factor.codes]
        for factor in (identifiers(left, name), identifiers(right, name))
    ]
    return np.concatenate(parts)


def _agreed(header: str, own: Fetch, theirs: Fetch, statement: Join) -> Cells:
    """A column that both tables have, if they agree wherever the joined one has a value."""
    left, right = np.split(_shared_codes(own(), theirs(), Name(name=header, span=statement.span)), 2)
    if (differs := (right >= 0) & (left != right)).any():
        message = f"`{header}` is also in {statement.file.value}, with other values"
        raise own().origin.error(message, differs, statement.span, "rename it in one of the files")
    return own()

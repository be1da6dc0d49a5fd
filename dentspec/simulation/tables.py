"""Changing the columns and rows of stored tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dentspec.arrays import Floats, Ints
from dentspec.data.archive import Stored
from dentspec.data.cells import Cells, Style, text_array
from dentspec.data.origin import Origin

_PLAIN = Style(decimal=".")


def numbers(values: Floats, origin: Origin) -> Cells:
    """Arrow's text for a double reads back exactly."""
    return Cells.of(pa.array(values, mask=np.isnan(values)).cast(pa.large_string()), origin, _PLAIN)


def labelled(codes: Ints, labels: Sequence[str], origin: Origin, ordered: bool = True) -> Cells:
    style = Style(categorical=True, only_labels=True, order=tuple(labels)) if ordered else _PLAIN
    return Cells(text_array(labels), codes, origin, style)


def header(table: Stored, name: str) -> str | None:
    return next(iter(table.table().fitting(name)), None)


def with_columns(table: Stored, columns: Mapping[str, Cells]) -> Stored:
    """A column that the table has already, in any letter case, keeps its place and its header."""
    return Stored(table.origin, table.columns | {header(table, name) or name: c for name, c in columns.items()})


def taken(table: Stored, rows: Ints, name: str) -> Stored:
    """These rows, as a new table whose rows are counted from 1."""
    origin = Origin.by_position(name, len(rows))
    return Stored(origin, {key: replace(cells.take(rows), origin=origin) for key, cells in table.columns.items()})

"""The rows and columns that a model used, kept so that it can be bound again without the user's files.

Nothing else is kept: no column that the spec does not name, and no row that `keep` dropped.
"""

import io
import json
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Self
from zipfile import ZipFile

import pyarrow as pa

from dentspec.arrays import Ints
from dentspec.data.cells import Cells, Style
from dentspec.data.columns import Factor
from dentspec.data.dates import date_parts, settle_order
from dentspec.data.infer import infer
from dentspec.data.numbers import decimal_mark
from dentspec.data.origin import Origin
from dentspec.data.table import Table
from dentspec.errors import Span
from dentspec.expr import Name

MAIN = "main"
_INDEX = "tables.json"


@dataclass(frozen=True, eq=False)
class Stored:
    origin: Origin
    columns: dict[str, Cells]

    @classmethod
    def of(cls, origin: Origin, columns: dict[str, Cells], rows: Ints) -> Self:
        origin = origin.take(rows)
        return cls(origin, {name: _only(cells, name, rows, origin) for name, cells in columns.items()})

    def table(self) -> Table:
        return Table(self.origin, {header: partial(self.columns.__getitem__, header) for header in self.columns})


@dataclass(frozen=True, eq=False)
class Archive:
    """The main table after `join`, `stack` and `keep`, and each validation or edge table by what it is for."""

    tables: dict[str, Stored]
    checked: bool = False  # whether its spec was bound to the whole table, with the labels that `keep` dropped

    def to_bytes(self) -> bytes:
        import pyarrow.parquet as pq

        content, index = io.BytesIO(), []
        with ZipFile(content, "w") as packed:
            for number, (purpose, stored) in enumerate(self.tables.items()):
                # Headers are never empty, so this name is free for the lines.
                columns = {"": stored.origin.numbers} | {name: _texts(cells) for name, cells in stored.columns.items()}
                with packed.open(f"{number}.parquet", "w", force_zip64=True) as stream:
                    pq.write_table(pa.table(columns), stream)
                styles = {name: asdict(cells.style) for name, cells in stored.columns.items()}
                index.append([purpose, stored.origin.name, stored.origin.noun, styles])
            with packed.open(_INDEX, "w") as stream:
                stream.write(json.dumps(index).encode())
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        import pyarrow.parquet as pq

        tables = {}
        with ZipFile(io.BytesIO(content)) as packed:
            for number, (purpose, file, noun, styles) in enumerate(json.loads(packed.read(_INDEX))):
                table = pq.ParquetFile(pa.BufferReader(packed.read(f"{number}.parquet"))).read()
                origin = Origin(file, noun, table[""].to_numpy())
                for style in styles.values():
                    style["order"] = style["order"] and tuple(style["order"])
                columns = {name: Cells.of(table[name], origin, Style(**style)) for name, style in styles.items()}
                tables[purpose] = Stored(origin, columns)
        return cls(tables)


def _texts(cells: Cells) -> pa.Array:
    return cells.texts.take(pa.array(cells.rows, mask=cells.rows < 0))


def _only(cells: Cells, name: str, rows: Ints, origin: Origin) -> Cells:
    style = cells.style if len(rows) == len(cells.rows) else _settled(cells, name)
    return Cells.of(_texts(cells.take(rows)).cast(pa.large_string()), origin, style)


def _settled(cells: Cells, name: str) -> Style:
    """The rows left out may have decided how the column is read."""
    style, spellings = cells.style, cells.spellings.labels
    if not all(code in style.value_labels for code in spellings):
        style = replace(style, value_labels={})
    style = replace(style, decimal=style.decimal or decimal_mark(spellings))
    value = infer(cells, Name(span=Span("", 1, 1, 1, ""), name=name))
    if value.dated:
        return replace(style, dates=style.dates or settle_order([*filter(None, map(date_parts, spellings))]))
    if isinstance(value.column, Factor):
        return replace(style, categorical=True, only_labels=True)
    return replace(style, only_labels=True) if value.faults else style

"""Tables as CSV files that are safe in a spreadsheet, and that read back exactly."""

import csv
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dentspec.cells import as_cell


@dataclass(frozen=True)
class Layout:
    """What the manifest records of a CSV file."""

    file: str
    rows: int
    columns: list[str]
    text_columns: int  # the first few; the others hold numbers
    guarded: list[list[int]]  # in each text column, the rows that were given a leading apostrophe


def to_csv(table: pd.DataFrame, file: str) -> tuple[bytes, Layout]:
    cells, guarded = [], []
    for _, column in table.items():
        values = column.tolist()
        if column.dtype == float:
            cells.append(["" if value != value else value for value in values] if column.hasnans else values)
        else:
            cells.append(list(map(as_cell, values)))
            guarded.append(
                [row for row, (cell, text) in enumerate(zip(cells[-1], values, strict=True)) if cell != text]
            )
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_cell, table.columns))
    writer.writerows(zip(*cells, strict=True))
    return text.getvalue().encode(), Layout(file, len(table), list(table.columns), len(guarded), guarded)


def from_csv(content: bytes, layout: Layout) -> pd.DataFrame:
    """Raises ValueError or csv.Error unless the file is as `layout` says."""
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    whole = content.endswith(b"\n") and len(rows) == layout.rows and all(len(row) == len(header) for row in rows)
    if not whole or header != list(map(as_cell, layout.columns)):
        raise ValueError("it does not have the rows and columns that were saved")
    columns: dict[str, pd.Series] = {}
    for place, name in enumerate(layout.columns):
        cells = [row[place] for row in rows]
        if place < layout.text_columns:
            for row in layout.guarded[place]:
                cells[row] = cells[row][1:]
            columns[name] = pd.Series(cells, dtype="str")
        else:
            columns[name] = pd.Series([float(cell) if cell else np.nan for cell in cells], dtype=float)
    return pd.DataFrame(columns)

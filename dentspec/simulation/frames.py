"""A simulated table as a data frame and as CSV, which read alike whatever file the design came from."""

import re

import numpy as np
import pandas as pd

from dentspec.arrays import Bools, Floats
from dentspec.cells import as_cell
from dentspec.data.archive import Stored
from dentspec.data.cells import Cells
from dentspec.data.columns import Factor
from dentspec.data.infer import infer
from dentspec.data.labels import is_number
from dentspec.data.numbers import read_numbers
from dentspec.errors import DentspecError
from dentspec.expr import Name
from dentspec.simulation.placeholders import NOWHERE

_IDENTIFIER = re.compile(r"0[0-9]+|[0-9]{16,}")  # as a number, it would lose digits


def as_frame(table: Stored) -> pd.DataFrame:
    return pd.DataFrame({name: _series(cells, name) for name, cells in table.columns.items()})


def _series(cells: Cells, name: str) -> pd.Series:
    spellings = cells.spellings
    try:
        value = infer(cells, Name(span=NOWHERE, name=name))
    except DentspecError:  # matters only if a spec uses the column
        return _texts(spellings)
    if isinstance(column := value.column, Factor):
        is_ordered = bool(cells.style.order or cells.style.value_labels) or any(map(is_number, column.labels))
        return (
            pd.Series(pd.Categorical.from_codes(column.codes, pd.Index(column.labels), ordered=True))
            if is_ordered
            else _texts(column)
        )
    if value.dated and not value.faults:
        return pd.Series(pd.to_datetime(column.values, unit="D"))
    if value.faults or read_numbers(cells).words.any() or any(map(_IDENTIFIER.fullmatch, spellings.labels)):
        return _texts(spellings)
    return pd.Series(column.values.astype(np.int64) if _whole(column.values).all() else column.values)


def _texts(factor: Factor) -> pd.Series:
    return pd.Series(np.array([*factor.labels, None], dtype=object)[factor.codes], dtype="str")


def _whole(values: Floats) -> Bools:
    return (values == np.floor(values)) & (np.abs(values) < 2**53)


def as_csv(frame: pd.DataFrame) -> str:
    def written(column: pd.Series) -> pd.Series:
        if column.dtype.kind == "f":
            return column.astype("Int64") if _whole(column.dropna().to_numpy()).all() else column
        if column.dtype.kind in "iM":
            return column
        return column.astype(object).map(lambda text: text if is_number(text) else as_cell(text), na_action="ignore")

    safe = pd.DataFrame({as_cell(str(name)): written(column) for name, column in frame.items()})
    return safe.to_csv(index=False, lineterminator="\n")

"""`missing`: codes that mean "not recorded"."""

from collections.abc import Sequence

import numpy as np

from dentspec.arrays import Bools
from dentspec.data.cells import Cells
from dentspec.data.columns import Factor, Numeric
from dentspec.data.labels import fold, is_number
from dentspec.data.numbers import read_numbers
from dentspec.data.values import Value
from dentspec.expr import Number, Text

type Codes = Sequence[Number | Text]


def blank_cells(cells: Cells, codes: Codes) -> tuple[Cells, Bools]:
    """The column without the codes, and where they were."""
    where = np.isin(read_numbers(cells).values, _numbers(codes))
    if any(isinstance(code, Text) for code in codes):
        spellings, named = cells.spellings, cells.style.value_labels
        where |= _labelled(spellings, codes)
        where |= _labelled(Factor(spellings.codes, tuple(named.get(text, text) for text in spellings.labels)), codes)
    return cells.blanked(where), where


def blank_value(value: Value, codes: Codes) -> tuple[Value, Bools]:
    """The same for a column made by `let`."""
    if isinstance(column := value.column, Factor):
        where = _labelled(column, codes)
        return Value(Factor(np.where(where, -1, column.codes), column.labels), value.faults), where
    where = np.isin(column.values, _numbers(codes))
    return Value(Numeric(np.where(where, np.nan, column.values)), value.faults, value.dated), where


def _numbers(codes: Codes) -> list[float]:
    return [float(code.value) for code in codes if isinstance(code, Number) or is_number(code.value)]


def _labelled(factor: Factor, codes: Codes) -> Bools:
    words = {fold(code.value if isinstance(code, Text) else code.spelling) for code in codes}
    return np.array([*(fold(label) in words for label in factor.labels), False])[factor.codes]

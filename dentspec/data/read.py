"""The one reader of every table: data, joins, validation scores and edges."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from dentspec.data.delimited import read_delimited
from dentspec.data.frames import from_columns, from_pandas
from dentspec.data.origin import Origin
from dentspec.data.packages import read_labelled, read_parquet, read_rds
from dentspec.data.settings import Settings
from dentspec.data.table import Table, check_size
from dentspec.data.unpack import unpack
from dentspec.data.workbooks import read_workbook
from dentspec.errors import DentspecError, Span, suggest

if TYPE_CHECKING:
    import pandas as pd

type Source = str | PathLike[str] | pd.DataFrame

_FRAME = "the data frame"
_READERS: dict[str, Callable[[bytes, str, Settings], Table]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".sav", ".zsav"), partial(read_labelled, "sav")),
    ".dta": partial(read_labelled, "dta"),
    ".sas7bdat": partial(read_labelled, "sas7bdat"),
    ".xpt": partial(read_labelled, "xport"),
    ".rds": read_rds,
}


def read_table(source: Source, settings: Settings, span: Span | None = None) -> Table:
    """`span` is where the spec names the file."""
    table = _read_file(Path(source), settings, span) if isinstance(source, str | PathLike) else _frame(source, settings)
    if table.size == 0:
        raise DentspecError(f"{table.origin.name} has no rows", span)
    check_size(table.size, f"{table.origin.name} has", span)
    return table


def _frame(frame: object, settings: Settings) -> Table:
    import pandas as pd

    if isinstance(frame, pd.DataFrame):
        return from_pandas(frame, _FRAME, settings.style)
    if hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns"):
        table = pa.table(frame)
        return from_columns(table.column_names, table.column, Origin.by_position(_FRAME, len(table)), settings.style)
    raise DentspecError(f"the data must be a path or a pandas or polars DataFrame, not {type(frame).__name__}")


def _read_file(path: Path, settings: Settings, span: Span | None) -> Table:
    try:
        if not path.is_file():
            beside = [other.name for other in path.parent.glob("*") if other.is_file()]
            hint = suggest(path.name, beside) or ("a path is relative to the spec that holds it" if span else None)
            raise DentspecError(f"there is no file {path}", span, hint)
        content, suffix = unpack(path, _READERS)
        return _READERS.get(suffix, read_delimited)(content, path.name, settings)
    except DentspecError as error:
        for each in (error, *error.batch):
            each.span = each.span or span
        raise
    except Exception as error:  # each library has exceptions of its own for a damaged file
        message = f"cannot read {path.name}: {getattr(error, 'strerror', None) or error}"
        raise DentspecError(
            message, span, "check that it opens elsewhere, and that its suffix fits its format"
        ) from error

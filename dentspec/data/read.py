"""The one reader of every table: data, joins, validation scores and edges."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from dentspec.data.delimited import read_delimited
from dentspec.data.frames import from_arrow, from_pandas
from dentspec.data.settings import Settings
from dentspec.data.table import Table, check_size
from dentspec.errors import DentspecError, Span, suggest
from dentspec.limits import MAX_UNPACKED_BYTES

if TYPE_CHECKING:
    import pandas as pd

type Source = str | PathLike[str] | pd.DataFrame

_FRAME = "the data frame"
_OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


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
        return from_arrow(pa.table(frame), _FRAME, settings.style)
    raise DentspecError(f"the data must be a path or a pandas or polars DataFrame, not {type(frame).__name__}")


def _read_file(path: Path, settings: Settings, span: Span | None) -> Table:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            content = stream.read(MAX_UNPACKED_BYTES + 1)
        return read_delimited(content, path.name, settings)
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*")]
        raise DentspecError(f"there is no file {path}", span, suggest(path.name, beside)) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException) as error:
        raise DentspecError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}", span) from None

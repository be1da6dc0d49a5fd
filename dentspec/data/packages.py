"""The files of statistical packages, and Parquet. Each library is imported only when its format is met."""

import io
import warnings
from typing import Any

import pyarrow as pa

from dentspec.data.frames import from_columns, from_pandas
from dentspec.data.labels import spell, tidy
from dentspec.data.origin import Origin
from dentspec.data.settings import Settings
from dentspec.data.table import Table, check_size
from dentspec.data.unpack import check_bytes
from dentspec.errors import DentspecError


def read_parquet(content: bytes, name: str, settings: Settings) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    check_size(file.metadata.num_rows, f"{name} has")
    check_bytes(sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups)), name)
    headers, origin = file.schema_arrow.names, Origin.by_position(name, file.metadata.num_rows)
    return from_columns(headers, lambda k: file.read([headers[k]])[0], origin, settings.style)


def read_labelled(kind: str, content: bytes, name: str, settings: Settings) -> Table:
    """SPSS, Stata and SAS. The library makes their declared missing codes blank."""
    import pyreadstat

    frame, about = getattr(pyreadstat, f"read_{kind}")(io.BytesIO(content), encoding=settings.encoding)
    labels = {
        tidy(column): {_code(code): tidy(label) for code, label in codes.items()}
        for column, codes in about.variable_value_labels.items()
    }
    return from_pandas(frame, name, settings.style, labels)


def _code(code: str | float) -> str:
    return tidy(code) if isinstance(code, str) else spell(float(code))


def read_rds(content: bytes, name: str, settings: Settings) -> Table:
    import pandas as pd
    import rdata

    def times(unit: Any) -> Any:
        return lambda values, _: pd.to_datetime(pd.Series(values, dtype="float64"), unit=unit).array

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": times("D"), "POSIXct": times("s")}
    with warnings.catch_warnings(action="ignore"):  # of classes, such as a tibble's, that add nothing
        parsed = rdata.parser.parse_data(content, extension=".rds")
        frame = rdata.conversion.convert(parsed, classes, default_encoding=settings.encoding or "utf-8")
    if not isinstance(frame, pd.DataFrame):
        raise DentspecError(f"{name} holds no data frame", hint="in R, use `saveRDS(as.data.frame(x), ...)`")
    return from_pandas(frame, name, settings.style)

"""Tables whose columns have types already: pandas and polars frames, and what other libraries read into them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from dentspec.data.cells import Cells, Style
from dentspec.data.header import named_columns
from dentspec.data.labels import tidy
from dentspec.data.origin import Origin
from dentspec.data.table import Table
from dentspec.errors import DentspecError

if TYPE_CHECKING:
    import pandas as pd

type ValueLabels = dict[str, dict[str, str]]


def from_pandas(frame: "pd.DataFrame", name: str, style: Style, labels: ValueLabels | None = None) -> Table:
    if index := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(index)

    def column(place: int) -> pa.Array:
        series = frame.iloc[:, place]
        return pa.array(series.astype("string") if series.dtype == object else series, from_pandas=True)

    return from_columns(list(frame.columns), column, Origin.by_position(name, len(frame)), style, labels)


def from_columns(
    headers: Sequence[object],
    column: Callable[[int], pa.Array],
    origin: Origin,
    style: Style,
    labels: ValueLabels | None = None,
) -> Table:
    """`column` gives the Arrow array at a position."""

    def fetch(header: str, place: int) -> Cells:
        try:
            return _cells(column(place), origin, replace(style, value_labels=(labels or {}).get(header, {})))
        except (pa.ArrowException, OSError, TypeError) as error:
            raise DentspecError(f"cannot read `{header}` in {origin.name} as numbers, text or dates: {error}") from None

    return Table(
        origin, {header: partial(fetch, header, k) for header, k in named_columns(headers, origin.name).items()}
    )


def _cells(array: pa.Array | pa.ChunkedArray, origin: Origin, style: Style) -> Cells:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        labels = array.dictionary.cast(pa.large_string())
        order = tuple(tidy(label or "") for label in labels.to_pylist()) if array.type.ordered else None
        return Cells.of(labels.take(array.indices), origin, replace(style, categorical=True, order=order))
    if pa.types.is_duration(array.type):
        seconds = array.cast(pa.duration("s"), safe=False).cast(pa.int64()).cast(pa.float64())
        array = pc.divide(seconds, 24 * 60 * 60)
    if pa.types.is_floating(array.type) or pa.types.is_decimal(array.type):
        style = replace(style, decimal=".")  # the text is Arrow's, whatever the spec says of the user's
    return Cells.of(array.cast(pa.large_string()), origin, style)

"""A column as it was recorded. Every format arrives as text, so that one set of rules gives it a type."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from dentspec.arrays import Bools, Ints
from dentspec.data.columns import Factor
from dentspec.data.labels import recoded, tidy
from dentspec.data.origin import Origin

BLANKS = frozenset(("", ".", "NA", "N/A", "n/a", "#N/A", "#NULL!", "NaN", "nan", "NULL", "<NA>"))


@dataclass(frozen=True)
class Style:
    """What a file, or the options given for it, says about how to read a column."""

    decimal: str | None = None  # as the spec states it
    likely_decimal: str | None = "."  # as the rest of the file suggests
    dates: str | None = None  # "dmy" or "mdy"
    categorical: bool = False
    only_labels: bool = False  # as spelled, even if they read as yes and no, dates or numbers
    order: tuple[str, ...] | None = None  # of an ordered categorical's labels
    value_labels: dict[str, str] = field(default_factory=dict)  # of SPSS and Stata codes


@dataclass(frozen=True, eq=False)
class Cells:
    texts: pa.Array
    rows: Ints  # into `texts`; -1 is a blank
    origin: Origin
    style: Style

    @staticmethod
    def of(texts: pa.Array | pa.ChunkedArray, origin: Origin, style: Style) -> "Cells":
        whole = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
        return Cells(whole, np.arange(len(whole), dtype=np.int64), origin, style)

    def take(self, rows: Ints) -> "Cells":
        """These rows; -1 gives a blank."""
        return Cells(self.texts, np.where(rows < 0, -1, self.rows[rows]), self.origin.take(rows), self.style)

    def blanked(self, where: Bools) -> "Cells":
        return replace(self, rows=np.where(where, -1, self.rows))

    @cached_property
    def spellings(self) -> Factor:
        """The distinct texts, tidied, in no useful order."""
        encoded = self.texts.dictionary_encode(null_encoding="encode")
        tidied = (tidy(text or "") for text in encoded.dictionary.to_pylist())
        labels = [None if text in BLANKS else text for text in tidied]
        codes = np.append(np.from_dlpack(encoded.indices).astype(np.int64), -1)[self.rows]
        return recoded(codes, labels, filter(None, labels))


def text_array(texts: Sequence[str]) -> pa.Array:
    """As `pa.array`, which would import pandas, and that is slow."""
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.LargeStringArray.from_buffers(len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))

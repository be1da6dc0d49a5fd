"""Numbers as people write them: with a decimal point or comma, and perhaps with thousands marked."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dentspec.arrays import Bools, Floats
from dentspec.data.cells import Cells
from dentspec.data.labels import per_row

_OTHER = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?((([0-9]+|[1-9][0-9]{{0,2}}([{other} '\u2019][0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
        r"(e[+-]?[0-9]+)?|inf|infinity)",
        re.IGNORECASE,
    )
    for mark, other in _OTHER.items()
}
_PLAIN = {
    mark: str.maketrans({mark: ".", other: None, " ": None, "'": None, "\u2019": None})
    for mark, other in _OTHER.items()
}
_ASCII = {0x2212: "-"} | {wide: chr(wide - 0xFEE0) for wide in range(0xFF0B, 0xFF1A)}  # minus; full-width digits
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats  # NaN for a blank or a word
    words: Bools
    ambiguous: Bools  # such as 1,234, when nothing says what the comma is


def number(text: str, mark: str) -> float:
    """NaN if the text is not a number with this decimal mark."""
    text = text if text.isascii() else text.translate(_ASCII)
    return float(text.translate(_PLAIN[mark])) if _PATTERNS[mark].fullmatch(text) else np.nan


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark under which more of the texts are numbers, if there is one."""
    marked = [text for text in texts if "." in text or "," in text]
    points, commas = (np.isfinite([number(text, mark) for text in marked]).sum() for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def read_numbers(cells: Cells) -> Numbers:
    style, nowhere = cells.style, np.zeros(len(cells.rows), dtype=bool)
    if (style.decimal or style.likely_decimal) == ".":
        with suppress(pa.ArrowInvalid):  # a clean column needs no look at each spelling
            return Numbers(_plain_numbers(cells.texts)[cells.rows], nowhere, nowhere)
    spellings = cells.spellings
    settled = style.decimal or decimal_mark(spellings.labels)
    values = per_row(spellings, (number(text, settled or style.likely_decimal or ".") for text in spellings.labels))
    words = np.isnan(values) & ~spellings.blank
    if settled:
        return Numbers(values, words, nowhere)
    either = map(_EITHER.fullmatch, spellings.labels)
    return Numbers(values, words, per_row(spellings, (bool(m and m[1] != style.likely_decimal) for m in either)) == 1)


def _plain_numbers(texts: pa.Array) -> Floats:
    """With NaN for blanks, and one more at the end. Arrow's `to_numpy` would import pandas, which is slow."""
    filled = pc.invert(pc.match_substring_regex(texts, "^(NA)?$"))
    where = pc.indices_nonzero(filled)
    values = np.full(len(texts) + 1, np.nan)
    values[np.from_dlpack(where)] = np.from_dlpack(texts.take(where).cast(pa.float64()))
    return values

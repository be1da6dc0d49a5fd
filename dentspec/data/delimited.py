"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from dentspec.arrays import Ints
from dentspec.data.cells import Cells
from dentspec.data.header import HEAD_ROWS, find_header, named_columns
from dentspec.data.labels import tidy
from dentspec.data.numbers import decimal_mark
from dentspec.data.origin import Origin
from dentspec.data.settings import Settings
from dentspec.data.table import Table
from dentspec.errors import DentspecError, Mistakes, counted

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_CHARACTERS = 4000
_BLOCK_BYTES = 1 << 24  # no row may be longer


def read_delimited(content: bytes, name: str, settings: Settings) -> Table:
    text = _decode(content, name, settings.encoding).lstrip("\ufeff").rstrip("\x1a")
    if "\r" in text:
        text = re.sub(r"\r+\n|\r", "\n", text)
    separator = settings.separator or _separator(text)
    head = list(islice(_records(text, separator, name), HEAD_ROWS + (settings.header or 0)))
    if settings.header:
        place = next((k for k, (line, _) in enumerate(head) if line >= settings.header), len(head))
    else:
        place = find_header([row for _, row in head], name)
    below = [(line, row) for line, row in head[place + 1 :] if any(map(tidy, row))]
    if not below:
        raise DentspecError(f"{name} has no rows under its header")
    line, headers = head[place]
    first, width, mistakes = below[0][0], _width(headers, [row for _, row in below]), Mistakes()
    with mistakes:
        columns = named_columns(headers, f"{name} line {line}")
    with mistakes:
        body, origin = _parse(text.split("\n", first - 1)[-1], first, separator, width, name)
    mistakes.raise_any()
    likely = "." if separator == "," else decimal_mark(tidy(cell) for _, row in below for cell in row)
    style = replace(settings.style, likely_decimal=likely or (None if separator == ";" else "."))
    table = Table(origin, {header: partial(Cells.of, body[k], origin, style) for header, k in columns.items()})
    filled = _filled_rows(body)
    return table if len(filled) == table.size else Table(origin.take(filled), table.taken(filled))


def _decode(content: bytes, name: str, encoding: str | None) -> str:
    hint = 'save it as "CSV UTF-8", or give its encoding, as in `encoding = "gb18030"`'
    if encoding:
        try:
            return content.decode(encoding)
        except UnicodeError as error:
            raise DentspecError(f"{name} is not in the encoding {encoding}: {error}", hint=hint) from None
    best = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False).best()
    if best is None or "\0" in str(best):
        raise DentspecError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252", hint=hint)
    return str(best)


def _separator(text: str) -> str:
    end = text.find("\n", _SAMPLE_CHARACTERS)
    sample = text[: end if end > 0 else None][: 10 * _SAMPLE_CHARACTERS]
    if not any(separator in sample for separator in _SEPARATORS[1:]):
        return ","
    from clevercsv import Detector  # slow to import, and needed only where there is a choice

    dialect = Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _records(
    text: str, separator: str, name: str, line: int = 1, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line that it starts on."""
    lines = (found[0] for found in re.finditer(r".*\n|.+", text))
    reader, first = csv.reader(lines, delimiter=separator, strict=strict), line
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error:
        hint = 'close the quote at the end of its cell; inside a quoted cell, write a quote mark as ""'
        raise DentspecError(f"a quote opens and is never closed ({name} line {line})", hint=hint) from None


def _width(headers: list[str], rows: list[list[str]]) -> int:
    """The cells in a row. Some programs end the header, or every other row, with a separator."""
    usual = mode(map(len, rows))
    extra = [*headers[usual:], *(cell for row in rows if len(row) == usual for cell in row[len(headers) :])]
    return len(headers) if any(map(tidy, extra)) else usual


def _parse(text: str, first: int, separator: str, width: int, name: str) -> tuple[pa.Table, Origin]:
    skipped: list[int] = []
    ragged: dict[int, int] = {}

    def note(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number - 1)
        if tidy(row.text.replace(separator, "")):
            ragged[row.number - 1] = row.actual_columns
        return "skip"

    # The last line is blank, so that a quote left open in the last row shows as a lost line.
    text = text.rstrip("\n") + "\n\n"
    names = [str(k) for k in range(width)]
    body = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=note
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    lines = np.arange(first, first + text.count("\n"), dtype=np.int64)
    if len(lines) != body.num_rows + len(skipped):
        # Strictly, since two stray quotes would swallow the rows between them.
        lines = np.array([line for line, _ in _records(text, separator, name, first, strict=True)], dtype=np.int64)
    if ragged:
        mistakes = Mistakes()
        advice = {
            False: "give it a cell for every column, even an empty one; remove any notes under the table",
            True: f"put quotes around any cell that holds {separator!r}",
        }
        for too_long, hint in advice.items():
            if rows := [row for row, cells in ragged.items() if (cells > width) == too_long]:
                message = f"a row has {counted(ragged[rows[0]], 'cell')} where the table has {width}"
                mistakes.add(Origin(name, "line", lines).error(message, rows, hint=hint))
        mistakes.raise_any()
    return body.slice(0, body.num_rows - 1), Origin(name, "line", np.delete(lines, skipped)[:-1])


def _filled_rows(body: pa.Table) -> Ints:
    """The rows with anything in them. A row of NA is a record; a row of nothing is not."""
    empty = np.ones(body.num_rows, dtype=bool)
    for column in body.columns:
        lengths = pc.binary_length(pc.utf8_trim_whitespace(column.combine_chunks()))
        empty &= np.from_dlpack(lengths) == 0
        if not empty.any():
            break
    return np.flatnonzero(~empty)

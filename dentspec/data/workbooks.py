"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from dentspec.data.cells import Cells, text_array
from dentspec.data.header import HEAD_ROWS, find_header, named_columns
from dentspec.data.labels import matches, tidy
from dentspec.data.origin import Origin
from dentspec.data.settings import Settings
from dentspec.data.table import Table
from dentspec.data.unpack import check_bytes
from dentspec.errors import DentspecError, suggest
from dentspec.expr import Expr, Number
from dentspec.limits import MAX_SHEET_CELLS
from dentspec.options import literal

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def read_workbook(content: bytes, name: str, settings: Settings) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    if content.startswith(b"PK"):
        check_bytes(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()), name)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    try:
        sheet = _sheet(book, settings.sheet, name)
    except CalamineError as error:
        if "Cell limit exceeded" in str(error):  # its own, which is higher
            raise _too_many_cells(name) from None
        raise
    if len(book.sheet_names) > 1:
        name = f"{name} [{sheet.name}]"
    if sheet.height * sheet.width > MAX_SHEET_CELLS:
        raise _too_many_cells(name)
    top = sheet.start[0] if sheet.start else 0
    grid: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    rows = {
        number: row
        for number, row in enumerate(grid, top + 1)
        if number >= (settings.header or 0) and any(not isinstance(cell, str) or tidy(cell) for cell in row)
    }
    numbers, mark = list(rows), settings.style.decimal or "."
    head = [[_text(cell, mark) for cell in rows[number]] for number in numbers[:HEAD_ROWS]]
    place = find_header(head[:1] if settings.header else head, name)
    origin = Origin(name, "row", np.array(numbers[place + 1 :], dtype=np.int64))

    def fetch(column: int) -> Cells:
        texts = [_text(rows[number][column], mark) for number in numbers[place + 1 :]]
        return Cells.of(text_array(texts), origin, settings.style)

    columns = named_columns(head[place], f"{name} row {numbers[place]}")
    return Table(origin, {header: partial(fetch, column) for header, column in columns.items()})


def _too_many_cells(name: str) -> DentspecError:
    hint = "delete any stray cell far below or beside the table, or save it as CSV"
    return DentspecError(f"{name} is over the limit of {MAX_SHEET_CELLS:,} cells", hint=hint)


def _sheet(book: "CalamineWorkbook", wanted: Expr | None, name: str) -> "CalamineSheet":
    """By name, or by place from 1. By default, the first that is visible and not empty."""
    from python_calamine import SheetVisibleEnum

    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        visible = (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible)
        if sheet := next((sheet for sheet in map(load, visible) if sheet.height), None):
            return sheet
        raise DentspecError(f"{name} is empty")
    if isinstance(wanted, Number) and wanted.value in range(1, len(names) + 1):
        return load(names[int(wanted.value) - 1])
    if found := matches(literal(wanted), [tidy(title) for title in names]):
        return load(names[found[0]])
    raise DentspecError(f"{name} has no sheet {wanted}", wanted.span, suggest(literal(wanted), names, "its sheets are"))


def _text(cell: object, mark: str) -> str:
    if isinstance(cell, timedelta):
        cell = cell / timedelta(days=1)
    if not isinstance(cell, float):
        return str(getattr(cell, "value", cell))  # an error cell has its text, such as #DIV/0!, there
    text = repr(cell).removesuffix(".0")
    # A fourth decimal keeps the stored 1.234 from being taken for 1234 beside a typed "2,5".
    return (f"{text}0" if text[-4:-3] == "." else text).replace(".", mark)

"""A table whose columns are fetched only when something uses them."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

from dentspec.arrays import Ints
from dentspec.data.cells import Cells
from dentspec.data.labels import fold, tidy
from dentspec.data.origin import Origin
from dentspec.errors import DentspecError, Span, listing, suggest
from dentspec.expr import Name
from dentspec.limits import MAX_HELD_VALUES, MAX_ROWS

type Fetch = Callable[[], Cells]


class Table:
    def __init__(self, origin: Origin, columns: dict[str, Fetch]) -> None:
        self.origin = origin
        self.size = len(origin.numbers)
        self.columns: dict[str, Fetch] = {header: cache(fetch) for header, fetch in columns.items()}

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        headers: dict[str, list[str]] = {}
        for header in self.columns:
            headers.setdefault(fold(header), []).append(header)
        return headers

    def fitting(self, name: str) -> list[str]:
        """The header spelled so, or else those that differ only in letter case."""
        return [tidy(name)] if tidy(name) in self.columns else self._by_folded.get(fold(name), [])

    def header(self, name: Name, others: Sequence[str] = ()) -> str:
        """The one header that `name` means. `others` are further names to suggest."""
        match self.fitting(name.name):
            case [header]:
                return header
            case []:
                hint = suggest(name.name, [*self.columns, *others], "its columns are")
                raise DentspecError(f"{self.origin.name} has no column `{name}`", name.span, hint)
            case several:
                message = f"`{name}` fits several columns of {self.origin.name}: {listing(several)}"
                raise DentspecError(message, name.span, "spell it exactly as one of them")

    def cells(self, name: Name) -> Cells:
        return self.columns[self.header(name)]()

    def taken(self, rows: Ints) -> dict[str, Fetch]:
        """Every column at these rows; -1 gives a blank."""
        return {header: partial(_take, fetch, rows) for header, fetch in self.columns.items()}


def _take(fetch: Fetch, rows: Ints) -> Cells:
    return fetch().take(rows)


def check_size(rows: float, cause: str, span: Span | None = None) -> None:
    if rows > MAX_ROWS:
        raise DentspecError(f"{cause} {rows:,.0f} rows; the limit is {MAX_ROWS:,}", span)


def check_values(rows: int, columns: int, what: str, span: Span) -> None:
    if rows * columns > MAX_HELD_VALUES:
        message = f"{columns:,} {what} on {rows:,} rows are over the limit of {MAX_HELD_VALUES:,} values"
        raise DentspecError(message, span, f"use fewer {what}, or a table with fewer rows")

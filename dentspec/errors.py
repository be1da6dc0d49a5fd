"""Errors that a user can mend: where, why, and what to try."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path
from typing import Self

MAX_ERRORS = 20  # shown together; the search stops at the next
_EXCERPT_WIDTH = 100


@dataclass(frozen=True)
class Span:
    """A stretch of one line of a spec. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    width: int
    text: str  # the whole line

    def excerpt(self) -> str:
        """The line, cut around the span if it is long, with carets under the span."""
        skip = max(0, self.column - 1 - _EXCERPT_WIDTH // 2) if len(self.text) > _EXCERPT_WIDTH else 0
        shown = "".join(c if c.isprintable() else " " for c in self.text[skip : skip + _EXCERPT_WIDTH])
        indent = self.column - 1 - skip
        carets = "^" * max(1, min(self.width, len(shown) - indent))
        return f"{self.line:>5} | {shown}\n      | {' ' * indent}{carets}"


def _render(kind: str, message: str, span: Span | None, hint: str | None) -> str:
    place = f"{span.file}:{span.line}:{span.column}: " if span else ""
    parts = [f"{place}{kind}: {message}", span and span.excerpt(), hint and f"  hint: {hint}"]
    return "\n".join(part for part in parts if part)


class DentspecError(Exception):
    """A bad spec, table or request. The command line prints it and exits with status 2.

    Mistakes that are found together come as one exception: `errors` lists them, and the other fields are the first's.
    """

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message, span, hint)
        self.message, self.span, self.hint = message, span, hint
        self.batch: tuple[DentspecError, ...] = ()
        self.of_rows = False  # whether the message names lines of a table

    @property
    def errors(self) -> tuple["DentspecError", ...]:
        return self.batch or (self,)

    def __str__(self) -> str:
        parts = [_render("error", error.message, error.span, error.hint) for error in self.errors[:MAX_ERRORS]]
        if len(self.batch) > MAX_ERRORS:
            parts.append(f"Stopped after {MAX_ERRORS} errors. Mend these, and run it again to see the rest.")
        elif self.batch:
            parts.append(f"Found {len(self.batch)} errors.")
        return "\n\n".join(parts)


class Mistakes:
    """Gathers errors to report together. `with mistakes:` notes an error in its block, and goes on after the block."""

    def __init__(self) -> None:
        self._found: dict[object, DentspecError] = {}
        self.rows_in_doubt = False  # if so, errors about rows may only follow from an earlier one, and are dropped

    def __bool__(self) -> bool:
        return bool(self._found)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, DentspecError):
            self.add(error)
        return isinstance(error, DentspecError)

    def add(self, found: DentspecError) -> None:
        """Whatever depends on a mistake fails with the same error again, which counts once."""
        for error in found.errors:
            if not (error.of_rows and self.rows_in_doubt):
                self._found.setdefault(error.message if error.of_rows else (error.message, error.span), error)
        if len(self._found) > MAX_ERRORS:
            self.raise_any()

    @contextmanager
    def about_rows(self) -> Iterator[None]:
        """For a statement that settles which rows there are, or what they hold."""
        try:
            yield
        except DentspecError as error:
            self.add(error)
            self.rows_in_doubt = True

    def raise_any(self) -> None:
        if self:
            raise self.combined() from None

    def combined(self) -> DentspecError:
        """All that were noted, file by file and line by line."""
        files = list(dict.fromkeys(error.span.file for error in self._found.values() if error.span))

        def place(error: DentspecError) -> tuple[int, ...]:
            return (files.index(error.span.file), error.span.line, error.span.column) if error.span else ()

        first, *others = sorted(self._found.values(), key=place)
        if not others:
            return first
        whole = DentspecError(first.message, first.span, first.hint)
        whole.batch = (first, *others)
        return whole


class DentspecWarning(UserWarning):
    """The category of the Python warnings that carry cautions, and the news that a fit has not converged."""


def warn_user(message: str) -> None:
    """As a Python warning that points at the user's own line."""
    warnings.warn(message, DentspecWarning, skip_file_prefixes=(str(Path(__file__).parent),))


@dataclass(frozen=True)
class Caution:
    """A legal choice that may mislead. It is shown prominently and leaves the exit status alone."""

    message: str
    span: Span | None = None
    hint: str | None = None

    def __str__(self) -> str:
        return _render("warning", self.message, self.span, self.hint)


def suggest(word: str, known: Iterable[str], what: str = "") -> str | None:
    """A hint naming the nearest of `known`, or else listing them as `what`."""
    by_folded = {name.casefold(): name for name in known}
    if (close := get_close_matches(word.casefold(), by_folded, n=1)) and _alike_in_part(word.casefold(), close[0]):
        return f"did you mean `{by_folded[close[0]]}`?"
    return f"{what}: {listing(list(by_folded.values()), 12)}" if what and by_folded else None


def _alike_in_part(word: str, other: str) -> bool:
    """A shared `.csv` or `decayed.` does not make the rest alike."""
    ours, theirs = word.split("."), other.split(".")
    pairs = zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ()
    return all(a == b or len(a) < 3 or SequenceMatcher(None, a, b).ratio() >= 0.4 for a, b in pairs)


def listing(items: Sequence[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise DentspecError(f"`{name}` cannot be {value!r}", hint=f"choose from {', '.join(choices)}")

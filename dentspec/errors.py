"""Errors that a user can mend: where, why, and what to try."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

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
    """A bad spec, table or request. The command line prints it and exits with status 2."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message, span, hint)
        self.message, self.span, self.hint = message, span, hint

    def __str__(self) -> str:
        return _render("error", self.message, self.span, self.hint)


class DentspecWarning(UserWarning):
    """The category of the Python warnings that carry cautions, and the news that a fit has not converged."""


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
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"did you mean `{by_folded[close[0]]}`?"
    return f"{what}: {listing(list(by_folded.values()), 12)}" if what and by_folded else None


def listing(items: Sequence[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise DentspecError(f"`{name}` cannot be {value!r}", hint=f"choose from {', '.join(choices)}")

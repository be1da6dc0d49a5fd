"""Statements as lines: shared loops, comments, and wrapping."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from dentspec.emit.bugs import Statement, span
from dentspec.emit.dialects import Dialect
from dentspec.emit.spelling import spell, spell_statement

WIDTH = 100
INDENT = "  "
_CONTINUATION = "    "
# A line may end after these, the first for choice. R would take a line that ends elsewhere as a whole statement.
_BREAKS = {" + ": 0, " - ": 0, ", ": 1, " * ": 2, " / ": 2, " <- ": 0, " ~ ": 0, " < ": 0, " <= ": 0}
_BREAK_OR_BRACKET = re.compile("|".join(map(re.escape, (*_BREAKS, *"()[]"))))
_BRACKET_COSTS = {"(": 3, ")": -3, "[": 30, "]": -30}


def comment(text: str, indent: str = "") -> list[str]:
    """Any text as comment lines. Control, direction and other invisible characters are shown as escapes."""
    lines = []
    for line in text.splitlines():
        visible = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
        wrapped = textwrap.wrap(visible, WIDTH - len(indent) - 2, break_on_hyphens=False)
        lines += [f"{indent}# {part}" for part in wrapped] or [f"{indent}#"]
    return lines


def block(statements: Sequence[Statement], dialect: Dialect, depth: int = 0) -> Iterator[str]:
    """The lines of `statements`, which all lie within the same `depth` loops."""
    indent = INDENT * (depth + 1)
    for loop, run in groupby(statements, lambda statement: statement.plates[depth : depth + 1]):
        if loop:
            yield f"{indent}for ({loop[0].index} in {spell(span(loop[0]))}) {{"
            yield from block(list(run), dialect, depth + 1)
            yield f"{indent}}}"
            continue
        for statement in run:
            for note in statement.notes:
                yield from comment(note, indent)
            yield from _wrapped(spell_statement(statement, dialect), indent)


def _wrapped(text: str, indent: str) -> Iterator[str]:
    start, margin = 0, indent
    fitting: list[tuple[int, int]] = []
    for end, cost in (*_breaks(text), (len(text) + 1, 0)):
        while fitting and end - 1 - start > WIDTH - len(margin):
            late = [(place, price) for place, price in fitting if place - start >= WIDTH // 3] or fitting
            chosen, _ = min(reversed(late), key=lambda candidate: candidate[1])
            yield margin + text[start : chosen - 1]
            start, margin = chosen, indent + _CONTINUATION
            fitting = [candidate for candidate in fitting if candidate[0] > chosen]
        fitting.append((end, cost))
    yield margin + text[start:]


def _breaks(text: str) -> Iterator[tuple[int, int]]:
    """Where a new line could start, and how badly that would read."""
    nesting = 0
    for found in _BREAK_OR_BRACKET.finditer(text):
        nesting += _BRACKET_COSTS.get(found[0], 0)
        if found[0] in _BREAKS:
            yield found.end(), nesting + _BREAKS[found[0]]

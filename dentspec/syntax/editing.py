"""Changing parts of a spec's text, and leaving its comments and layout as they are."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from dentspec.errors import DentspecError, Mistakes, Span
from dentspec.expr import Call, Syntax
from dentspec.syntax import spec
from dentspec.syntax.flatten import flatten
from dentspec.syntax.load import parse_expression
from dentspec.syntax.parser import statement_trees
from dentspec.syntax.source import Source
from dentspec.syntax.statements import parse_statements

_BEFORE_COMMENT = re.compile(r"""\A(?:"[^"]*"|'[^']*'|`[^`]*`|[^#])*""")
_PLUS_AFTER, _PLUS_BEFORE = re.compile(r"\s*\+\s*"), re.compile(r"\s*\+[^\S\n]*\Z")


class Editor:
    """Edits refer to the text as it was given, and must not overlap."""

    def __init__(self, text: str, name: str, folder: Path) -> None:
        source, mistakes = Source(text, name), Mistakes()
        self._text, self._parsed = source.text, parse_statements(source, folder, mistakes)
        mistakes.raise_any()
        self.statements = self._parsed.statements
        self._edits: list[tuple[int, int, str]] = []
        self._extents: dict[Span, tuple[int, int]] = {}
        # Innermost first: a span ends with its line, so a sum over several lines may share it with its first term.
        for node in (node for tree in statement_trees(source, mistakes) for node in tree.iter_subtrees()):
            extent = node.meta.start_pos, node.meta.end_pos
            self._extents.setdefault(source.span(*extent), extent)

    def wording(self, part: Syntax) -> str:
        return self._text[slice(*self._extent(part))]

    def replace(self, part: Syntax, text: str) -> None:
        self._edits.append((*self._extent(part), text))

    def remove(self, statement: spec.Statement) -> None:
        """With the comment at the end of its line."""
        start, end = self._extent(statement)
        self._edits.append((start - statement.span.column + 1, self._text.index("\n", end) + 1, ""))

    def add_after(self, statement: spec.Statement, lines: Sequence[str]) -> None:
        place = self._text.index("\n", self._extent(statement)[1]) + 1
        self._edits.append((place, place, "".join(f"{line}\n" for line in lines)))

    def unwrap(self, call: Call, terms: Sequence[tuple[Span, str]]) -> None:
        """Put the sum of `terms` in place of `call`, each on the line where it was written."""
        start, end = self._extent(call)
        if not terms:
            if after := _PLUS_AFTER.match(self._text, end):
                self._edits.append((start, after.end(), ""))
            else:
                before = _PLUS_BEFORE.search(self._text, 0, start)
                self._edits.append((before.start(), end, "") if before else (start, end, "1"))
            return
        lines: list[str] = []
        comment, plus = "", ""
        for number, line in enumerate(self._text[start:end].split("\n"), call.span.line):
            if here := " + ".join(text for span, text in terms if span.line == number):
                indent = line[: len(line) - len(line.lstrip())] if lines else ""
                comment = _BEFORE_COMMENT.sub("", line)
                lines.append(f"{indent}{plus}{here}  {comment}".rstrip())
                plus = "+ "
        # What follows the call must not become part of a comment.
        self._edits.append((start, end, "\n".join(lines) + ("\n   " if comment else "")))

    def move_paths(self, folder: Path) -> None:
        """Make every path relative to `folder`."""
        for statement in self.statements:
            if isinstance(statement, spec.Data | spec.Join | spec.Neighbors | spec.Relation):
                self.replace(statement, flatten([statement], self._parsed.wording, folder).removesuffix("\n"))

    def text(self) -> str:
        parts, done = [], 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += [self._text[done:start], text]
            done = end
        return re.sub(r"\n{3,}", "\n\n", "".join(parts) + self._text[done:]).rstrip("\n") + "\n"

    def _extent(self, part: Syntax) -> tuple[int, int]:
        return self._extents[part.span]


def parameter_text(variable: str, label: str, member: str) -> str:
    """`variable[label].member`, with backticks only where it would not read back without them."""
    for owner, rest in product((variable, f"`{variable}`"), (member, f"`{member}`")):
        with suppress(DentspecError):
            if str(parse_expression(text := f"{owner}{label}.{rest}")) == f"{variable}{label}.{member}":
                return text
    raise DentspecError(f"`{variable}{label}.{member}` cannot be written in a spec", hint="rename the term with `as`")

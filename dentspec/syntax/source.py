"""The text of one spec file, and places in it."""

import codecs
import re
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from lark import Token

from dentspec.errors import DentspecError, Span
from dentspec.limits import MAX_SPEC_CHARACTERS

_MOST_BYTES = 4 * (MAX_SPEC_CHARACTERS + 1)
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_LINE_END = re.compile(r"\r\n?|[\v\x85\u2028\u2029]")
_PLAIN_TEXT_HINT = "a spec is a plain text file; save it with the encoding UTF-8"


class Source:
    def __init__(self, text: str, name: str) -> None:
        check_size(len(text), name)
        self.name = name
        self.text = _LINE_END.sub("\n", text.removeprefix("\ufeff")) + "\n"
        self._lines = self.text.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self._lines), initial=0))
        if found := _NOT_TEXT.search(self.text):
            raise DentspecError("this is not plain text", self.span(*found.span()), _PLAIN_TEXT_HINT)

    def span(self, start: int, end: int) -> Span:
        """The place of `text[start:end]`, cut to its first line."""
        number = bisect_right(self._starts, start)
        line, offset = self._lines[number - 1], start - self._starts[number - 1]
        return Span(self.name, number, offset + 1, min(end - start, len(line) - offset), line)

    def place(self, token: Token) -> Span:
        start = token.start_pos or 0
        return self.span(start, start + len(token))


def check_size(characters: int, name: str, span: Span | None = None) -> None:
    if characters > MAX_SPEC_CHARACTERS:
        message = f"`{name}` is too long: a spec holds at most {MAX_SPEC_CHARACTERS:,} characters, includes and all"
        raise DentspecError(message, span, 'if this is the table, name it in a spec with `data "file.csv"`')


def read_text(path: Path, name: str, span: Span | None = None) -> str:
    """The text of a file in any Unicode encoding that Notepad offers. `span` is the line that asked for it."""
    try:
        with path.open("rb") as file:
            raw = file.read(_MOST_BYTES)
    except OSError as error:
        raise DentspecError(f"cannot read `{name}`: {(error.strerror or str(error)).lower()}", span) from None
    if len(raw) == _MOST_BYTES:
        check_size(len(raw), name, span)
    encoding = "utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError:
        source = Source(raw.decode(encoding, errors="replace"), name)
        start = source.text.index("\ufffd")
        raise DentspecError("this character is not UTF-8", source.span(start, start + 1), _PLAIN_TEXT_HINT) from None

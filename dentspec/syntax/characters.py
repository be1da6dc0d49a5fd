"""Errors for characters that begin no word of the language."""

import unicodedata

from dentspec.errors import DentspecError
from dentspec.syntax.source import Source

_QUOTES = "\"'\u201c\u201d\u201e\u2018\u2019"
_UNCLOSED = dict.fromkeys(_QUOTES, ("quote", "end the text with the same quote, on the same line")) | {
    "`": ("backtick", "end the name with another backtick, on the same line"),
    "[": ("`[`", 'end the label with `]` on the same line; quote one that holds brackets, as in `y.age["[6,9)"]`'),
}
# What people bring from R, Python and Word. A longer spelling comes before the one that it starts with.
_HABITS = {
    "&&": "write `and`",
    "&": "write `and`",
    "!": "write `not`, or `!=` for `is not equal to`",
    "%in%": "write `in`, as in `tooth in (16, 26)`",
    "$": "a column goes by its own name, without the table's",
    ";": "put each statement on a line of its own",
    "\\": "a path goes in quotes; to continue a line, keep a bracket open",
    "{": "use round brackets; a pattern for `stack` goes in quotes",
    "]": "remove it, or add the `[` that is missing",
    "\u2264": "write `<=`",
    "\u2265": "write `>=`",
    "\u2260": "write `!=`",
    "\u00d7": "write `*`",
    "\u00f7": "write `/`",
    "\u223c": "write `~`",
    "\u02dc": "write `~`",
}


def bad_character(source: Source, position: int) -> DentspecError:
    character = source.text[position]
    span = source.span(position, position + 1)
    if character in _UNCLOSED:
        what, hint = _UNCLOSED[character]
        return DentspecError(f"this {what} is never closed", span, hint)
    for habit, hint in _HABITS.items():
        if source.text.startswith(habit, position):
            return DentspecError(f"`{habit}` has no meaning here", source.span(position, position + len(habit)), hint)
    if not character.isprintable():
        name = unicodedata.name(character, f"U+{ord(character):04X}").lower()
        return DentspecError(f"there is an invisible character here ({name})", span, "delete it, or retype the line")
    hint = "a name that holds it goes in backticks, and a text in quotes"
    return DentspecError(f"`{character}` has no meaning here", span, hint)

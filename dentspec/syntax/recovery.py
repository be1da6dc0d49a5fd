"""Where to go on reading after a statement that cannot be parsed, so that its remains are not blamed as well."""

import re

from dentspec.syntax.source import Source
from dentspec.syntax.tokens import STATEMENTS

_NOT_CODE = re.compile(r"""#.*|"[^"]*"|'[^']*'|`[^`]*`""")
_SURE_START = re.compile(rf"""(?:{"|".join(STATEMENTS)})\s+[\w*]|\w[^~]*~""")
_OPERATORS = tuple("+-*/^:,=<>|~")


def next_statement(source: Source, position: int, line_at_fault: int) -> int:
    """The position of the first statement after the one that starts at `position`."""
    depth, unfinished = 0, False
    for number, line in enumerate(source.text[position:].split("\n"), source.span(position, position).line):
        code = _NOT_CODE.sub(lambda found: "" if found[0][0] == "#" else "x", line).strip()
        continues = depth > 0 or unfinished or code.startswith((*_OPERATORS, ")"))
        if code and number > line_at_fault and (_SURE_START.match(code) or not continues):
            break
        depth += code.count("(") - code.count(")")
        unfinished = code.endswith(_OPERATORS) if code else unfinished
        position += len(line) + 1
    return position

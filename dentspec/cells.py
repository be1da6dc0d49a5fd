"""Text that is safe in a cell of a spreadsheet."""

import re

_FORMULA_STARTS = ("=", "+", "-", "@")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")


def as_cell(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would otherwise run it as a formula."""
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula and not _NEGATIVE_NUMBER.fullmatch(text) else text

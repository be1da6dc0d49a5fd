"""Text that is safe in a cell of a spreadsheet."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_cell(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would otherwise run it as a formula. Not for numbers."""
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula else text

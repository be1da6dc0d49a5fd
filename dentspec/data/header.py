"""Finding the header under any title rows, and checking its names."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from dentspec.data.labels import is_number, tidy
from dentspec.errors import DentspecError, Mistakes, listing

HEAD_ROWS = 60  # how many rows are looked at to find the header


def find_header(rows: Sequence[Sequence[str]], name: str) -> int:
    """The place of the header: the row with most words, up to the first that is as full as the data."""
    cells = [[text for cell in row if (text := tidy(cell))] for row in rows]
    counts = [len(row) for row in cells if row]
    if not counts:
        raise DentspecError(f"{name} is empty")
    usual = max(median_low(counts[len(counts) // 2 :]), min(2, max(counts)))
    # R and pandas leave the column of row names without a name.
    unnamed = [len(row) > 1 and not tidy(rows[k][0]) and len(row) + 1 == usual for k, row in enumerate(cells)]
    full = next(k for k, row in enumerate(cells) if len(row) >= usual or unnamed[k])
    return max(range(full + 1), key=lambda k: (sum(not is_number(text) for text in cells[k]), k))


def named_columns(headers: Sequence[object], place: str) -> dict[str, int]:
    """The position of each column that has a name."""
    names = [tidy(str(header)) for header in headers]
    mistakes = Mistakes()
    for name, times in Counter(filter(None, names)).items():
        if times > 1:
            columns = listing([k for k, other in enumerate(names, 1) if other == name])
            columns = columns.replace(", ", " and ") if times == 2 else columns
            message = f"the header `{name}` is repeated, in columns {columns} ({place})"
            mistakes.add(DentspecError(message, hint="give each column its own name"))
    mistakes.raise_any()
    return {name: k for k, name in enumerate(names) if name}

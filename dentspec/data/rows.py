"""`keep` and `count`: which rows the model sees, and how often."""

import numpy as np

from dentspec.arrays import Ints
from dentspec.data.calculator import Calculator
from dentspec.data.labels import fold, tidy
from dentspec.data.scope import Scope
from dentspec.data.table import Table, check_size
from dentspec.data.values import raise_faults
from dentspec.errors import DentspecError, Mistakes, counted
from dentspec.expr import Expr
from dentspec.syntax.spec import Keep

_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
_UNDER_TOTALS = ("sd", "se", "stdev", "std dev", "median", "min", "max", "n", "count")  # alone, these may be labels
_LAST_ROWS = 8


def kept_rows(scope: Scope, keeps: list[Keep], notes: list[str]) -> Ints:
    conditions, mistakes = [], Mistakes()
    for keep in keeps:
        with mistakes:
            conditions.append(Calculator(scope).condition(keep.condition))
    mistakes.raise_any()
    # A fault is harmless on a row that another `keep` drops, whichever is written first.
    excused = np.zeros(scope.table.size, dtype=bool)
    for truth, value in conditions:
        excused |= (truth != 1) & ~np.any([*value.faults.values()], axis=0)
    for _, value in conditions:
        with mistakes:
            raise_faults(value.faults, np.flatnonzero(~excused))
    mistakes.raise_any()
    kept = np.ones(scope.table.size, dtype=bool)
    for keep, (truth, _) in zip(keeps, conditions, strict=True):
        dropped, blank = int((kept & (truth != 1)).sum()), int((kept & np.isnan(truth)).sum())
        because = f", {blank:,} of them because the condition was blank" if blank else ""
        notes.append(f"keep {keep.condition}: dropped {counted(dropped, 'row')}{because}")
        kept &= truth == 1
        if not kept.any():
            raise DentspecError(f"no row of {scope.table.origin.name} is left after this `keep`", keep.span)
    return np.flatnonzero(kept)


def refuse_totals(table: Table, last_kept: int) -> None:
    """A spreadsheet's row of totals would pass for one more child. `last_kept` is a line of the file."""
    if not table.columns or last_kept not in table.origin.numbers[-_LAST_ROWS:]:
        return
    header, fetch = next(iter(table.columns.items()))
    try:
        cells = fetch()
    except DentspecError:  # of a type that cannot be read, which matters only if the column is used
        return
    summaries: dict[int, str] = {}
    for row in range(table.size - 1, max(table.size - 1 - _LAST_ROWS, -1), -1):
        word = tidy(cells.texts[cells.rows[row]].as_py() or "")
        if (
            _stem(word) not in (*_TOTALS, *_UNDER_TOTALS)
            or (cells.spellings.codes == cells.spellings.codes[row]).sum() > 1
        ):
            break
        summaries[row] = word
    kept = [row for row in summaries if table.origin.numbers[row] <= last_kept]
    if kept and any(_stem(word) in _TOTALS for word in summaries.values()):
        word = summaries[kept[0]]
        hint = f'remove it, or add `keep {header} != "{word}"`'
        raise table.origin.error(f'the last row, "{word}", looks like a summary of the others', kept[:1], hint=hint)


def _stem(word: str) -> str:
    return fold(word).partition("(")[0].rstrip(": ")


def repeated_rows(scope: Scope, count: Expr, kept: Ints, notes: list[str]) -> Ints:
    value = Calculator(scope).value(count)
    raise_faults(value.faults, kept)
    times = value.numbers(count)[kept]
    if (bad := ~np.isfinite(times) | (times < 0) | (times != np.floor(times))).any():
        hint = "`count` says how many identical rows a row stands for; it is no survey weight"
        raise scope.table.origin.error(
            f"the count `{count}` must be a whole number, 0 or more", kept[bad], count.span, hint
        )
    check_size(times.sum(), "`count` would make", count.span)
    if not times.any():
        raise DentspecError(f"the count `{count}` is 0 on every row", count.span)
    notes.append(f"repeated by `{count}` into {counted(int(times.sum()), 'row')}")
    return np.repeat(kept, times.astype(np.int64))

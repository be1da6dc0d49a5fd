"""A column in the course of a calculation, with the faults that count only if their rows are kept."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from dentspec.arrays import Bools, Floats, Ints
from dentspec.data.cells import Cells
from dentspec.data.columns import Column, Factor
from dentspec.data.labels import is_number, per_row, quoted
from dentspec.errors import DentspecError, Mistakes, listing
from dentspec.expr import Expr

# From the error to raise, given the rows that matter, to the rows at fault.
type Faults = dict[Callable[[Ints], DentspecError], Bools]


@dataclass(frozen=True, eq=False)
class Value:
    column: Column
    faults: Faults = field(default_factory=dict)
    dated: bool = False  # the numbers are days since 1970
    cells: Cells | None = None  # as recorded, if nothing has been calculated from them
    codes: Floats | None = None  # the numbers behind a factor's labels

    def numbers(self, expr: Expr) -> Floats:
        """The value for arithmetic; `expr` is what the spec calls it."""
        if self.dated:
            hint = f"count from another date, as in `years(start, {expr})`, or make it categories with `factor {expr}`"
            raise DentspecError(f"`{expr}` is a date, not a number", expr.span, hint)
        if not isinstance(self.column, Factor):
            return self.column.values
        if self.codes is not None:
            return self.codes
        labels = self.column.labels
        if not all(map(is_number, labels)):
            message = f"`{expr}` holds text ({listing(quoted(labels[:4]), 4)}), not numbers"
            raise DentspecError(
                message, expr.span, f"compare it with a label, as in `{expr} == {quoted(labels[:1])[0]}`"
            )
        return per_row(self.column, map(float, labels))


def merged(*groups: Faults) -> Faults:
    faults: Faults = {}
    for group in groups:
        for error, rows in group.items():
            faults[error] = faults[error] | rows if error in faults else rows
    return faults


def within(faults: Faults, where: Bools) -> Faults:
    return {error: rows & where for error, rows in faults.items()}


def fault(rows: Bools, error: Callable[[Ints], DentspecError]) -> Faults:
    return {error: rows} if rows.any() else {}


def raise_faults(faults: Faults, kept: Ints) -> None:
    mistakes = Mistakes()
    for error, rows in faults.items():
        if rows[kept].any():
            mistakes.add(error(np.unique(kept[rows[kept]])))
    mistakes.raise_any()

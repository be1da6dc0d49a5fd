"""The prepared table, as the binder sees it."""

import numpy as np

from dentspec.arrays import Array, Ints, group
from dentspec.data.archive import MAIN, Archive, Stored
from dentspec.data.calculator import Calculator
from dentspec.data.columns import Column, Factor, Level, Numeric
from dentspec.data.labels import from_numbers, subset
from dentspec.data.nesting import Nesting
from dentspec.data.scope import Scope
from dentspec.data.values import raise_faults
from dentspec.errors import DentspecError, Span
from dentspec.expr import Expr, Name
from dentspec.limits import MAX_MAGNITUDE


class Dataset:
    """The kept rows. Columns are typed when first asked for, so one that is never used can do no harm."""

    def __init__(self, scope: Scope, kept: Ints, nesting: Nesting, notes: list[str]) -> None:
        self.fitted: Dataset = self  # whose rows decide how covariates are encoded; another, for new rows
        self.source: Archive | None = None  # if the tables come from one
        self.sides: dict[str, Dataset] = {}  # validation and edge tables, by what they are for
        self.scope, self._kept, self._nesting = scope, kept, nesting
        self._origin = scope.table.origin.take(kept)
        self._columns: dict[str, Column] = {}
        self._categories: dict[str, Factor] = {}
        self._factors: dict[str, tuple[Name, Factor]] = {}
        self._levels: dict[str, Level] = {}
        self._row_level: Level | None = None
        self.name: str = self._origin.name
        self.size: int = len(kept)
        self.notes: list[str] = notes
        self.definitions: dict[str, Expr] = scope.definitions
        self.declared_levels: list[Name] = nesting.declared
        self.tooth_column: str | None = scope.teeth.column.name if scope.teeth else None

    def names(self) -> list[str]:
        return [name for name in dict.fromkeys([*self.scope.table.columns, *self.scope.lets]) if self.has(name)]

    def archive(self) -> Archive:
        """What has been used so far, of this table and of its side tables."""
        tables = {MAIN: self} | self.sides
        return Archive({purpose: table._stored() for purpose, table in tables.items()})

    def _stored(self) -> Stored:
        return Stored.of(self.scope.table.origin, self.scope.used(), np.unique(self._kept))

    def has(self, name: str) -> bool:
        return self.scope.has(name)

    def column(self, name: Name) -> Column:
        if name.name not in self._columns:
            self._columns[name.name] = self._noted(name, self._evaluate(name))
        return self._columns[name.name]

    def evaluate(self, expr: Expr) -> Column:
        """An expression of the `let` language. Only a bare name may hold Inf, as the end of an interval does."""
        if isinstance(expr, Name):
            return self.column(expr)
        column = self._evaluate(expr)
        if isinstance(column, Numeric) and (infinite := np.isinf(column.values)).any():
            raise self.error(f"`{expr}` has no finite value", infinite, expr.span)
        return column

    def _evaluate(self, expr: Expr) -> Column:
        value = Calculator(self.scope).value(expr)
        raise_faults(value.faults, self._kept)
        if isinstance(value.column, Factor):
            return subset(value.column, self._kept)
        numbers = value.numbers(expr)[self._kept]
        if (vast := np.isfinite(numbers) & (abs(numbers) > MAX_MAGNITUDE)).any():
            message = f"`{expr}` is {numbers[vast][0]:g}, too large to compute with; the limit is {MAX_MAGNITUDE:g}"
            raise self.error(message, vast, expr.span, "if that means not recorded, list it in a `missing` line")
        if 0 < np.nanmax(abs(numbers), initial=0) < 1 / MAX_MAGNITUDE:
            message = f"`{expr}` is below {1 / MAX_MAGNITUDE:g} in every row, too small to compute with"
            raise DentspecError(message, expr.span, "record it in larger numbers")
        return Numeric(numbers)

    def categories(self, expr: Expr) -> Factor:
        """Any column or expression as categories. Identifiers keep their own spelling."""
        key = _cache_key(expr)
        if key not in self._categories:
            factor, faults = self.scope.categories(expr)
            raise_faults(faults, self._kept)
            self._categories[key] = self._noted(expr, subset(factor, self._kept))
        return self._categories[key]

    def _noted[C: Column](self, expr: Expr, column: C) -> C:
        if isinstance(expr, Name) and isinstance(column, Factor):
            self._factors.setdefault(expr.name, (expr, column))
        return column

    def factors_used(self) -> dict[Name, Factor]:
        """The columns that have served as categories or identifiers so far."""
        return dict(self._factors.values())

    def level(self, expr: Expr) -> Level:
        """The units of a name nested as `levels` says, of `factor(x)`, of `a:b`, or of a tuple of those."""
        key = _cache_key(expr)
        if key not in self._levels:
            keys = {name: self._identifier(column) for name, column in self._nesting.identifying(expr).items()}
            codes, first = group((factor.codes for factor in keys.values()), self.size)
            per_unit = {name: Factor(factor.codes[first], factor.labels) for name, factor in keys.items()}
            self._levels[key] = Level(str(expr), codes, first, per_unit)
        return self._levels[key]

    def row_level(self) -> Level:
        """One unit per row, in the order of the rows."""
        if self._row_level is None:
            keys = {name.name: self._identifier(name) for name in self.declared_levels}
            lines = self._origin.numbers
            keys[_unused(self._origin.noun, keys)] = from_numbers(lines.astype(np.float64))
            rows = np.arange(self.size, dtype=np.int64)
            if len(group((key.codes for key in keys.values()), self.size)[1]) < self.size:
                # `stack` and `count` make several rows of one line.
                keys[_unused("part", keys)] = from_numbers(rows - np.searchsorted(lines, lines) + 1.0)
            self._row_level = Level("row", rows, rows, keys)
        return self._row_level

    def _identifier(self, expr: Expr) -> Factor:
        factor = self.categories(expr)
        if factor.blank.any():
            hint = f"fill it in, or leave those rows out with `keep present({expr})`"
            raise self.error(f"the identifier `{expr}` is blank", factor.blank, expr.span, hint)
        return factor

    def fdi(self, expr: Expr) -> Ints:
        """Each row's FDI number."""
        fdi, faults = self.scope.fdi(expr)
        raise_faults(faults, self._kept)
        self._identifier(expr)
        return fdi[self._kept]

    def lines(self, rows: Array | list[int]) -> str:
        """Where these rows, given as positions or a mask, are in the user's file."""
        return self._origin.lines(rows)

    def error(
        self, message: str, rows: Array | list[int], span: Span | None = None, hint: str | None = None
    ) -> DentspecError:
        return self._origin.error(message, rows, span, hint)


def _cache_key(expr: Expr) -> str:
    # A column may be called `a:b`.
    return f"{type(expr).__name__} {expr}"


def _unused(name: str, taken: dict[str, Factor]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name

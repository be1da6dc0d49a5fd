"""The rows of a ranged factor, sorted into their ranges, and the data arrays that this order needs."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from dentspec.arrays import Array, Ints, constant_within, group
from dentspec.emit.bugs import Range
from dentspec.emit.tables import Tables
from dentspec.graph.expr import Expr, Plate, Position, Ref
from dentspec.graph.rewrite import rewrite
from dentspec.lower.arithmetic import Reader
from dentspec.lower.ranges import RangedFactor

# A product of this many numbers up to 2 stays below the largest double, and their vectors stay in the cache.
LONGEST_RANGE = 1000
_ROWS_PER_PATTERN = 12  # the fewest for which a scalar node per pattern is cheaper than a vector


class Kind(IntEnum):
    """What an expression is within one range."""

    SCALAR = 0
    COLUMN = 1  # of data alone, which JAGS computes once
    VECTOR = 2


class Rows:
    def __init__(self, node: RangedFactor, tables: Tables) -> None:
        (self.plate,), self._tables, self._stem = node.plates, tables, node.target.name
        self._read = Reader(tables.given, node.plates)
        codes, _ = group((self._read.whole(index) // width for index, width in node.split), self.plate.size)
        self._order = np.argsort(codes, kind="stable")
        sizes = np.bincount(codes)
        place = np.arange(self.plate.size) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        pieces = place * np.repeat(-(-sizes // LONGEST_RANGE), sizes) // np.repeat(sizes, sizes)
        self._ranges, self._first = group([codes[self._order], pieces], self.plate.size)
        self.loop = self.new_plate("j", len(self._first), f"{self._stem}.ranges")
        last = np.append(self._first[1:], self.plate.size) - 1
        self.span = Range(tables.add("first", self._first).at(self.loop), tables.add("last", last).at(self.loop))
        self._steady: dict[Expr, bool] = {}

    def new_plate(self, index: str, size: int, what: str) -> Plate:
        return Plate(index, size, stop_name=self._tables.add(f"n_{what}", np.array(float(size))).name)

    def values(self, data: Expr) -> Array:
        return self._read.whole(data)[self._order]

    def per_range(self, data: Expr) -> Array:
        return np.bincount(self._ranges, self.values(data))

    def columns(self, expression: Expr) -> Iterator[Expr]:
        """The elements of the data through which it depends on the row."""
        if expression == self.plate or (isinstance(expression, Ref) and self._is_data(expression)):
            if self.plate in expression.walk():
                yield expression
        else:
            for child in expression.children():
                yield from self.columns(child)

    def kind(self, expression: Expr) -> Kind:
        if all(map(self._is_steady, self.columns(expression))):
            return Kind.SCALAR
        return Kind.COLUMN if self._is_data(expression) else Kind.VECTOR

    def patterns(self, columns: frozenset[Expr]) -> tuple[Ints, Ints] | None:
        """Each row's pattern and each pattern's first row, if the patterns are few."""
        codes, first = group(map(self.values, sorted(columns, key=repr)), self.plate.size)
        return (codes, first) if len(first) * _ROWS_PER_PATTERN <= self.plate.size else None

    def of_range(self, expression: Expr) -> Expr:
        """A scalar, as the loop over ranges sees it."""
        return self.of_examples(expression, self._first, self.loop, "of_range")

    def of_examples(self, expression: Expr, rows: Ints, loop: Plate, suffix: str) -> Expr:
        """`expression` in a loop over some of the sorted rows."""

        def moved(column: Expr) -> Expr:
            values = self.values(column)[rows]
            if values.dtype.kind == "i" and (values == values[0]).all():
                return Position(int(values[0]))
            if values.dtype.kind == "i" and np.array_equal(values, np.arange(len(rows))):
                return loop
            return self._tables.add(f"{_name(column)}.{suffix}", values).at(loop)

        marks = {column: moved(column) for column in self.columns(expression)}
        return _replaced(expression, marks)

    def vector(self, column: Expr) -> Ref:
        """The current range of one of `columns`."""
        values = self.values(column)
        if isinstance(column, Ref) and np.array_equal(values, self._tables.given[column.name]):
            return column.at(self.span)
        return self._tables.add(f"{_name(column)}.sorted", values).at(self.span)

    def _is_data(self, expression: Expr) -> bool:
        return not any(isinstance(part, Ref) and self._tables.is_node(part.name) for part in expression.walk())

    def _is_steady(self, column: Expr) -> bool:
        if column not in self._steady:
            self._steady[column] = constant_within(self.values(column), self._ranges)
        return self._steady[column]


def _name(column: Expr) -> str:
    return column.name if isinstance(column, Ref) else "row"


def _replaced(expression: Expr, changes: dict[Expr, Expr]) -> Expr:
    # `rewrite` works from the inside out, so a column is found by what it has become once its own indices changed.
    found: dict[Expr, Expr] = {}
    for old in sorted(changes, key=lambda column: len(list(column.walk()))):
        found[rewrite(old, lambda part: found.get(part, part))] = changes[old]
    return rewrite(expression, lambda part: found.get(part, part))

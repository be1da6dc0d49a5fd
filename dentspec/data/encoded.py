"""Other rows than a model was fitted to, read as the fitted ones were: with their types, labels and centring."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from dentspec.arrays import Array, Ints
from dentspec.data.cells import Cells
from dentspec.data.columns import Column, Factor, Level, Numeric
from dentspec.data.dataset import Dataset
from dentspec.data.infer import TRUTHS, identifiers, infer
from dentspec.data.labels import fold, from_numbers, per_row, quoted
from dentspec.data.nesting import Nesting
from dentspec.data.numbers import read_numbers
from dentspec.data.origin import Origin
from dentspec.data.scope import Scope
from dentspec.data.table import Table
from dentspec.data.values import Value
from dentspec.errors import DentspecError, listing
from dentspec.expr import Expr, Name
from dentspec.syntax.spec import Levels, Spec

SEPARATE = ""  # the one key of a level that only stands in for a real one


class NewScope(Scope):
    """A few rows say little about a column's type, and may spell its labels otherwise."""

    def __init__(self, table: Table, spec: Spec, fitted: Dataset, finished: str | None = None) -> None:
        """The column `finished` is as the model sees it, after any `let` and `factor` line."""
        super().__init__(table, spec, [], partial=True, fitted=fitted.scope)
        self._finished = finished
        for name in [name for name in self.definitions if name not in self.lets and self.has(name)]:
            del self.definitions[name]  # the rows give its value, and lack what it is calculated from

    def recorded(self, name: Name) -> Value:
        if name.name == self._finished or (name.name not in self.lets and name.name in self.fitted.lets):
            known = self.fitted.value(name) if self.fitted.has(name.name) else None
        else:
            known = self.fitted.recorded(name) if self.fitted.table.fitting(name.name) else None
        if known is None:
            return super().recorded(name)
        cells = self.cells(name)
        if isinstance(known.column, Factor):
            factor = _relabelled(identifiers(cells, name), known.column.labels, name, cells.origin)
            codes = None if known.codes is None else _by_label(known.column, known.codes)[factor.codes]
            return Value(factor, cells=cells, codes=codes)
        if known.faults:  # words among numbers, of which a few rows may have either kind alone
            return infer(cells, name)
        return _like_numbers(known, known.column, cells, name)


def _like_numbers(known: Value, column: Numeric, cells: Cells, name: Name) -> Value:
    binary = bool(np.isin(column.values[~column.blank], (0, 1)).all())
    # Bare codes mean what they did in the fitted file; but a measurement is no less one for having labels.
    labels = cells.style.value_labels or (known.cells.style.value_labels if known.cells else {})
    cells = replace(cells, style=replace(cells.style, value_labels=labels if binary else {}))
    if binary and known.cells and (known.codes is not None or _has_words(known.cells)):
        return _yes_or_no(known, column, cells, name)
    value = infer(cells, name)
    is_text = isinstance(value.column, Factor) or (not (binary or value.dated or value.faults) and _has_words(cells))
    if not value.column.blank.all() and (is_text or value.dated != known.dated):
        message = f"`{name}` held {'dates' if known.dated else 'numbers'} when the model was fitted, and here does not"
        raise cells.origin.error(message, ~value.column.blank, name.span)
    return value


def _has_words(cells: Cells) -> bool:
    return bool(read_numbers(cells).words.any())


def _yes_or_no(known: Value, column: Numeric, cells: Cells, name: Name) -> Value:
    """Where no and yes had codes, such as 1 and 2, a 1 cannot also stand for yes."""
    factor, meanings = identifiers(cells, name), TRUTHS | ({"0": 0.0, "1": 1.0} if known.codes is None else {})
    values = per_row(factor, (meanings.get(fold(label), np.nan) for label in factor.labels))
    if (other := np.isnan(values) & ~factor.blank).any():
        found = listing(quoted(factor.labels[k] for k in np.unique(factor.codes[other]).tolist()))
        message = f"`{name}` held yes and no when the model was fitted, and here holds {found}"
        raise cells.origin.error(message, other, name.span, "write yes or no")
    codes = None if known.codes is None else _by_label(_truths(column.values), known.codes)[_truths(values).codes]
    return Value(Numeric(values), cells=cells, codes=codes)


def _truths(values: Array) -> Factor:
    return Factor(np.nan_to_num(values, nan=-1).astype(np.int64), ("no", "yes"))


class Encoded(Dataset):
    """`blank` are expressions to take as unrecorded. Without `with_units`, each row is a unit of every level."""

    def __init__(
        self, scope: NewScope, rows: Ints, spec: Spec, fitted: Dataset, blank: Collection[str], with_units: bool
    ) -> None:
        nested = Nesting([line.names for line in spec.all(Levels)], fitted.scope.key)
        super().__init__(scope, rows, nested, [])
        self.fitted, self.source, self.tooth_column = fitted, fitted.source, fitted.tooth_column
        self._blank, self._with_units = blank, with_units
        self.served: list[Array] = []  # rows that agree in all of these look the same to the model
        each = np.arange(self.size)
        self._separate = Level("row", each, each, {SEPARATE: from_numbers(each * 1.0)})

    def names(self) -> list[str]:
        return [name for name in super().names() if name not in self._blank]

    def has(self, name: str) -> bool:
        return super().has(name) or self.fitted.has(name)

    def _evaluate(self, expr: Expr) -> Column:
        known = self.fitted.evaluate(expr) if all(self.fitted.has(name.name) for name in expr.names()) else None
        if isinstance(known, Factor):
            return self._like(known, expr, typed=True)
        column = (
            Numeric(np.full(self.size, np.nan)) if str(expr) in self._blank else super()._evaluate(self._given(expr))
        )
        self.served.append(column.codes if isinstance(column, Factor) else np.nan_to_num(column.values, nan=np.inf))
        return column

    def categories(self, expr: Expr) -> Factor:
        return self._like(self.fitted.categories(expr), expr, typed=False)

    def _like(self, known: Factor, expr: Expr, typed: bool) -> Factor:
        if str(expr) in self._blank:
            return Factor(np.full(self.size, -1), known.labels)
        given = self._given(expr)
        own = super()._evaluate(given) if typed else super().categories(given)
        assert isinstance(own, Factor)
        factor = _relabelled(own, known.labels, expr, self._origin)
        self.served.append(factor.codes)
        return factor

    def _identifier(self, expr: Expr) -> Factor:
        factor = super().categories(self._given(expr))
        if factor.blank.any():
            raise self.error(f"the identifier `{expr}` is blank", factor.blank, expr.span)
        return factor

    def level(self, expr: Expr) -> Level:
        named = list(expr.names())
        if str(expr) == self.tooth_column:  # a tooth's number is a covariate too, and alone names no unit
            named = [name for column in self._nesting.identifying(expr).values() for name in column.names()]
        if self._with_units and all(self.scope.has(name.name) for name in named):
            return super().level(expr)
        return self._levels.setdefault(str(expr), replace(self._separate, name=str(expr)))

    def row_level(self) -> Level:
        return self._separate

    def _given(self, expr: Expr) -> Expr:
        for name in expr.names():
            if not self.scope.has(name.name):
                if (definition := self.definitions.get(name.name)) and name.name not in map(str, definition.names()):
                    self._given(definition)
                hint = "add it; joined tables are not read again"
                raise DentspecError(f"{self.name} has no column `{name}`, which the model needs", name.span, hint)
        return expr


def _by_label(factor: Factor, of_rows: Array) -> Array:
    """One of the values for each label, and then NaN."""
    values = np.full(len(factor.labels) + 1, np.nan)
    values[factor.codes[~factor.blank]] = of_rows[~factor.blank]
    return values


def _relabelled(factor: Factor, labels: tuple[str, ...], expr: Expr, origin: Origin) -> Factor:
    places = places_among(factor.labels, labels)
    if unseen := [k for k in np.unique(factor.codes[~factor.blank]).tolist() if places[k] < 0]:
        message = f"`{expr}` holds {listing(quoted(factor.labels[k] for k in unseen))}, which the fit has not seen"
        hint = f"its labels were {listing(quoted(labels), 12)}"
        raise origin.error(message, np.isin(factor.codes, unseen), expr.span, hint)
    return Factor(np.array([*places, -1])[factor.codes], labels)


def places_among(wanted: Collection[str], labels: tuple[str, ...]) -> list[int]:
    """Of each label's exact spelling, or else of the only one that differs just in form; otherwise -1."""
    exact = {label: place for place, label in enumerate(labels)}
    folded = Counter(map(fold, labels))
    loose = {fold(label): place for place, label in enumerate(labels) if folded[fold(label)] == 1}
    return [exact.get(label, loose.get(fold(label), -1)) for label in wanted]

"""A validation table, seen as further rows of the main one so that both share categories and units."""

from dataclasses import dataclass, field

import numpy as np

from dentspec import expr as syntax
from dentspec import limits
from dentspec.arrays import Floats, Ints, constant_within, group
from dentspec.data.columns import Column, Factor, Level, Numeric
from dentspec.data.dataset import Dataset
from dentspec.data.prepare import prepare_side
from dentspec.errors import Caution, DentspecError, Span, counted
from dentspec.model.recorded import whole
from dentspec.model.scope import Line, Scope


@dataclass(eq=False)
class Pooled:
    """The main table's rows, then the validation table's. An identifier means the same unit in both."""

    main: Dataset
    side: Dataset
    _levels: dict[str, Level] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.main.size + self.side.size

    def evaluate(self, expr: syntax.Expr) -> Column:
        if any(isinstance(part, syntax.Call) and part.function in ("center", "scale") for part in expr.walk()):
            message = f"`{expr}` would use one mean for {self.main.name} and another for {self.side.name}"
            raise DentspecError(message, expr.span, "subtract a number instead, as in `I(age - 8)`")
        first, second = self.main.evaluate(expr), self.side.evaluate(expr)
        if isinstance(first, Numeric) and isinstance(second, Numeric):
            return Numeric(np.concatenate([first.values, second.values]))
        return self.categories(expr)

    def categories(self, expr: syntax.Expr) -> Factor:
        return _joined(self.main.categories(expr), self.side.categories(expr))

    def level(self, expr: syntax.Expr) -> Level:
        if str(expr) not in self._levels:
            first, second = self.main.level(expr), self.side.level(expr)
            if list(first.keys) != list(second.keys):
                message = f"{self.side.name} needs the columns {', '.join(first.keys)} to identify a {expr}"
                raise DentspecError(message, expr.span)
            keys = {name: _joined(_of_rows(first, name), _of_rows(second, name)) for name in first.keys}
            codes, rows = group((key.codes for key in keys.values()), self.size)
            per_unit = {name: Factor(key.codes[rows], key.labels) for name, key in keys.items()}
            self._levels[str(expr)] = Level(str(expr), codes, rows, per_unit)
        return self._levels[str(expr)]

    def error(self, message: str, rows: Ints, span: Span | None = None, hint: str | None = None) -> DentspecError:
        if (rows < self.main.size).any():
            return self.main.error(message, rows[rows < self.main.size], span, hint)
        return self.side.error(message, rows - self.main.size, span, hint)


@dataclass(frozen=True, eq=False)
class Validation:
    table: Pooled
    rows: Ints  # of the pooled table, where both the truth and the reading are recorded
    truth: Floats
    reading: Floats


def purpose(reading: str) -> str:
    """What a reading's validation table is called among a dataset's side tables."""
    return f"validation of {reading}"


def read(scope: Scope, line: Line, truth: syntax.Name) -> Validation | None:
    options = line.options
    if "validation" not in options:
        for word in ("truth", "cut", "count"):
            if word in options:
                raise DentspecError(f"`{word}` is about a `validation` table, and there is none", options[word].span)
        return None
    file = options["validation"]
    if not isinstance(file, syntax.Text):
        raise DentspecError("`validation` is a file name in quotes", file.span)
    side = prepare_side(scope.spec, scope.data, purpose(line.name.name), file, line.statement.folder)
    true, seen = _binary(side, options.name("truth") or truth), _binary(side, line.name)
    rows = np.flatnonzero(~np.isnan(true + seen))
    if not len(rows):
        raise DentspecError(f"{side.name} has no row with both the truth and the reading", file.span)
    blank = f"; {side.size - len(rows):,} with a blank add nothing" if len(rows) < side.size else ""
    rows = _counted(line, side, _one_per_unit(scope, line, side, rows, 2 * true + seen), 2 * true + seen)
    _warn_of_overlap(scope, line, side)
    scope.notes.append(f"{line.name}: {counted(len(rows), 'validation reading')} from {side.name}{blank}")
    return Validation(Pooled(scope.data, side), rows + scope.data.size, true[rows], seen[rows])


def _counted(line: Line, side: Dataset, rows: Ints, pair: Floats) -> Ints:
    """Each row as many times as `count` says."""
    if (name := line.options.name("count")) is None:
        if side.size == len(np.unique(pair[rows])) > 2 and len(side.names()) > 2:
            message = f"{side.name} has one row for each pair of truth and reading, like a table of counts"
            raise DentspecError(message, line.options["validation"].span, "name its counts, as in `count = n`")
        return rows
    column = side.column(name)
    counts = column.values[rows] if isinstance(column, Numeric) else np.full(len(rows), np.nan)
    if (bad := ~whole(counts)).any() or not 0 < counts.sum() <= limits.MAX_ROWS:
        message = f"`{name}` must be whole numbers that add up to between 1 and {limits.MAX_ROWS:,}"
        raise side.error(message, rows[bad] if bad.any() else rows, name.span)
    return np.repeat(rows, counts.astype(np.int64))


def _warn_of_overlap(scope: Scope, line: Line, side: Dataset) -> None:
    names, main = scope.data.declared_levels, scope.data
    if names and all(side.has(name.name) for name in names):
        unit = syntax.Tuple(span=line.name.span, items=tuple(names))
        if shared := main.level(unit).size + side.level(unit).size - Pooled(main, side).level(unit).size:
            message = f"{counted(shared, 'unit')} of {side.name} are in {main.name} too, and may be counted twice"
            hint = "if these are the same readings, `join` the true values to the main table instead"
            scope.cautions.append(Caution(message, line.options["validation"].span, hint))


def _one_per_unit(scope: Scope, line: Line, side: Dataset, rows: Ints, pair: Floats) -> Ints:
    """Rows from one child are not separate evidence, unless the spec says how they are related."""
    per = line.options.get("per")
    if per is not None:
        if str(per) == "row" or not all(side.has(name.name) for name in per.names()):
            return rows
        codes = side.level(per).codes[rows]
        if not constant_within(pair[rows], codes):
            raise DentspecError(f"`{line.name}` has `per = {per}`, but differs within one in {side.name}", per.span)
        return rows[np.unique(codes, return_index=True)[1]]
    formulas = [line.options[word] for word in ("sensitivity", "specificity") if word in line.options]
    grouped = {str(p.right) for f in formulas for p in f.walk() if isinstance(p, syntax.Binary) and "|" in p.operator}
    names = [syntax.Name(span=line.name.span, name=level.name) for level in scope.levels() if side.has(level.name)]
    clustered = [n.name for n in names if n.name != str(line.options.get("by")) and side.level(n).size < side.size]
    # An examiner's effect does not stand in for a child's.
    declared = [name for name in clustered if name in map(str, scope.data.declared_levels)] or clustered
    if declared and not grouped.intersection(declared):
        message = f"the rows of {side.name} are clustered by `{declared[0]}`, so they say less than separate rows would"
        hint = f"add `sensitivity = 1 + (1 | {declared[0]})` and the like, or `per = row` if the errors are separate"
        raise DentspecError(message, line.options["validation"].span, hint)
    return rows


def _binary(side: Dataset, name: syntax.Name) -> Floats:
    column = side.column(name)
    if not isinstance(column, Numeric):
        raise DentspecError(f"`{name}` must be 0 or 1 in {side.name}, where it has categories", name.span)
    if (bad := ~np.isin(column.values, (0, 1)) & ~column.blank).any():
        raise side.error(f"`{name}` must be 0 or 1", bad, name.span)
    return column.values


def _of_rows(level: Level, key: str) -> Factor:
    return Factor(level.keys[key].codes[level.codes], level.keys[key].labels)


def _joined(first: Factor, second: Factor) -> Factor:
    """A label that the main table has only in another letter case is that label."""
    spelled = {label.casefold(): label for label in first.labels}
    labels = [label if label in first.labels else spelled.get(label.casefold(), label) for label in second.labels]
    codes = {label: code for code, label in enumerate(dict.fromkeys([*first.labels, *labels]))}
    recoded = np.array([*(codes[label] for label in labels), -1])[second.codes]
    return Factor(np.concatenate([first.codes, recoded]), tuple(codes))

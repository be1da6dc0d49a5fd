"""What each name means: a recorded column or a `let`, after `missing` and `factor`."""

from collections.abc import Callable
from contextlib import nullcontext
from graphlib import CycleError, TopologicalSorter

from dentspec.arrays import Bools, Ints
from dentspec.data import factors
from dentspec.data.calculator import SUMMARIES, Calculator
from dentspec.data.cells import Cells
from dentspec.data.columns import Factor
from dentspec.data.infer import identifiers, infer
from dentspec.data.missing import Codes, blank_cells, blank_value
from dentspec.data.table import Table, check_values
from dentspec.data.teeth import decode_teeth
from dentspec.data.values import Faults, Value, merged
from dentspec.errors import DentspecError, Mistakes, counted, listing
from dentspec.expr import Call, Expr, Name, Number, Text
from dentspec.syntax.spec import Categories, Keep, Let, Missing, Relation, Spec, Teeth


class Scope:
    """A `partial` scope is a side table's: statements about columns that it lacks do not apply."""

    def __init__(
        self,
        table: Table,
        spec: Spec,
        notes: list[str],
        partial: bool = False,
        fitted: "Scope | None" = None,
        mistakes: Mistakes | None = None,
        excerpt: bool = False,
    ) -> None:
        """With `mistakes`, a `missing` or `factor` line that names no column is noted there and left out."""
        self.table, self.partial, self._notes = table, partial, notes
        self.may_lack_labels = partial or excerpt
        self.fitted = fitted or self  # whose rows give `center` and `scale` their constants
        self.kept: Ints | None = None  # with repeats for `count`; unknown until `keep` is done
        self.definitions = {let.name.name: let.value for let in spec.all(Let)}
        latent = {name.name for line in spec.all(Relation) if line.latent for name in line.names}
        self._unrecorded = set() if partial else latent - table.columns.keys()
        self._cells: dict[str, Cells] = {}
        self._values: dict[str, Value] = {}
        self._needs: dict[str, list[str]] = {}
        self.lets: dict[str, Let] = {}
        if lines := [*spec.all(Let), *spec.all(Keep)]:
            check_values(table.size, len(lines), "`let` and `keep` lines", lines[-1].span)
        self._choose_lets(spec.all(Let))
        self._codes: dict[str, list[Number | Text]] = {}
        attempt = nullcontext() if mistakes is None else mistakes
        for line in spec.all(Missing):
            for name in filter(self.applies, line.columns):
                with attempt:
                    self._codes.setdefault(self._blanked_key(name), []).extend(line.codes)
        self.factors: dict[str, Categories] = {}
        for factor in (line for line in spec.all(Categories) if self.applies(line.name)):
            with attempt:
                self.factors[self.key(factor.name)] = factor
        self.teeth = next((line for line in spec.all(Teeth) if self.applies(line.column)), None)

    def _choose_lets(self, lets: list[Let]) -> None:
        """Keeps, in an order to evaluate them in, those that the table has the columns for."""
        by_name = {let.name.name: let for let in lets}
        for name, let in by_name.items():
            self._needs[name] = [used.name for used in let.value.names() if used.name in by_name and used.name != name]
        try:
            order = list(TopologicalSorter(self._needs).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise DentspecError(
                f"`{cycle[0]}` depends on itself: {' needs '.join(cycle)}", by_name[cycle[0]].span
            ) from None
        for name in order:
            let = by_name[name]
            inputs = [used.name for used in let.value.names()]
            if self.partial:
                # The main table's mean and SD are not known here, and the side table's own would mislead.
                summarises = any(isinstance(node, Call) and node.function in SUMMARIES for node in let.value.walk())
                if (not summarises or self.fitted is not self) and all(map(self.has, inputs)):
                    self.lets[name] = let
                elif name in inputs:
                    self._unrecorded.add(name)
            elif self._unrecorded.intersection(inputs):
                self._unrecorded.add(name)
            elif name in inputs and not self.table.fitting(name):
                raise DentspecError(
                    f"`{name}` depends on itself, and {self.table.origin.name} has no such column", let.span
                )
            else:
                self.lets[name] = let

    def has(self, name: str) -> bool:
        return name in self.lets or (name not in self._unrecorded and bool(self.table.fitting(name)))

    def applies(self, name: Name) -> bool:
        """Whether a statement about this name is for this table. In the main table a misspelling must fail later."""
        return self.has(name.name) if self.partial else name.name not in self._unrecorded

    def key(self, name: Name) -> str:
        """The one spelling of a name: its `let`'s, or the header's."""
        if name.name in self._unrecorded:
            raise DentspecError(f"`{name}` is not recorded in {self.table.origin.name}", name.span)
        if name.name in self.lets:
            return name.name
        try:
            return self.table.header(name, list(self.lets))
        except DentspecError as error:
            if not self.has(name.name) and (column := self._labelled(name.name)):
                error.hint = f'if you mean the label of `{column}`, put it in quotes: "{name}"'
            raise

    def _labelled(self, label: str) -> str | None:
        """A column in use that has this label."""
        columns = ((key, value.column) for key, value in self._values.items())
        return next((key for key, c in columns if isinstance(c, Factor) and label in c.labels), None)

    def _blanked_key(self, name: Name) -> str:
        """Codes belong to the recorded column, if a `let` redefines it."""
        let = self.lets.get(name.name)
        redefined = let and any(used.name == name.name for used in let.value.names())
        return self.table.header(name) if redefined else self.key(name)

    def cells(self, name: Name) -> Cells:
        header = self.table.header(name, list(self.lets))
        if header not in self._cells:
            self._cells[header] = self._without_codes(header, self.table.columns[header](), blank_cells)
        return self._cells[header]

    def used(self) -> dict[str, Cells]:
        return {header: self._cells[header] for header in self.table.columns if header in self._cells}

    def _without_codes[T](self, key: str, column: T, blank: Callable[[T, Codes], tuple[T, Bools]]) -> T:
        if codes := self._codes.pop(key, None):
            column, where = blank(column, codes)
            self._notes.append(f"`{key}`: {counted(int(where.sum()), 'value')} of {listing(codes)} made blank")
        return column

    def recorded(self, name: Name) -> Value:
        return infer(self.cells(name), name)

    def value(self, name: Name) -> Value:
        key = self.key(name)
        if key not in self._values:
            # Depth first with a list, since a chain of lets may be longer than Python's stack.
            pending = [key] if key in self.lets else []
            while pending:
                needed = [
                    other for other in self._needs[pending[-1]] if other in self.lets and other not in self._values
                ]
                if needed:
                    pending += needed
                elif (ready := pending.pop()) not in self._values:
                    value = Calculator(self, ready).value(self.lets[ready].value)
                    self._store(ready, self._without_codes(ready, value, blank_value))
            if key not in self.lets:
                self._store(key, self.recorded(name))
        return self._values[key]

    def _store(self, key: str, value: Value) -> None:
        line = self.factors.get(key)
        self._values[key] = factors.declared(value, line, self.partial) if line else value

    def categories(self, expr: Expr) -> tuple[Factor, Faults]:
        """Any expression as categories. A recorded column keeps its spelling and is given no type."""
        if isinstance(expr, Name) and (key := self.key(expr)) not in self.lets and key not in self.factors:
            return identifiers(self.cells(expr), expr), {}
        value = Calculator(self).value(expr)
        if value.cells:
            return identifiers(value.cells, expr), {}
        value = factors.as_factor(value, expr)
        assert isinstance(value.column, Factor)
        return value.column, value.faults

    def fdi(self, expr: Expr) -> tuple[Ints, Faults]:
        """Each row's FDI number, or -1."""
        if self.teeth is None:
            hint = f"add `teeth {expr} numbered fdi` or `teeth {expr} numbered universal`"
            raise DentspecError(f"the spec does not say how `{expr}` numbers the teeth", expr.span, hint)
        factor, faults = self.categories(expr)
        fdi, unknown = decode_teeth(factor, self.teeth.system, expr, self.table.origin)
        return fdi, merged(faults, unknown)

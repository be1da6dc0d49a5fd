"""The expressions that formulas multiply: known columns, and those that depend on unknown values."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Array, Floats
from dentspec.data.columns import Factor, Numeric
from dentspec.errors import DentspecError, counted, suggest
from dentspec.graph.bounds import Bounds, may_be_undefined
from dentspec.graph.expr import Const, Expr, Position, Ref, call, compute
from dentspec.graph.rewrite import rewrite
from dentspec.limits import MAX_OPENED_PARTS
from dentspec.model.arithmetic import arguments, translate
from dentspec.model.lowering import Loop
from dentspec.model.scope import Scope, Table
from dentspec.model.variable import Variable
from dentspec.options import literal


@dataclass(eq=False)
class Amount:
    """A numeric covariate: arithmetic in which each `Ref` names one of `columns` or `variables`."""

    name: str
    formula: Expr
    columns: dict[str, Floats] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)
    source: syntax.Expr | None = None  # as written, if it is known in every row

    @property
    def parents(self) -> tuple[Variable, ...]:
        return tuple(self.variables.values())

    def inputs(self) -> list[Array]:
        return [*self.columns.values(), *(variable.level.codes for variable in self.parents)]

    def guess(self) -> Floats:
        """Its value in each row, with rough guesses for the unknowns."""
        values = self.columns | {name: v.of_rows(v.guess) for name, v in self.variables.items()}
        return np.asarray(compute(self.formula, lambda leaf: values[leaf.name] if isinstance(leaf, Ref) else 0))

    def lower(self, loop: Loop) -> Expr:
        def fill(part: Expr) -> Expr:
            if not isinstance(part, Ref):
                return part
            if part.name in self.variables:
                return self.variables[part.name].value(loop)
            return loop.values(part.name, self.columns[part.name])

        return rewrite(self.formula, fill)


@dataclass(frozen=True, eq=False)
class Categories:
    """A categorical covariate. With a `variable`, the codes of its unknown values are only guesses."""

    name: str
    factor: Factor
    variable: Variable | None = None


def covariate(scope: Scope, table: Table, source: syntax.Expr, user: Variable) -> Amount | Categories:
    """`source` as a covariate of `user`."""
    name, unknown = str(source), unknowns(scope, source)
    if not unknown:
        return known_covariate(scope, table, source)
    if table is not scope.data:
        message = f"`{unknown[0].name}` has unknown values, so it cannot be used with a validation table"
        raise DentspecError(message, source.span)
    for variable in unknown:
        if user not in variable.dependants:
            variable.dependants.append(user)
    if isinstance(source, syntax.Name) and unknown[0].name == name and unknown[0].family.kind == "category":
        codes = unknown[0].of_rows(unknown[0].guess).astype(np.int64)
        return Categories(name, Factor(codes, unknown[0].labels), unknown[0])
    amount = Amount(name, Const(0.0))
    amount.formula = _Reader(scope, amount).read(source)
    if may_be_undefined(amount.formula, lambda ref: _range(amount, ref)):
        hint = f"give `{unknown[0].name}` a positive family, such as `{unknown[0].name} ~ lognormal(1)`"
        raise DentspecError(f"`{name}` is undefined for values that `{unknown[0].name}` may take", source.span, hint)
    if not np.isfinite(amount.guess()).all():
        raise table.error(f"`{name}` is not a finite number", np.flatnonzero(~np.isfinite(amount.guess())), source.span)
    return amount


def unknowns(scope: Scope, source: syntax.Expr) -> list[Variable]:
    """The variables that `source` reads, through any `let`, whose columns do not give every row a value."""

    def has_gaps(name: syntax.Name, variable: Variable) -> bool:
        # A child's value may be written on just one of its rows.
        return not variable.known.all() or (scope.data.has(name.name) and bool(scope.data.column(name).blank.any()))

    found = ((name, scope.variable(name)) for name in reached(scope, source))
    return list(dict.fromkeys(variable for name, variable in found if variable and has_gaps(name, variable)))


def reached(scope: Scope, source: syntax.Expr) -> list[syntax.Name]:
    """The names whose values `source` reads, with each `let` that has no line of its own opened."""
    found: dict[str, syntax.Name] = {}
    pending, opened = [(source, "")], set[str]()
    while pending:
        part, inside = pending.pop()
        if isinstance(part, syntax.Name):
            definition = None if scope.relation(part.name) else scope.data.definitions.get(part.name)
            if definition is None or part.name == inside:
                found.setdefault(part.name, part)
            elif part.name not in opened:
                opened.add(part.name)
                pending.append((definition, part.name))
        elif not (isinstance(part, syntax.Call) and part.function == "present"):
            pending += [(child, inside) for child in reversed(part.children())]
    return list(found.values())


def known_covariate(scope: Scope, table: Table, source: syntax.Expr) -> Amount | Categories:
    name, column = str(source), table.evaluate(source)
    if column.blank.any():
        culprit = next((n for n in reached(scope, source) if _has_blanks(table, n)), source)
        hint = f"leave those rows out with `keep present({culprit})`"
        with suppress(DentspecError):  # a date cannot be imputed
            table.evaluate(culprit)
            hint = f"impute it with `impute {culprit}`, or {hint}"
        message = f"the covariate `{culprit}` is blank in {counted(int(column.blank.sum()), 'row')}"
        raise table.error(message, np.flatnonzero(column.blank), source.span, hint)
    if isinstance(column, Factor):
        return Categories(name, column)
    if not np.isfinite(column.values).all():
        raise table.error(f"`{name}` is infinite", np.flatnonzero(~np.isfinite(column.values)), source.span)
    return Amount(name, Ref(name), {name: column.values}, source=source)


def _has_blanks(table: Table, name: syntax.Name) -> bool:
    """Through `present`, because a date has no value of its own."""
    present = table.evaluate(syntax.Call(span=name.span, function="present", arguments=(name,)))
    return isinstance(present, Numeric) and not present.values.all()


def _range(amount: Amount, ref: Ref) -> Bounds:
    if ref.name in amount.variables:
        return amount.variables[ref.name].family.support
    return float(amount.columns[ref.name].min()), float(amount.columns[ref.name].max())


@dataclass
class _Reader:
    scope: Scope
    amount: Amount
    opened: int = 0

    def read(self, source: syntax.Expr) -> Expr:
        def unknown(part: syntax.Expr) -> DentspecError:
            return DentspecError(f"`{part}` is not a number", part.span)

        return translate(source, self._leaf, unknown, lambda ref: _range(self.amount, ref))

    def _leaf(self, source: syntax.Expr) -> Expr | None:
        if not source.names():
            return None
        if not (unknown := unknowns(self.scope, source)):
            known = known_covariate(self.scope, self.scope.data, source)
            if isinstance(known, Categories):
                raise DentspecError(f"`{source}` has categories, so arithmetic cannot use it", source.span)
            self.amount.columns |= known.columns
            return known.formula
        match source:
            case syntax.Name(name=name) if name != unknown[0].name:
                return self._let(self.scope.data.definitions[name], unknown[0])
            case syntax.Name(name=name) if unknown[0].family.kind != "category":
                self.amount.variables[name] = unknown[0]
                return Ref(name)
            case syntax.Name(name=name):
                raise DentspecError(f"`{name}` has categories, so arithmetic cannot use it", source.span)
            case syntax.Binary(operator="==" | "!=", left=syntax.Name(name=name)) if name == unknown[0].name:
                return self._comparison(source, unknown[0]) if unknown[0].family.kind == "category" else None
            case syntax.Call(function="factor"):
                hint = f"write the statement `factor {unknown[0].name}`, and the bare name in the formula"
                raise DentspecError(f"`{source}` cannot be made from imputed values", source.span, hint)
            case syntax.Call(function="center" | "scale"):
                return self._standardised(source)
        return None

    def _let(self, definition: syntax.Expr, unknown: Variable) -> Expr:
        """A `let` on an unknown is written out wherever it is used, so a few lines could make a vast formula."""
        self.opened += sum(1 for _ in definition.walk())
        if self.opened > MAX_OPENED_PARTS:
            message = (
                f"the `let` lines from `{unknown.name}` to `{self.amount.name}` are too long to compute in every draw"
            )
            hint = f"written out, they may hold at most {MAX_OPENED_PARTS} names, numbers and operators"
            raise DentspecError(message, definition.span, hint)
        return self.read(definition)

    def _comparison(self, source: syntax.Binary, variable: Variable) -> Expr:
        if (label := literal(source.right)) not in variable.labels:
            hint = suggest(label, variable.labels, "its categories are")
            raise DentspecError(f"`{variable.name}` has no category `{label}`", source.right.span, hint)
        self.amount.variables[variable.name] = variable
        equal = call("equals", Ref(variable.name), Position(variable.labels.index(label)))
        return equal if source.operator == "==" else 1 - equal

    def _standardised(self, source: syntax.Call) -> Expr:
        """The mean and sd are those of the recorded values, and stay the same in every draw."""
        (inner,) = arguments(source, 1)
        if latent := [variable for variable in unknowns(self.scope, inner) if variable.latent]:
            raise DentspecError(f"`{latent[0].name}` has no recorded values to take a mean of", source.span)
        self.scope.numbers(inner, f"the argument of `{source.function}`")
        recorded = cast(Numeric, self.scope.data.fitted.evaluate(inner)).values
        centred = self.read(inner) - float(np.nanmean(recorded))
        return centred / float(np.nanstd(recorded, ddof=1)) if source.function == "scale" else centred

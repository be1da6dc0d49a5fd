"""What a feature may ask for while it is being bound to the data."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

from dentspec import expr as syntax
from dentspec import limits
from dentspec.arrays import Array, Floats, Ints, constant_within
from dentspec.data.columns import Column, Factor, Level, Numeric
from dentspec.data.dataset import Dataset
from dentspec.errors import Caution, DentspecError, Span, counted
from dentspec.expr import labelled
from dentspec.graph.bounds import Bounds
from dentspec.graph.expr import Expr, Position
from dentspec.model.choices import Guess
from dentspec.model.lowering import Lowering
from dentspec.model.parameter import Parameter
from dentspec.model.predictor import Predictor
from dentspec.model.prior_book import PriorBook, targets
from dentspec.model.priors import Prior
from dentspec.model.quantity import Quantity
from dentspec.model.variable import Variable
from dentspec.options import Options
from dentspec.syntax.spec import Relation, Spec

# Doses of 0.5 and 1.5 are categories; a column with more fractions than this was measured.
_MOST_FRACTIONS = 12


class Table(Protocol):
    """The part of a dataset that formulas read."""

    @property
    def size(self) -> int: ...
    def evaluate(self, expr: syntax.Expr) -> Column: ...
    def categories(self, expr: syntax.Expr) -> Factor: ...
    def level(self, expr: syntax.Expr) -> Level: ...
    def error(self, message: str, rows: Ints, span: Span | None = None, hint: str | None = None) -> DentspecError: ...


@dataclass(frozen=True, eq=False)
class Line:
    """One variable of a `~` statement, as its family receives it."""

    name: syntax.Name
    statement: Relation
    options: Options
    level: Level

    @property
    def formula(self) -> syntax.Expr:
        return self.statement.family.arguments[0]

    def constant(self, arrays: Iterable[Array]) -> bool:
        """Whether each array has one value for each of the variable's units."""
        codes = self.level.codes
        return self.level.size == len(codes) or all(constant_within(array[: len(codes)], codes) for array in arrays)


@dataclass(eq=False)
class Scope(ABC):
    spec: Spec
    data: Dataset
    priors: PriorBook
    variables: dict[str, Variable] = field(default_factory=dict)  # each after those that it depends on
    parameters: list[Parameter] = field(default_factory=list)
    quantities: list[Quantity] = field(default_factory=list)
    # Per-unit effects that a report may name: their level, and the effect at a position.
    effects: dict[str, tuple[Level, Callable[[Lowering, Expr], Expr]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)
    final_checks: list[Callable[[], None]] = field(default_factory=list)  # run once everything is bound
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    @abstractmethod
    def relation(self, name: str) -> Relation | None:
        """The `~` statement about a name."""

    @abstractmethod
    def variable(self, name: syntax.Name) -> Variable | None:
        """The modelled variable of this name, bound now if need be."""

    @abstractmethod
    def fill(
        self, predictor: Predictor, formula: syntax.Expr, line: Line, variable: Variable, table: Table | None = None
    ) -> Predictor:
        """Bind the terms of `formula` into `predictor`."""

    @abstractmethod
    def levels(self) -> list[Level]:
        """Every level that the spec declares or uses, finest first."""

    def shared[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """One object for all the features that ask with this key."""
        if key not in self._shared:
            self._shared[key] = make()
        return cast(T, self._shared[key])

    def parameter(
        self,
        owner: str,
        member: str,
        support: Bounds,
        default: Prior | Sequence[Prior | None],
        guess: Guess,
        span: Span,
        *,
        labels: tuple[str, ...] | None = None,
        dimension: str = "",
        classes: tuple[str, ...] = (),
        summarised: bool = True,
    ) -> Parameter:
        """A new parameter, under the most specific prior that the spec states for it."""
        defaults = [default] * len(labels or "1") if isinstance(default, Prior) else default
        owners = dict.fromkeys([owner, owner.partition("[")[0], "*"])
        priors = []
        for position, fallback in enumerate(defaults):
            members = [*([labelled(member, labels[position])] if labels else []), member, *classes]
            priors.append(fallback and (self.priors.find(targets(owners, members), support) or fallback))
        parameter = Parameter(owner, member, support, tuple(priors), labels, guess, self.priors.hyperparameters)
        if any(other.name == parameter.name for other in self.parameters):
            hint = "rename the column with `let`, or the term with `as`"
            raise DentspecError(f"two parameters would both be called `{parameter.name}`", span, hint)
        self.parameters.append(parameter)
        if summarised:
            self.summarise(parameter, classes, dimension)
        return parameter

    def summarise(self, parameter: Parameter, classes: tuple[str, ...] = (), dimension: str = "") -> None:
        for position, _, prior in parameter.elements():
            label = parameter.labels[position] if parameter.labels else None

            def value(build: Lowering, position: int = position) -> Expr:
                return parameter.value(build, Position(position))

            support = (max(parameter.support[0], prior.support[0]), parameter.support[1])
            self.quantities.append(
                Quantity(parameter.owner, parameter.member, label, value, classes, dimension, support=support)
            )

    def numbers(self, source: syntax.Expr, role: str) -> Floats:
        column = self.data.evaluate(source)
        if not isinstance(column, Numeric):
            hint = f'make it 0 or 1 with `let`, as in `{source} == "{column.labels[-1]}"`'
            message = f"{role} must be numbers, and `{source}` has categories"
            raise DentspecError(message, source.span, hint if len(column.labels) == 2 else None)
        return column.values

    def grouping(self, source: syntax.Expr, table: Table | None = None, within: Line | None = None) -> Factor:
        """The categories of an option such as `by`. It has no blanks, and one value for each unit of `within`."""
        table = table or self.data
        for name in source.names():
            if (relation := self.relation(name.name)) and relation.latent:
                raise DentspecError(f"`{name}` is latent, so it cannot sort rows into groups", name.span)
            self.variable(name)
        if not source.names():
            hint = "to fix a parameter, write a line such as `prior y.sigma = 2`"
            raise DentspecError(f"this option names a column of categories, and `{source}` is none", source.span, hint)
        factor = table.categories(source)
        is_measurement = sum(bool(re.fullmatch(r"-?\d*\.\d+", label)) for label in factor.labels) > _MOST_FRACTIONS
        if is_measurement or len(factor.labels) > limits.MAX_CELLS:
            raise DentspecError(
                f"this option needs categories, and `{source}` has {len(factor.labels):,} values", source.span
            )
        if factor.blank.any():
            message = f"`{source}` sorts rows into groups, and is blank in {counted(int(factor.blank.sum()), 'row')}"
            raise table.error(message, factor.blank.nonzero()[0], source.span, f"add `keep present({source})`")
        if within and not within.constant([factor.codes]):
            message = f"`{within.name}` has `per = {within.level.name}`, but `{source}` varies within one"
            raise DentspecError(message, source.span)
        return factor

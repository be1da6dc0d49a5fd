"""What every term of a formula can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dentspec.arrays import Array, Floats, Ints, constant_within
from dentspec.data.columns import Level
from dentspec.errors import Span
from dentspec.graph.expr import ZERO, Expr
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.parameter import Parameter

if TYPE_CHECKING:
    from dentspec.model.variable import Variable


@dataclass(frozen=True, eq=False)
class Design:
    """A term as the planner's rough fit sees it: in each row, `values` times the unknown at `codes`."""

    values: Floats
    codes: Ints
    means: Floats  # of each unknown's column, which centring takes off it


class Term(ABC):
    name: str
    span: Span
    parents: tuple["Variable", ...] = ()  # those of its variables that have unknown values
    coefficient: Parameter | None = None  # if it is an unknown times its design
    level: Level | None = None  # if it is a group effect

    @abstractmethod
    def inputs(self) -> list[Array]:
        """Arrays over the table's rows. Rows that agree in all of them have the same value of this term."""

    @abstractmethod
    def lower(self, loop: Loop) -> Expr: ...

    def design(self) -> Design | None:
        return None

    def known_part(self) -> Floats | float:
        """Roughly what it adds to each row with no coefficient of its own."""
        return 0.0

    def typical(self, build: Lowering) -> Expr:
        """Its value at the mean of its covariates, which is what centring subtracts."""
        return ZERO

    def declare(self, build: Lowering) -> None:  # noqa: B027
        """Add its per-unit results."""

    def constant_within(self, level: Level) -> bool:
        return all(constant_within(values, level.codes) for values in self.inputs())


class GroupTerm(Term):
    """One effect for each unit of a level, with a normal distribution."""

    level: Level
    sd: Parameter
    can_absorb: bool  # whether other terms may serve as its mean: it is an intercept, correlated with nothing

"""BUGS statements before they are spelled. Their expressions are the graph's, with calls under their BUGS names."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from dentspec.graph.expr import Call, Expr, Operand, Plate, Position, Ref, wrap


@dataclass(frozen=True)
class Range(Expr):
    """The positions from `first` to `last` inclusive, as an index."""

    first: Expr
    last: Expr

    def children(self) -> tuple[Expr, ...]:
        return self.first, self.last


@dataclass(frozen=True)
class Named(Expr):
    """An argument given by name."""

    name: str
    value: Expr

    def children(self) -> tuple[Expr, ...]:
        return (self.value,)


@dataclass(frozen=True)
class Statement:
    target: Ref
    relation: Literal["<-", "~"]
    value: Expr
    truncated: tuple[float | None, float | None] = (None, None)
    notes: tuple[str, ...] = ()

    @property
    def plates(self) -> tuple[Plate, ...]:
        return plates_among(self.target.walk())


def plates_among(expressions: Iterable[Expr]) -> tuple[Plate, ...]:
    return tuple(dict.fromkeys(expression for expression in expressions if isinstance(expression, Plate)))


def apply(function: str, *operands: Operand) -> Call:
    return Call(function, tuple(map(wrap, operands)))


def span(plate: Plate) -> Range:
    return Range(Position(plate.start), Ref(plate.stop_name) if plate.stop_name else Position(plate.stop - 1))


def with_index(element: Ref, over: Plate, index: Expr) -> Ref:
    return element.at(*(index if old == over else old for old in element.indices))

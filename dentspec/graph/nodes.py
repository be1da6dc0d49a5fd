"""The statements of a graph, and the graph itself.

A statement defines the elements of `target`, whose indices are plates and fixed positions; it loops over those
plates, outermost first. Several statements may define different elements of one array, and between them they
define every element. Some may be deterministic and some stochastic, as when a reference category is held at 0;
starting values then have NaN at the deterministic elements.
"""

from dataclasses import dataclass

from dentspec.arrays import Array
from dentspec.graph.expr import Expr, Law, Plate, Position, Ref


@dataclass(frozen=True, kw_only=True)
class Node:
    target: Ref
    section: str  # a key of `Graph.sections`
    note: str = ""  # a comment on this one statement

    @property
    def plates(self) -> tuple[Plate, ...]:
        return tuple(index for index in self.target.indices if isinstance(index, Plate))

    def inputs(self) -> tuple[Expr, ...]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Deterministic(Node):
    value: Expr

    def inputs(self) -> tuple[Expr, ...]:
        return (self.value,)


@dataclass(frozen=True, kw_only=True)
class Stochastic(Node):
    """Observed where the data hold a number under the target's name, and unknown where they hold NaN or nothing.

    `truncated` cuts a prior to constant limits; its normalising constant never depends on an unknown.
    `above` and `below` are evidence that the value lies there, as in censoring. They renormalise nothing.
    """

    law: Law
    truncated: tuple[float | None, float | None] = (None, None)
    above: Expr | None = None
    below: Expr | None = None

    def inputs(self) -> tuple[Expr, ...]:
        return *self.law.arguments, *(limit for limit in (self.above, self.below) if limit is not None)


@dataclass(frozen=True, kw_only=True)
class Factor(Node):
    """Adds `weight` times `log_value` to the log density. Nothing reads its target."""

    log_value: Expr
    weight: Expr  # a whole number of equal rows: a constant or a data array
    is_probability: bool  # whether `log_value` can never exceed 0

    def inputs(self) -> tuple[Expr, ...]:
        return self.log_value, self.weight


@dataclass(frozen=True)
class Graph:
    """Every name in a graph is a valid, unreserved identifier on every target. Comments may hold any text."""

    title: str
    nodes: tuple[Node, ...]  # each after all that it reads
    sections: dict[str, str]  # the comment above each block of code, in reading order; may span lines
    data: dict[str, Array]  # float arrays hold values; integer arrays hold positions, and -1 where unobserved

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of every array that a statement defines."""
        shapes: dict[str, tuple[int, ...]] = {}
        for node in self.nodes:
            extent = tuple(_extent(index) for index in node.target.indices)
            shapes[node.target.name] = tuple(map(max, extent, shapes.get(node.target.name, extent)))
        return shapes


def _extent(index: Expr) -> int:
    assert isinstance(index, Plate | Position), index
    return index.stop if isinstance(index, Plate) else index.value + 1

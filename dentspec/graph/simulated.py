"""A statement that can be drawn but has no density, such as a whole autologistic field. No target can spell it."""

from collections.abc import Callable
from dataclasses import dataclass

from dentspec.arrays import Floats
from dentspec.graph.expr import Expr, Ref
from dentspec.graph.nodes import Node


@dataclass(frozen=True, kw_only=True)
class Simulated(Node):
    arguments: tuple[Ref, ...]  # each stands for its whole array
    sample: Callable[..., Floats]  # from a random generator and those arrays to the whole of the target
    chances: Callable[..., Floats]  # likewise to each element's mean, with copies of the first array as its rows

    def inputs(self) -> tuple[Expr, ...]:
        return self.arguments

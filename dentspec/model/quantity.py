"""The named numbers that a fit summarises and that a `report` may use."""

from collections.abc import Callable
from dataclasses import dataclass

from dentspec.expr import labelled
from dentspec.graph.bounds import ANY, Bounds
from dentspec.graph.builder import Part
from dentspec.graph.expr import Expr, Ref
from dentspec.model.lowering import Lowering


@dataclass(frozen=True, eq=False)
class Quantity:
    owner: str
    member: str
    label: str | None
    value: Callable[[Lowering], Expr]
    classes: tuple[str, ...] = ()  # wider members that cover it, such as `coefficients`
    dimension: str = ""
    indicator: bool = False
    support: Bounds = ANY

    @property
    def base(self) -> str:
        return f"{self.owner}.{self.member}" if self.owner else self.member

    @property
    def name(self) -> str:
        return self.base if self.label is None else labelled(self.base, self.label)

    def element(self, build: Lowering) -> Ref:
        """The node that holds it."""

        def declare() -> Ref:
            if isinstance(value := self.value(build), Ref):
                return value
            with build.section(Part.DERIVED, "Reported quantities"):
                return build.define(self.name, (), value)

        return build.once(self, declare)

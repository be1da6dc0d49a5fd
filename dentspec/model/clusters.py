"""Discrete unknowns that must be summed out together, because some variable depends on them jointly."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import prod

import numpy as np

from dentspec import limits
from dentspec.arrays import Bools, Ints, constant_within, group
from dentspec.model.variable import Variable

# Added to the log weight of a state that cannot occur. Its exponential is exactly 0, and it is no infinity.
RULED_OUT = -1e6


def is_field(variable: Variable) -> bool:
    """Whether its units have a likelihood only together. That is a sum over their states, even where all are known."""
    return not np.array_equal(variable.family.joint_units(), variable.level.codes)


@dataclass(frozen=True, eq=False)
class Cluster:
    unknowns: list[Variable]  # in the order to sum them out: finest first, and a dependant before its parents
    members: list[Variable]  # the unknowns, and all that depend on them

    @property
    def top(self) -> Ints:
        """For each row, the coarsest unit that is summed over."""
        return self.unknowns[-1].family.joint_units()

    def gaps(self) -> list[Bools]:
        """For each unknown, which of those units hold a value of it that is summed out."""
        top = self.top
        return [np.bincount(top[v.level.first], ~v.known | is_field(v), top.max() + 1) > 0 for v in self.unknowns]

    def obstacle(self) -> str | None:
        """Why they cannot be summed out, if they cannot."""
        for field in filter(is_field, self.unknowns):
            for other in self.unknowns:
                tied = other in field.family.parents() or self.unknowns.index(other) > self.unknowns.index(field)
                if tied and not constant_within(other.level.codes, field.family.joint_units()):
                    return f"`{other.name}` can differ between sites of `{field.name}` that are summed together"
        for finer, coarser in pairwise(self.unknowns):
            if not constant_within(coarser.level.codes, finer.level.codes):
                return f"`{finer.name}` and `{coarser.name}` are unknown at crossed levels"
        gaps = self.gaps()
        for unit in group(gaps, len(gaps[0]))[1]:
            together = [v for v, gap in zip(self.unknowns, gaps, strict=True) if gap[unit]]
            if prod(variable.states for variable in together) > limits.MAX_STATES:
                names = ", ".join(f"`{variable.name}`" for variable in together)
                return f"{names} have over {limits.MAX_STATES:,} joint states in one unit"
        return None


def clusters(variables: list[Variable], among: Iterable[object]) -> list[Cluster]:
    chosen = set(among)
    groups: list[set[Variable]] = []
    for variable in variables:
        if joined := {v for v in (variable, *variable.family.parents()) if v in chosen}:
            touching = [other for other in groups if other & joined]
            groups = [other for other in groups if not other & joined] + [joined.union(*touching)]
    return [
        Cluster(
            sorted((v for v in reversed(variables) if v in found), key=_fineness, reverse=True),
            [v for v in variables if found & {v, *v.family.parents()}],
        )
        for found in groups
    ]


def _fineness(variable: Variable) -> tuple[int, int]:
    return int(variable.family.joint_units().max()), variable.level.size

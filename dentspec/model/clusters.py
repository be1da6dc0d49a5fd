"""Discrete unknowns that must be summed out together, because some variable depends on them jointly."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import prod

import numpy as np

from dentspec import limits
from dentspec.arrays import Bools, constant_within, group
from dentspec.model.variable import Variable


@dataclass(frozen=True, eq=False)
class Cluster:
    unknowns: list[Variable]  # in the order to sum them out: finest first, and a dependant before its parents
    members: list[Variable]  # the unknowns, and all that depend on them

    def gaps(self) -> list[Bools]:
        """For each unknown, which units of the coarsest level hold an unknown value of it."""
        top = self.unknowns[-1].level
        return [np.bincount(top.codes[v.level.first], ~v.known, top.size) > 0 for v in self.unknowns]

    def obstacle(self) -> str | None:
        """Why they cannot be summed out, if they cannot."""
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
            sorted((v for v in reversed(variables) if v in found), key=lambda v: -v.level.size),
            [v for v in variables if found & {v, *v.family.parents()}],
        )
        for found in groups
    ]

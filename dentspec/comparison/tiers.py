"""The continuous unknowns inside each unit, arranged in nested tiers so that the integral over them factorises.

Given the unknowns of the tiers above it, the members of a tier are independent. So a subject with hundreds of true
depths needs one integral of one dimension around hundreds of others, all of which are evaluated at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dentspec.arrays import Bools, Floats, Ints, constant_within
from dentspec.comparison.candidate import keeps_edges, neighbor_sums, pointwise_level
from dentspec.data.columns import Level
from dentspec.graph.bounds import ANY, Bounds
from dentspec.graph.program import Program
from dentspec.model.model import BoundModel
from dentspec.replay.points import Points


@dataclass(frozen=True, eq=False)
class Inner:
    """A per-unit unknown that is nested in the unit."""

    name: str
    level: Level
    blank: Bools
    support: Bounds | None  # None if it is discrete, and so keeps its drawn values


@dataclass(frozen=True, eq=False)
class Tier:
    codes: Ints  # each row's member
    parent: Ints  # each member's, in the tier above or among the units
    used: Bools  # member by coordinate; a member with fewer unknowns than others has spare ones
    places: dict[str, Ints]  # for each unknown, where in `used`, flattened, each of its blanks is
    totals: sparse.csr_array  # parent by member

    @property
    def width(self) -> int:
        return int(self.used.shape[1])

    def by_parent(self, values: Floats) -> Floats:
        """Sums along the second axis, the first being the draws."""
        summed: Floats = self.totals @ np.moveaxis(values, 1, 0).reshape(len(self.parent), -1)
        return np.moveaxis(summed.reshape(len(summed), len(values), *values.shape[2:]), 0, 1)


def inner_unknowns(model: BoundModel, points: Points, unit: Ints) -> list[Inner]:
    """Crossed and coarser unknowns are not among them, nor are effects that a validation table shares."""
    found = [
        Inner(f"{p.owner}.{p.prefix}effect({term.name})", term.level, np.ones(term.level.size, dtype=bool), ANY)
        for p in model.predictors
        for term in p.groups
    ]
    for variable in model.variables:
        support = variable.family.support if variable.family.kind == "continuous" else None
        found.append(Inner(variable.name, variable.level, ~variable.known, support))
    return [
        inner
        for inner in found
        if inner.name in points.units
        and len(inner.level.codes) == len(unit)
        and constant_within(unit, inner.level.codes)
    ]


def arrange(model: BoundModel, program: Program, unknowns: list[Inner], unit: Ints) -> list[Tier]:
    """Coarsest first. An unknown whose level does not fit in the nesting joins the nearest tier above it."""
    whole = pointwise_level(model, program).codes
    # A centred term reads its neighbors' effects.
    reaching = [amount for amount in neighbor_sums(model) if amount.centre is None]
    nest: list[Ints] = []
    for level in sorted((inner.level for inner in unknowns), key=lambda level: -level.size):
        separate = constant_within(level.codes, whole) and all(keeps_edges(a, level.codes) for a in reaching)
        if separate and (not nest or constant_within(level.codes, nest[0])):
            nest.insert(0, level.codes)
    nest.insert(0, unit)
    homes = [max(k for k, codes in enumerate(nest) if constant_within(codes, u.level.codes)) for u in unknowns]
    tiers: list[Tier] = []
    for home in sorted(set(homes)):
        own = [inner for inner, at in zip(unknowns, homes, strict=True) if at == home]
        tiers.append(_tier(nest[home], tiers[-1].codes if tiers else unit, own))
    return tiers


def _tier(codes: Ints, above: Ints, unknowns: list[Inner]) -> Tier:
    members = [codes[inner.level.first[inner.blank]] for inner in unknowns]
    member, size = np.concatenate(members), int(codes.max()) + 1
    counts, order = np.bincount(member, minlength=size), np.argsort(member, kind="stable")
    coordinate = np.empty_like(member)
    coordinate[order] = np.arange(len(member)) - np.searchsorted(member[order], member[order])
    places = np.split(member * counts.max() + coordinate, np.cumsum([len(each) for each in members])[:-1])
    parent = np.zeros(size, dtype=np.int64)
    parent[codes] = above
    totals = sparse.csr_array((np.ones(size), (parent, np.arange(size))), shape=(int(above.max()) + 1, size))
    named = {inner.name: at for inner, at in zip(unknowns, places, strict=True)}
    return Tier(codes, parent, np.arange(counts.max()) < counts[:, None], named, totals)

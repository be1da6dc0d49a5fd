"""A modelled variable as the table records it, and whom its rows belong to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentspec.arrays import Bools, Floats, Ints, constant_within, group
from dentspec.data.columns import Level
from dentspec.features.families.continuous import Continuous
from dentspec.features.families.recording import Steps
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable

FEWEST_PEOPLE = 3  # behind any one cell of a mouth chart, or any survival curve
_FEWEST_TOP_UNITS = 8


@dataclass(frozen=True, eq=False)
class Column:
    """Its other arrays have only the units that are `present`."""

    model: BoundModel
    variable: Variable
    present: Bools

    @property
    def name(self) -> str:
        return self.variable.name

    @cached_property
    def rows(self) -> Ints:
        return self.variable.level.first[self.present]

    @property
    def steps(self) -> Steps | None:
        family = self.variable.family
        return family.recording.steps if isinstance(family, Continuous) else None

    @property
    def censored(self) -> bool:
        """Whether it has limits that differ from unit to unit, which a replicate cannot be given."""
        family = self.variable.family
        return isinstance(family, Continuous) and family.censored and not self.steps

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        """A value lies above the first and at or below the second, or equals both."""
        if isinstance(family := self.variable.family, Continuous):
            return family.recording.low[self.present], family.recording.high[self.present]
        return self.values - 1, self.values

    @cached_property
    def values(self) -> Floats:
        return (self.steps.numbers * self.steps.size if self.steps else self.variable.values)[self.present]

    def as_recorded(self, true_values: Floats) -> Floats:
        """From a value for every unit."""
        values, steps = true_values[self.present], self.steps
        return np.minimum(np.floor(values / steps.size + steps.below), steps.top) * steps.size if steps else values

    @cached_property
    def top_level(self) -> Level | None:
        """The coarsest level that has enough units to compare, if its units hold several values."""
        for level in sorted(self.model.levels, key=lambda level: level.size):
            nested = constant_within(level.codes, self.variable.level.codes)
            if nested and _FEWEST_TOP_UNITS <= level.size <= len(self.rows) / 2:
                return level
        return None

    @cached_property
    def owners(self) -> Ints:
        """For each value, the mouth that it comes from, as far as the spec tells."""
        data = self.model.data
        for level in self.model.levels:
            keys = list(level.keys)
            if data.tooth_column in keys[1:]:
                above = (level.keys[key].codes for key in keys[: keys.index(data.tooth_column)])
                return group(above, level.size)[0][level.codes[self.rows]]
        for graph in self.model.graphs:
            if graph.tooth is not None:
                return graph.mouth[graph.level.codes[self.rows]]
        declared = [data.level(name) for name in data.declared_levels if name.name != data.tooth_column]
        coarser = [level for level in declared or self.model.levels if level.size < data.size]
        return max(coarser, key=lambda level: level.size).codes[self.rows] if coarser else self.rows

    def people(self, cells: Ints, size: int) -> Ints:
        """How many mouths stand behind each of `size` cells, given each value's cell."""
        return np.bincount(cells[group((cells, self.owners), len(cells))[1]], minlength=size)


def columns(model: BoundModel) -> list[Column]:
    """Outcomes first, then the covariates that have a line only because of their blanks."""
    blank = {v: np.isnan(np.array(v.family.recorded())) for v in model.variables if not v.internal}
    found = (Column(model, variable, np.asarray(~each.all(axis=0))) for variable, each in blank.items())
    return sorted((column for column in found if column.present.any()), key=lambda c: is_imputed(c.variable))


def is_imputed(variable: Variable) -> bool:
    """Whether it is a recorded covariate of another variable, rather than an outcome or the truth behind a reading."""
    users = (
        user
        for user in variable.dependants
        for p in user.family.predictors
        for term in p.terms
        if variable in term.parents
    )
    return not variable.latent and any(users)

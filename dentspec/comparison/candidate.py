"""One of the fits being compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentspec.arrays import Bools, Ints
from dentspec.comparison.outcomes import is_recorded, outcomes
from dentspec.data.columns import Level
from dentspec.errors import DentspecError
from dentspec.features.autologistic.family import Autologistic
from dentspec.features.autologistic.term import Neighbors, NeighborSum
from dentspec.graph.program import Program
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable
from dentspec.plan.given import for_likelihood
from dentspec.results.record import Record


@dataclass(eq=False)
class Candidate:
    name: str
    record: Record

    def __post_init__(self) -> None:
        if self.record.prior_only:
            message = f"{self.name} holds draws from the priors alone, so it has no fit to the data to judge"
            raise DentspecError(message, hint="fit it without --prior-only")
        try:
            self.model: BoundModel = self.record.model
        except DentspecError as error:
            raise DentspecError(f"{self.name}: {error.message}", error.span, error.hint) from error
        self.outcomes: list[Variable] = sorted(outcomes(self.model), key=lambda variable: variable.name)
        if not self.outcomes:
            raise DentspecError(f"{self.name} has no outcome: each of its recorded variables is a covariate")

    @cached_property
    def program(self) -> Program:
        return lower(self.model, for_likelihood(self.model))

    @property
    def pseudo(self) -> bool:
        return any(isinstance(v.family, Autologistic) and v.family.pseudo for v in self.model.variables)

    @property
    def recorded_rows(self) -> Bools:
        """Those with an outcome."""
        return np.asarray(np.any([is_recorded(v)[v.level.codes] for v in self.outcomes], axis=0))


def neighbor_sums(model: BoundModel) -> Iterator[NeighborSum]:
    return (term.amount for predictor in model.predictors for term in predictor.terms if isinstance(term, Neighbors))


def keeps_edges(amount: NeighborSum, codes: Ints) -> bool:
    """Whether neighbors always have the same code."""
    ends = codes[amount.graph.level.first][amount.graph.edges]
    return bool((ends[:, 0] == ends[:, 1]).all())


def pointwise_level(model: BoundModel, program: Program) -> Level:
    """The finest level whose units each have a likelihood of their own."""
    pointwise = program.pointwise
    assert pointwise is not None
    levels = (model.data.row_level(), *(variable.level for variable in model.variables), *model.levels)
    return next(level for level in levels if (level.name, level.size) == (pointwise.level, pointwise.size))

"""A model at point estimates, row by row: its posterior means, or the planner's rough fit."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentspec.analysis.findings import Fitted
from dentspec.arrays import Floats
from dentspec.features.misclassified.rates import PlainRate, Rate
from dentspec.graph.expr import ARRAY_FUNCTIONS
from dentspec.model.parameter import Parameter
from dentspec.model.predictor import Predictor
from dentspec.model.terms import GroupTerm, Term
from dentspec.model.variable import Variable
from dentspec.plan.pilot import rough_fit


class Point(ABC):
    @abstractmethod
    def means(self, parameter: Parameter) -> Floats:
        """One for each label, and 0 for a reference."""

    @abstractmethod
    def effects(self, predictor: Predictor, group: GroupTerm) -> Floats: ...

    def term(self, predictor: Predictor, term: Term) -> Floats | float:
        if (design := term.design()) is not None:
            if isinstance(term, GroupTerm):
                return design.values * self.effects(predictor, term)[design.codes]
            if term.coefficient is not None:
                return design.values * self.means(term.coefficient)[design.codes]
        return term.known_part()

    def rate(self, rate: Rate) -> Floats:
        """A sensitivity or specificity in each row of the main table, then of any validation table."""
        if isinstance(rate, PlainRate):
            return self.means(rate.parameter)[rate.groups]
        (predictor,) = rate.predictors
        return np.asarray(ARRAY_FUNCTIONS["ilogit"](sum(self.term(predictor, term) for term in predictor.terms)))


@dataclass(frozen=True, eq=False)
class Estimates(Point):
    fitted: Fitted

    @cached_property
    def draws(self) -> dict[str, Floats]:
        """Chain by draw, for each summarised parameter."""
        outputs = self.fitted.run.draws.outputs
        return {output.name: outputs[:, :, column] for column, output in enumerate(self.fitted.program.outputs)}

    def means(self, parameter: Parameter) -> Floats:
        means = np.zeros(len(parameter.priors))
        for position, name, _ in parameter.elements():
            means[position] = self.draws[name].mean() if name in self.draws else 0.0
        return means

    def effects(self, predictor: Predictor, group: GroupTerm) -> Floats:
        name = f"{predictor.owner}.{predictor.prefix}effect({group.name})"
        return self._of_units(name, "mean", np.zeros(group.level.size))

    def chance(self, variable: Variable) -> Floats:
        """Each unit's probability that a binary variable is 1."""
        return self._of_units(variable.name, "probability", variable.guess)

    def _of_units(self, name: str, statistic: str, otherwise: Floats) -> Floats:
        values = otherwise.copy()
        for result in self.fitted.run.units:
            if result.output.name == name and ("", statistic) in result.columns:
                values[result.output.units] = result.columns["", statistic]
        return values


class Rough(Point):
    def __init__(self, predictors: list[Predictor]) -> None:
        self._found: dict[object, Floats] = {}
        for predictor in predictors:
            estimates = rough_fit(predictor)
            # The rough intercept stands at the covariates' means.
            shift = sum(estimate.shares @ estimate.effects for estimate in estimates)
            for estimate in estimates:
                term = estimate.term
                self._found[term.coefficient or term] = estimate.effects - shift * (term is predictor.intercept)

    def means(self, parameter: Parameter) -> Floats:
        found, means = self._found.get(parameter, parameter.guess.centre), np.zeros(len(parameter.priors))
        for cell, _, prior in parameter.elements():
            fixed = prior.constants if prior.fixed else None
            means[cell] = fixed[0] if fixed else np.broadcast_to(found, len(means))[cell]
        return means

    def effects(self, predictor: Predictor, group: GroupTerm) -> Floats:
        return self._found.get(group, np.zeros(group.level.size))

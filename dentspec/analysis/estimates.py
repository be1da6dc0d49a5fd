"""A fitted model at its posterior means, row by row."""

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


@dataclass(frozen=True, eq=False)
class Estimates:
    fitted: Fitted

    @cached_property
    def draws(self) -> dict[str, Floats]:
        """Chain by draw, for each summarised parameter."""
        outputs = self.fitted.run.draws.outputs
        return {output.name: outputs[:, :, column] for column, output in enumerate(self.fitted.program.outputs)}

    def means(self, parameter: Parameter) -> Floats:
        """One for each label, and 0 for a reference."""
        means = np.zeros(len(parameter.priors))
        for position, name, _ in parameter.elements():
            means[position] = self.draws[name].mean() if name in self.draws else 0.0
        return means

    def chance(self, variable: Variable) -> Floats:
        """Each unit's probability that a binary variable is 1."""
        return self._of_units(variable.name, "probability", variable.guess)

    def term(self, predictor: Predictor, term: Term) -> Floats | float:
        if (design := term.design()) is None:
            return term.known_part()
        effects = np.zeros(len(design.means))
        if isinstance(term, GroupTerm):
            effects = self._of_units(f"{predictor.owner}.{predictor.prefix}effect({term.name})", "mean", effects)
        elif term.coefficient is not None:
            effects = self.means(term.coefficient)
        return design.values * effects[design.codes]

    def rate(self, rate: Rate) -> Floats:
        """A sensitivity or specificity in each row of the main table, then of any validation table."""
        if isinstance(rate, PlainRate):
            return self.means(rate.parameter)[rate.groups]
        (predictor,) = rate.predictors
        return np.asarray(ARRAY_FUNCTIONS["ilogit"](sum(self.term(predictor, term) for term in predictor.terms)))

    def _of_units(self, name: str, statistic: str, otherwise: Floats) -> Floats:
        values = otherwise.copy()
        for result in self.fitted.run.units:
            if result.output.name == name and ("", statistic) in result.columns:
                values[result.output.units] = result.columns["", statistic]
        return values

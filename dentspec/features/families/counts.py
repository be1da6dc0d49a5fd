"""`poisson` and `negative_binomial`, on the log link."""

import numpy as np

from dentspec.arrays import Floats
from dentspec.graph.expr import Expr, Law, exp, law
from dentspec.model.choices import Guess
from dentspec.model.lowering import Loop
from dentspec.model.predictor import Predictor, Scale, Working
from dentspec.model.priors import POSITIVE, default
from dentspec.model.recorded import new_variable, outcome, require, whole
from dentspec.model.scope import Line, Scope
from dentspec.model.variable import Family


def count_working(counts: Floats, exposure: Floats | float = 1.0, shape: float = np.inf) -> Working:
    def working(predictor: Floats) -> tuple[Floats, Floats]:
        mean = exposure * np.exp(predictor.clip(-50, 50))
        damping = 1 + mean / shape
        return (counts - mean) / damping, mean / damping

    return working


class Poisson(Family):
    name, kind, support = "poisson", "count", POSITIVE

    def __init__(self, scope: Scope, line: Line) -> None:
        values = outcome(scope, line, self.name)
        require(scope, line, values, whole(values), f"`{line.name}` must be a count: a whole number, 0 or more")
        variable = new_variable(scope, line, self, values, 1.0)
        self.counts = values[variable.known]
        scale = Scale(float(np.log((self.counts.sum() + 0.5) / (len(self.counts) + 0.5))))
        self.predictor = Predictor(variable.name, "", "log_mean", line.level.first[variable.known], scale)
        self.predictor.working = lambda: count_working(self.counts, shape=self.rough_shape())
        self.predictors = [scope.fill(self.predictor, line.formula, line, variable)]

    def rough_shape(self) -> float:
        return np.inf

    def mean(self, loop: Loop) -> Expr:
        return exp(self.predictor.lower(loop))

    def law(self, loop: Loop) -> Law:
        return law("poisson", self.mean(loop))

    def describe(self) -> str:
        return f"{self.name.replace('_', ' ')}, log link"


class NegativeBinomial(Poisson):
    name = "negative_binomial"

    def __init__(self, scope: Scope, line: Line) -> None:
        super().__init__(scope, line)
        prior, guess = default("lognormal", 1, 2), Guess(self.rough_shape(), 0.5)
        self.shape = scope.parameter(line.name.name, "shape", POSITIVE, prior, guess, line.name.span)

    def rough_shape(self) -> float:
        mean, variance = (float(self.counts.mean()), float(self.counts.var())) if len(self.counts) else (1.0, 2.0)
        return float(np.clip(mean**2 / max(variance - mean, 1e-9), 0.1, 20))

    def law(self, loop: Loop) -> Law:
        return law("negative_binomial", self.mean(loop), self.shape.value(loop.build))

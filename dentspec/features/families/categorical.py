"""`categorical`: a multinomial logit, with a predictor for each category but the reference."""

import numpy as np

from dentspec.errors import DentspecError
from dentspec.expr import labelled
from dentspec.features.families.binomial import logistic_working
from dentspec.graph.expr import ONE, Along, Law, Plate, Position, Reduce, Ref, exp
from dentspec.limits import MAX_CATEGORIES
from dentspec.model.lowering import Loop
from dentspec.model.predictor import Predictor, Scale, Working
from dentspec.model.recorded import new_variable, per_unit
from dentspec.model.scope import Line, Scope
from dentspec.model.variable import Family


class Categorical(Family):
    name, kind = "categorical", "category"

    def __init__(self, scope: Scope, line: Line) -> None:
        if line.statement.latent:
            message = "a latent variable cannot be `categorical`: nothing would say which category is which"
            raise DentspecError(message, line.name.span, "use `bernoulli`, with `misclassified` readings")
        factor = scope.data.categories(line.name)
        if not 2 <= len(factor.labels) <= MAX_CATEGORIES:
            message = f"`categorical` needs 2 to {MAX_CATEGORIES} categories, and `{line.name}` has"
            raise DentspecError(f"{message} {len(factor.labels):,}", line.name.span)
        values = per_unit(scope, line, line.name, np.where(factor.blank, np.nan, factor.codes))
        variable = new_variable(scope, line, self, values, 0.0)
        variable.labels = factor.labels
        commonest = np.bincount(values[variable.known].astype(np.int64), minlength=1).argmax()
        variable.guess = np.where(variable.known, values, commonest)
        self.predictors = [self._predictor(scope, line, code) for code in range(1, len(factor.labels))]

    def _predictor(self, scope: Scope, line: Line, code: int) -> Predictor:
        variable = self.variable
        units = np.isin(variable.values, (0, code))

        def working() -> Working:
            return logistic_working((variable.values[units] == code).astype(float), 1.0)

        owner = labelled(variable.name, variable.labels[code])
        predictor = Predictor(owner, "", "log_odds", line.level.first[units], Scale(), working=working)
        return scope.fill(predictor, line.formula, line, variable)

    def law(self, loop: Loop) -> Law:
        build, name, k = loop.build, self.variable.name, Plate("k", self.variable.states)
        each = [ONE, *(exp(predictor.lower(loop)) for predictor in self.predictors)]
        used = {part for odds in each for part in odds.walk()}
        plates = [plate for plate in (loop.plate, *loop.states.values()) if plate in used]
        odds = Ref(build.name(f"{name}.odds", loop.name))
        for code, value in enumerate(each):
            build.set(odds.at(*plates, Position(code)), value, self.variable.labels[code])
        total = build.define(f"{name}.total", plates, Reduce("sum", odds.at(*plates, k), k), qualifier=loop.name)
        chances = build.define(f"{name}.p", (*plates, k), odds.at(*plates, k) / total, qualifier=loop.name)
        return Law("categorical", (Along(chances, k),))

    def describe(self) -> str:
        return f"categorical, against the reference {self.variable.labels[0]}"

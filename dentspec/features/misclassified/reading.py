"""`w ~ misclassified(x)`: a reading that is right with one probability if `x` is 1, and another if it is 0."""

import numpy as np

from dentspec import expr as syntax
from dentspec.errors import DentspecError
from dentspec.features.hidden import keep_hidden
from dentspec.features.misclassified import validation
from dentspec.features.misclassified.rates import FormulaRate, PlainRate, Rate
from dentspec.graph.builder import Part
from dentspec.graph.expr import Expr, Law, Ref, law
from dentspec.model.covariates import Amount, covariate
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.priors import UNIT
from dentspec.model.recorded import new_variable, outcome, require
from dentspec.model.scope import Line, Scope
from dentspec.model.variable import Family, Variable


class Misclassified(Family):
    name, kind, support = "misclassified", "binary", UNIT
    OPTIONS = ("validation", "truth", "count", "cut", "by", "sensitivity", "specificity")

    def __init__(self, scope: Scope, line: Line) -> None:
        if line.statement.latent or not isinstance(line.formula, syntax.Name):
            hint = "write `reading ~ misclassified(truth)`, where `reading` is a column"
            raise DentspecError(
                "`misclassified` relates a column to the name of its true value", line.formula.span, hint
            )
        values = outcome(scope, line, self.name)
        require(scope, line, values, np.isin(values, (0, 1)), f"`{line.name}` must be 0 or 1")
        variable = new_variable(scope, line, self, values, 0.3)
        self.line, self.truth = line, self._truth(scope, line.formula, variable)
        if not line.constant(self.truth.inputs()):
            message = f"`{line.name}` has `per = {line.level.name}`, but `{line.formula}` can vary within one"
            raise DentspecError(message, line.formula.span, f"add `per = {line.level.name}` to its line too")
        self.validation, self.cut = validation.read(scope, line, line.formula), line.options.flag("cut")
        table = self.validation.table if self.validation else scope.data
        if all(word in line.options for word in ("by", "sensitivity", "specificity")):
            raise DentspecError("both rates have formulas, so put `by` in those", line.options["by"].span)
        self.sensitivity, self.specificity = (
            FormulaRate(scope, line, word, table, variable)
            if word in line.options
            else PlainRate(scope, line, word, table)
            for word in ("sensitivity", "specificity")
        )
        self.predictors = [predictor for rate in self.rates for predictor in rate.predictors]
        if self.cut and all(rate.constant for rate in self.rates):
            message = f"the error rates of `{line.name}` are fixed, so there is nothing for `cut` to estimate"
            raise DentspecError(message, line.options["cut"].span, "remove `validation` and `cut`, or those priors")

    @property
    def rates(self) -> tuple[Rate, Rate]:
        return self.sensitivity, self.specificity

    def _truth(self, scope: Scope, name: syntax.Name, variable: Variable) -> Amount:
        modelled = scope.variable(name)
        if modelled is None and not scope.data.has(name.name) and name.name not in scope.data.definitions:
            raise DentspecError(f"`{name}` is not defined", name.span, f"add a line `latent {name} ~ bernoulli(1)`")
        truth = covariate(scope, scope.data, name, variable)
        if isinstance(truth, Amount):
            direct = [parent.name for parent in truth.parents] == [name.name]
            if truth.parents[0].family.kind == "binary" if direct else not truth.parents and _is_binary(truth):
                return truth
        raise DentspecError(f"`misclassified` reads a variable that is 0 or 1, and `{name}` is not one", name.span)

    def parents(self) -> list[Variable]:
        return list(dict.fromkeys([*self.truth.parents, *super().parents()]))

    def law(self, loop: Loop) -> Law:
        return self._given(loop, self.truth.lower(loop))

    def _given(self, loop: Loop, truth: Expr) -> Law:
        sensitivity, specificity = (rate.value(loop) for rate in self.rates)
        positive = truth * sensitivity + (1 - truth) * (1 - specificity)
        return law("bernoulli", loop.define(f"{self.variable.name}.p", positive))

    def simulate(self, build: Lowering) -> Ref:
        """The validation table is scored again too, under the name of its purpose."""
        if table := self.validation:
            loop, name = build.loop(table.rows, "validated"), self.variable.name
            scores = build.draw(
                loop.target(f"{name}.score"), self._given(loop, loop.own_values("truth", table.truth)), None
            )
            keep_hidden(build, validation.purpose(name), scores)
        return super().simulate(build)

    def lower_extras(self, build: Lowering) -> None:
        if self.validation is None:
            return
        name, table = self.variable.name, self.validation
        with build.section(Part.LIKELIHOOD, f"{name}: how often it was right in {table.table.side.name}"):
            for state, word, rate in ((1, "positive", self.sensitivity), (0, "negative", self.specificity)):
                if (chosen := table.truth == state).any():
                    loop = build.loop(table.rows[chosen], f"truly_{word}")
                    target = loop.target(f"{name}.right_{word}")
                    build.data[target.name] = (table.reading[chosen] == state).astype(float)
                    build.draw(target, law("bernoulli", rate.value(loop)), None)
                    build.cut += [target.name] * self.cut

    def describe(self) -> str:
        return f"a fallible reading of {self.truth.name}"


def _is_binary(amount: Amount) -> bool:
    return bool(np.isin(amount.guess(), (0, 1)).all())

"""`bernoulli` and `binomial`, with logit, probit and complementary log-log links."""

from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Floats
from dentspec.errors import DentspecError
from dentspec.graph.expr import ARRAY_FUNCTIONS, Expr, Law, call, law
from dentspec.model.lowering import Loop
from dentspec.model.predictor import Predictor, Scale, Working
from dentspec.model.priors import UNIT
from dentspec.model.recorded import new_variable, outcome, require, unit_numbers, whole
from dentspec.model.scope import Line, Scope
from dentspec.model.variable import Family, Kind


@dataclass(frozen=True)
class Link:
    inverse: str
    meaning: str
    logits: float  # about how many logits one of its units is worth


LINKS = {
    "logit": Link("ilogit", "log_odds", 1.0),
    "probit": Link("phi", "probit", 1.7),
    "cloglog": Link("icloglog", "cloglog", 1.2),
}


def logistic_working(successes: Floats, trials: Floats | float, logits: float = 1.0) -> Working:
    def working(predictor: Floats) -> tuple[Floats, Floats]:
        p = ARRAY_FUNCTIONS["ilogit"](logits * predictor)
        return logits * (successes - trials * p), logits**2 * trials * p * (1 - p)

    return working


class Bernoulli(Family):
    name, support = "bernoulli", UNIT
    kind: Kind = "binary"
    OPTIONS: tuple[str, ...] = ("link",)

    def __init__(self, scope: Scope, line: Line) -> None:
        self.link_name = line.options.choice("link", LINKS, "logit")
        self.link = LINKS[self.link_name]
        values = outcome(scope, line, self.name)
        self.trials = self._trials(scope, line, values)
        variable = new_variable(scope, line, self, values, 0.3)
        units = variable.known if variable.known.any() else ~variable.known
        self._units = units
        scale = Scale(0.0, 1 / self.link.logits)
        self.predictor = Predictor(variable.name, "", self.link.meaning, line.level.first[units], scale)
        self.predictor.working = self._working
        self.predictor.gibbs = self.kind == "binary" and self.link_name != "cloglog"
        self.predictors = [scope.fill(self.predictor, line.formula, line, variable)]

    def _trials(self, scope: Scope, line: Line, values: Floats) -> Floats:
        hint = f"recode it with `let`, or declare a code for blanks with `missing ... in {line.name}`"
        require(scope, line, values, np.isin(values, (0, 1)), f"`{line.name}` must be 0 or 1", hint)
        return np.ones(len(values))

    def _working(self) -> Working:
        successes, trials = self.variable.guess[self._units], self.trials[self._units]
        if self.variable.latent:
            # A guess is shrunk towards the mean by the share that is uncertain; undo that, and count it as less.
            trials = trials * self.variable.certainty
            successes = successes - (1 - self.variable.certainty) * successes.mean()
        return logistic_working(successes, trials, self.link.logits)

    def probability(self, loop: Loop) -> Expr:
        return call(self.link.inverse, self.predictor.lower(loop))

    def law(self, loop: Loop) -> Law:
        return law("bernoulli", self.probability(loop))

    def describe(self) -> str:
        return f"{self.name}, {self.link_name} link"


class Binomial(Bernoulli):
    name, kind, support = "binomial", "count", (0.0, np.inf)
    OPTIONS = ("link", "trials")

    def _trials(self, scope: Scope, line: Line, values: Floats) -> Floats:
        if "trials" not in line.options:
            raise DentspecError(
                f"`{self.name}` needs the number of trials", line.statement.family.span, "add `trials = n`"
            )
        source = line.options["trials"]
        self._trials_name = str(source) if source.names() else "trials"
        trials = unit_numbers(scope, line, source, "`trials`")
        require(scope, line, trials, whole(trials) & np.isfinite(trials), "`trials` must be a whole number, 0 or more")
        require(scope, line, values, ~np.isnan(trials), f"`{line.name}` must be blank where `{source}` is")
        require(scope, line, values, whole(values), f"`{line.name}` must be a whole number, 0 or more")
        require(scope, line, values, values <= trials, f"`{line.name}` cannot exceed `{source}`")
        return np.nan_to_num(trials)

    def size(self, loop: Loop) -> Expr:
        return loop.values(self._trials_name, self.variable.of_rows(self.trials))

    def law(self, loop: Loop) -> Law:
        return law("binomial", self.probability(loop), self.size(loop))

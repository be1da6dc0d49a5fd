"""A sensitivity or a specificity: one number, one for each level of `by`, or a formula on the logit scale."""

from abc import ABC, abstractmethod

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.errors import DentspecError
from dentspec.features.families.binomial import logistic_working
from dentspec.graph.expr import Expr, Position, call, total, wrap
from dentspec.model.choices import Guess
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.parameter import Parameter
from dentspec.model.predictor import Predictor, Scale
from dentspec.model.priors import UNIT, Prior, default
from dentspec.model.scope import Line, Scope, Table
from dentspec.model.variable import Variable

# A rate fixed at 0 or 1 is used this far inside, since the log of the other outcome must be finite.
_EDGE = 1e-12


def beta_like(prior: Prior) -> tuple[float, float]:
    """The arguments of a beta distribution with about this prior's mean and variance."""
    low, high = max(prior.support[0], 0.0), min(prior.support[1], 1.0)
    mean, sd = prior.moments() or ((low + high) / 2, (high - low) / 12**0.5)
    mean = min(max(mean, _EDGE), 1 - _EDGE)
    total = mean * (1 - mean) / sd**2 - 1 if sd else 1e9
    return (mean * total, (1 - mean) * total) if total > 0 else (1.0, 1.0)


class Rate(ABC):
    parameter: Parameter  # the rate itself, or its formula's intercept
    predictors: list[Predictor]

    @abstractmethod
    def value(self, loop: Loop) -> Expr: ...

    @abstractmethod
    def _typical(self, build: Lowering, at: Expr) -> Expr: ...

    @abstractmethod
    def _on_own_scale(self, probability: Expr) -> Expr: ...

    @abstractmethod
    def learn(self, rows: Ints, right: Floats, weight: Floats, overall: float) -> None:
        """Start from rough evidence: in each row, `right` correct readings of `weight`."""

    @property
    def constant(self) -> bool:
        """Whether the spec fixes all of it at numbers."""
        terms = [term for predictor in self.predictors for term in predictor.terms]
        parameters = [self.parameter, *(term.coefficient for term in terms if term.coefficient)]
        fixed = all(prior.fixed and prior.constants for each in parameters for _, _, prior in each.elements())
        return fixed and not any(term.level for term in terms)

    def stated_counts(self) -> tuple[float, float]:
        """What a stated prior is roughly worth: correct readings, and readings."""
        return 0.0, 0.0

    def highest(self) -> Floats:
        """The most that the prior allows, in each group."""
        return np.ones(1)

    def keep_above_chance(self, other: "Rate") -> None:
        """Restrict this rate to exceed 1 less the other, at typical covariates."""

        def floor(build: Lowering, at: Expr) -> Expr:
            labels = other.parameter.labels
            matched = [at] if labels in (None, self.parameter.labels) else map(Position, range(len(labels or "")))
            typical = [other._typical(build, position) for position in matched]
            return self._on_own_scale(1 - total(typical) / len(typical))

        def implied_floor(build: Lowering, at: Expr) -> Expr:
            if other.parameter.labels and other.parameter.labels == self.parameter.labels:
                return other._on_own_scale(build.array(f"{other.parameter.name}_least", 1 - self.highest()).at(at))
            return other._on_own_scale(wrap(1 - float(self.highest().min())))

        self.parameter.above = floor
        # A prior that caps this rate puts a floor under the other, and chains must start above that.
        if (self.highest() < 1).any():
            other.parameter.above = implied_floor


class PlainRate(Rate):
    def __init__(self, scope: Scope, line: Line, name: str, table: Table) -> None:
        by = line.options.get("by")
        self._by_name, self.by = str(by), scope.grouping(by, table, line) if by else None
        self.groups = self.by.codes if self.by else np.zeros(table.size, dtype=np.int64)  # of each row
        self.predictors = []
        self.parameter = scope.parameter(
            line.name.name,
            name,
            UNIT,
            default("beta", 1, 1),
            Guess(0.8, 0.3),
            line.name.span,
            labels=self.by.labels if self.by else None,
            dimension=self._by_name,
        )

    def value(self, loop: Loop) -> Expr:
        rate = self._typical(loop.build, loop.positions(self._by_name, self.by.codes) if self.by else Position(0))
        at_edge = any(p.fixed and p.constants in ((0.0,), (1.0,)) for _, _, p in self.parameter.elements())
        return call("max", _EDGE, call("min", 1 - _EDGE, rate)) if at_edge else rate

    def _typical(self, build: Lowering, at: Expr) -> Expr:
        return self.parameter.value(build, at)

    def _on_own_scale(self, probability: Expr) -> Expr:
        return probability

    def stated_counts(self) -> tuple[float, float]:
        right, wrong = beta_like(next(prior for _, _, prior in self.parameter.elements()))
        readings = max(right + wrong - 2, 0.0)
        return right / (right + wrong) * readings, readings

    def highest(self) -> Floats:
        return np.array([min(prior.support[1], 1.0) for _, _, prior in self.parameter.elements()])

    def learn(self, rows: Ints, right: Floats, weight: Floats, overall: float) -> None:
        self.parameter.guess = Guess(overall, 0.3)


class FormulaRate(Rate):
    def __init__(self, scope: Scope, line: Line, name: str, table: Table, variable: Variable) -> None:
        self.predictor = Predictor(variable.name, f"{name}.", "log_odds", np.arange(table.size), Scale(1.0))
        self.predictors = [scope.fill(self.predictor, line.options[name], line, variable, table)]
        if self.predictor.intercept is None or self.predictor.intercept.coefficient is None:
            raise DentspecError(f"the formula for `{name}` needs an intercept", line.options[name].span)
        self.parameter = self.predictor.intercept.coefficient

    def value(self, loop: Loop) -> Expr:
        return call("ilogit", self.predictor.lower(loop))

    def _typical(self, build: Lowering, at: Expr) -> Expr:
        return call("ilogit", self.parameter.shifted(build, at) + self.predictor.anchor(build).rest)

    def _on_own_scale(self, probability: Expr) -> Expr:
        return call("logit", probability)

    def learn(self, rows: Ints, right: Floats, weight: Floats, overall: float) -> None:
        self.predictor.rows, self.predictor.working = rows, lambda: logistic_working(right, weight)

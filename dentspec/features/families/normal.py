"""`normal` and `lognormal`, with one sigma or one for each level of a factor."""

from functools import partial
from math import inf

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Bools, Floats
from dentspec.features.families import measurement, recording
from dentspec.features.families.continuous import Continuous
from dentspec.features.terms.dirichlet import Dirichlet
from dentspec.features.terms.fixed import PRIOR_REACH
from dentspec.graph.expr import Expr, Law, call, law, log
from dentspec.model.choices import Guess
from dentspec.model.covariates import Amount, covariate
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.predictor import Predictor, Scale, Working
from dentspec.model.priors import POSITIVE, default
from dentspec.model.scope import Line, Scope

# In sds from the rough fit. BUGS has no logarithm of the normal tail, which underflows at 38.
_FAR = 8


class Normal(Continuous):
    name, meaning = "normal", "mean"
    OPTIONS = (*recording.OPTIONS, "sigma")

    def __init__(self, scope: Scope, line: Line) -> None:
        super().__init__(scope, line)
        variable = self.variable
        hidden = line.statement.latent and not variable.informed
        if hidden:
            self.middle = measurement.rough_values(scope, line, self.support == POSITIVE)
        self._units = units = ~np.isnan(self.middle)
        self._rough = np.log(self.middle[units]) if self.support == POSITIVE else self.middle[units]
        self._far = np.zeros(len(units), dtype=bool)
        if units.any():
            variable.guess = np.where(units, self.middle, np.median(self.middle[units]))
        centre, spread = (float(self._rough.mean()), float(self._rough.std())) if units.any() else (0.0, 1.0)
        scale = Scale(centre, spread or abs(centre) or 1.0, PRIOR_REACH * abs(self._mean_offset(scope, line)))
        rows = line.level.first[units if units.any() else ~units]
        self.predictor = Predictor(variable.name, "", self.meaning, rows, scale)
        self.predictor.working = self._working if units.any() else None
        self.predictors = [scope.fill(self.predictor, line.formula, line, variable)]
        # With latent values or atoms in it, glm takes a time to find its block that grows as the square of the rows.
        unknown = any(parent.internal or (parent.latent and not parent.states) for parent in self.parents())
        self.predictor.gibbs = not (self.censored or hidden or unknown)
        by = line.options.get("sigma")
        self._by_name, self.sigma_by = str(by or ""), None if by is None else scope.grouping(by, within=line)
        self.sigma = scope.parameter(
            variable.name,
            "sigma",
            POSITIVE,
            default("half_normal", PRIOR_REACH * scale.spread),
            Guess(0.7 * scale.spread, 0.3),
            line.name.span,
            labels=self.sigma_by.labels if self.sigma_by else None,
            dimension=self._by_name,
        )
        self.reading = measurement.reading(self.predictor, self.sigma_by) if self.recording.steps else None
        if hidden:
            scope.final_checks.append(partial(measurement.check_identified, scope, variable, self.sigma))

    def _mean_offset(self, scope: Scope, line: Line) -> float:
        """How far offsets move the intercept from the mean of the values, which its default prior must allow for."""
        offsets = (c for c in line.formula.walk() if isinstance(c, syntax.Call) and c.function == "offset")
        amounts = (covariate(scope, scope.data, source, self.variable) for c in offsets for source in c.arguments)
        return sum(float(amount.guess().mean()) for amount in amounts if isinstance(amount, Amount))

    def _working(self) -> Working:
        least = (0.03 * self.predictor.scale.spread) ** 2
        codes = self.sigma_by.codes[self.predictor.rows] if self.sigma_by else np.zeros(len(self._rough), dtype=int)
        counts = np.bincount(codes, minlength=len(self.sigma.priors))

        def working(predictor: Floats) -> tuple[Floats, Floats]:
            residuals = self._rough - predictor
            pooled = max(float(np.mean(residuals**2)), least)
            # The pooled variance counts as two more rows of each level, which may have few.
            variances = (np.bincount(codes, residuals**2, len(counts)) + 2 * pooled) / (counts + 2)
            self.sigma.guess = Guess(np.sqrt(variances), 0.3)
            self._far[self._units] = residuals**2 > _FAR**2 * variances[codes]
            return residuals / variances[codes], 1 / variances[codes]

        return working

    def sampled(self, build: Lowering) -> Bools:
        """Without conjugate updates, each atom of a Dirichlet process would cost many passes over its rows."""
        plan, sampled = build.plan, super().sampled(build)
        if plan.data != "used" or not plan.conjugate or any(parent in plan.summed for parent in self.parents()):
            return sampled
        for term in self.predictor.terms:
            if isinstance(term, Dirichlet):
                sampled |= term.active[self.variable.level.first]
        return sampled | self._far

    def lower_extras(self, build: Lowering) -> None:
        if self.reading:
            self.reading.keep(build, self.sigma)

    def _sigma(self, loop: Loop) -> Expr:
        by = self.sigma_by
        return self.sigma.value(loop.build, loop.positions(self._by_name, by.codes) if by else None)

    def law(self, loop: Loop) -> Law:
        return law(
            "normal" if self.held_as_log(loop.build) else self.name, self.predictor.lower(loop), self._sigma(loop)
        )

    def log_between(self, loop: Loop, low: Expr | None, high: Expr | None) -> Expr:
        mean, sigma = self.predictor.lower(loop), self._sigma(loop)
        low, high = (limit and (log(limit) if self.support == POSITIVE else limit) for limit in (low, high))
        return call("log_phi_between", (low - mean) / sigma if low else -inf, (high - mean) / sigma if high else inf)

    def describe(self) -> str:
        return self.name


class Lognormal(Normal):
    name, meaning, support = "lognormal", "mean_log", POSITIVE

    def held_as_log(self, build: Lowering) -> bool:
        # The log of a lognormal node would cost JAGS its conjugate updates.
        if not build.plan.hoists or build.plan.data != "used":
            return False
        return self.variable.needed or (self.censored and bool(self.sampled(build).any()))

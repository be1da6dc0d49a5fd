"""`normal` and `lognormal`, with one `sigma` or one for each level of a factor."""

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Floats
from dentspec.data.columns import Numeric
from dentspec.features.families import recording
from dentspec.features.families.continuous import Continuous
from dentspec.features.terms.fixed import PRIOR_REACH
from dentspec.graph.expr import Expr, Law, call, law, log
from dentspec.model.choices import Guess
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.predictor import Predictor, Scale, Working
from dentspec.model.priors import POSITIVE, default
from dentspec.model.scope import Line, Scope
from dentspec.syntax.spec import Relation


class Normal(Continuous):
    name, meaning = "normal", "mean"
    OPTIONS = (*recording.OPTIONS, "sigma")

    def __init__(self, scope: Scope, line: Line) -> None:
        super().__init__(scope, line)
        variable = self.variable
        if line.statement.latent and not variable.informed:
            self.middle = self._measured(scope, line)
        units = ~np.isnan(self.middle)
        self._rough = np.log(self.middle[units]) if self.support == POSITIVE else self.middle[units]
        if units.any():
            variable.guess = np.where(units, self.middle, np.median(self.middle[units]))
        centre, spread = (float(self._rough.mean()), float(self._rough.std())) if units.any() else (0.0, 1.0)
        scale = Scale(centre, spread or abs(centre) or 1.0)
        rows = line.level.first[units if units.any() else ~units]
        self.predictor = Predictor(variable.name, "", self.meaning, rows, scale, gibbs=not self.censored)
        self.predictor.working = self._working if units.any() else None
        self.predictors = [scope.fill(self.predictor, line.formula, line, variable)]
        by = line.options.get("sigma")
        self._by = None if by is None else (str(by), scope.grouping(by, within=line))
        self.sigma = scope.parameter(
            variable.name,
            "sigma",
            POSITIVE,
            default("half_normal", PRIOR_REACH * scale.spread),
            Guess(0.7 * scale.spread, 0.3),
            line.name.span,
            labels=self._by[1].labels if self._by else None,
            dimension=self._by[0] if self._by else "",
        )

    def _measured(self, scope: Scope, line: Line) -> Floats:
        """For a latent variable, each unit's mean of a column that has it as an offset: a scale for its priors."""
        for statement in scope.spec.all(Relation):
            offsets = (c for c in statement.family.walk() if isinstance(c, syntax.Call) and c.function == "offset")
            reads_it = any(name.name == line.name.name for offset in offsets for name in offset.names())
            if reads_it and not statement.latent and scope.data.has(statement.names[0].name):
                column = scope.data.evaluate(statement.names[0])
                if isinstance(column, Numeric) and (column.values > 0).any():
                    least = column.values[column.values > 0].min() / 2 if self.support == POSITIVE else -np.inf
                    codes, values = line.level.codes[~column.blank], column.values[~column.blank].clip(least)
                    sums, counts = (np.bincount(codes, weights, line.level.size) for weights in (values, None))
                    return np.asarray(np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0))
        return self.middle

    def _working(self) -> Working:
        least = (0.03 * self.predictor.scale.spread) ** 2

        def working(predictor: Floats) -> tuple[Floats, Floats]:
            residuals = self._rough - predictor
            variance = max(float(np.mean(residuals**2)), least)
            self.sigma.guess = Guess(variance**0.5, 0.3)
            return residuals / variance, np.full(len(residuals), 1 / variance)

        return working

    def _sigma(self, loop: Loop) -> Expr:
        return self.sigma.value(loop.build, self._by and loop.positions(self._by[0], self._by[1].codes))

    def law(self, loop: Loop) -> Law:
        return law(
            "normal" if self.held_as_log(loop.build) else self.name, self.predictor.lower(loop), self._sigma(loop)
        )

    def log_between(self, loop: Loop, low: Expr | None, high: Expr | None) -> Expr:
        mean, sigma = self.predictor.lower(loop), self._sigma(loop)
        low, high = (limit and (log(limit) if self.support == POSITIVE else limit) for limit in (low, high))
        if low is not None and high is not None:
            return call("log_phi_between", (low - mean) / sigma, (high - mean) / sigma)
        return log(call("phi", ((mean - low) if low is not None else (high or mean) - mean) / sigma))

    def describe(self) -> str:
        return self.name


class Lognormal(Normal):
    name, meaning, support = "lognormal", "mean_log", POSITIVE

    def held_as_log(self, build: Lowering) -> bool:
        # The log of a lognormal node would cost JAGS its conjugate updates.
        return self.variable.needed and build.plan.hoists and build.plan.data == "used"

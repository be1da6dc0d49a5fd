"""`weibull`: proportional hazards, with survival exp(-exp(predictor) * t^shape)."""

import numpy as np

from dentspec.arrays import Floats
from dentspec.features.families.continuous import Continuous
from dentspec.features.families.counts import count_working
from dentspec.graph.expr import ONE, ZERO, Expr, Law, call, exp, law, log
from dentspec.model.choices import Guess
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.predictor import Predictor, Scale, Working
from dentspec.model.priors import POSITIVE, default
from dentspec.model.scope import Line, Scope

# The default prior on the intercept allows for shapes of about this size.
_LARGE_SHAPE = 5.0


class Weibull(Continuous):
    name, support = "weibull", POSITIVE

    def __init__(self, scope: Scope, line: Line) -> None:
        super().__init__(scope, line)
        variable, units = self.variable, self.recording.informative
        self._events = np.isfinite(self.recording.high[units]).astype(float)
        self._times = np.where(self._events, self.middle[units], self.recording.low[units])
        self._unit = float(f"{np.exp(np.log(self._times).mean()):.2g}") if units.any() else 1.0
        reach = _LARGE_SHAPE * abs(np.log(self._unit))
        scale = Scale(-float(np.log(self._unit)), slack=float(reach))
        self.predictor = Predictor(variable.name, "", "log_rate", line.level.first[units], scale)
        self.predictor.working, self.predictor.family_shift = self._working, self._shift
        self.predictors = [scope.fill(self.predictor, line.formula, line, variable)]
        prior = default("lognormal", 0, 1.5)
        self.shape = scope.parameter(variable.name, "shape", POSITIVE, prior, Guess(1.0, 0.2), line.name.span)

    def _shift(self, build: Lowering) -> Expr:
        """Counting time in typical durations moves the intercept by this, and untangles it from the shape."""
        return self.shape.value(build) * log(self._time_unit(build))

    def _time_unit(self, build: Lowering) -> Expr:
        return ONE if self._unit == 1 else build.array(f"{self.variable.name}_unit", np.array(self._unit))

    def _working(self) -> Working:
        logs, shape = np.log(self._times / self._unit), 1.0

        def working(predictor: Floats) -> tuple[Floats, Floats]:
            nonlocal shape
            hazard, events = np.exp((predictor + shape * logs).clip(-50, 50)), self._events.sum() + 1
            score = events / shape + self._events @ logs - hazard @ logs - 1
            step = score / (events / shape**2 + hazard @ logs**2)
            shape = float(np.clip(shape + np.clip(step, -shape / 4, shape / 4), 0.2, 50))
            self.shape.guess = Guess(shape, 0.15)
            return count_working(self._events, np.exp((shape * logs).clip(-50, 50)))(predictor)

        return working

    def law(self, loop: Loop) -> Law:
        build, log_rate = loop.build, self.predictor.lower(loop)
        shift = self._shift(build) if self.predictor in build.plan.centred else ZERO
        return law("weibull", self.shape.value(build), exp(log_rate - shift))

    def log_between(self, loop: Loop, low: Expr | None, high: Expr | None) -> Expr:
        name, shape = self.variable.name, self.shape.value(loop.build)
        unit = self._time_unit(loop.build) if self.predictor in loop.build.plan.centred else ONE
        rate = loop.define(f"{name}.rate", exp(self.predictor.lower(loop)))
        before, by_end = (ZERO if limit is None else (limit / unit) ** shape for limit in (low, high))
        survived = -(rate * before)
        return survived if high is None else call("log1mexp", rate * (by_end - before)) + survived

    def describe(self) -> str:
        return "Weibull, proportional hazards"

"""What the continuous families share: one column may hold exact values and every kind of censored one."""

from abc import abstractmethod
from functools import partial

import numpy as np

from dentspec.arrays import Bools, Floats
from dentspec.errors import DentspecError
from dentspec.features.families import recording
from dentspec.graph.expr import Expr
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.priors import POSITIVE
from dentspec.model.recorded import new_variable
from dentspec.model.scope import Line, Scope
from dentspec.model.variable import Case, Family

_KNOWN_TO_BE = {"interval": "between two limits", "right": "above a limit", "left": "below a limit"}


class Continuous(Family):
    kind = "continuous"
    OPTIONS: tuple[str, ...] = recording.OPTIONS

    def __init__(self, scope: Scope, line: Line) -> None:
        self.recording = recording.read(scope, line, self.name, self.support == POSITIVE)
        self.middle = self.recording.middle(self.support == POSITIVE)
        self.censored = any(units.any() for units in self.recording.kinds().values())
        values = np.where(self.recording.exact, self.recording.low, np.nan)
        variable = new_variable(scope, line, self, values, 1.0, counts_blanks=not self.censored)
        variable.informed = bool(self.recording.informative.any())

        def refuse_use_as_covariate() -> None:
            if self.censored and variable.dependants:
                message = f"`{variable.name}` is censored or rounded, so it cannot be a covariate"
                hint = "make the true value a `latent` variable that this column measures, and use that"
                raise DentspecError(f"{message} of `{variable.dependants[0].name}`", line.name.span, hint)

        scope.final_checks.append(refuse_use_as_covariate)

    @abstractmethod
    def log_between(self, loop: Loop, low: Expr | None, high: Expr | None) -> Expr:
        """The log probability of lying between two limits, of which one may be open."""

    def recorded(self) -> list[Floats]:
        return [np.where(self.recording.informative, end, np.nan) for end in (self.recording.low, self.recording.high)]

    def sampled(self, build: Lowering) -> Bools:
        """The units whose value is sampled between its limits, if it has any, and not integrated out."""
        return np.full(self.variable.level.size, not build.plan.integrates)

    def cases(self, build: Lowering) -> list[Case]:
        name, first, cases = self.variable.name, self.variable.level.first, super().cases(build)
        sampled, logged = self.sampled(build), self.held_as_log(build)
        start = self.variable.of_rows(np.log(self.middle) if logged else self.middle)
        for kind, units in self.recording.kinds().items():
            about = f"{name}: {self.describe()}; known only to be {_KNOWN_TO_BE[kind]}"
            comment = f"{about}.\nThe value is integrated out: each row contributes that probability."
            cases.append(Case(kind, first[units & ~sampled], comment, partial(self._log_value, kind)))
            comment = f"{about}.\nIts logarithm is sampled there, which keeps updates conjugate." if logged else about
            limits, label = partial(self._limits, kind, logged), f"{kind}_sampled" if build.plan.integrates else kind
            cases.append(Case(label, first[units & sampled], comment, None, limits, start))
        return cases

    def _limits(self, kind: str, logged: bool, loop: Loop) -> tuple[Expr | None, Expr | None]:
        def limit(name: str, ends: Floats) -> Expr:
            values = self.variable.of_rows(ends)[loop.rows]
            return loop.own_values(f"log_{name}", np.log(values)) if logged else loop.own_values(name, values)

        low, high = self.recording.names
        return (
            None if kind == "left" else limit(low, self.recording.low),
            None if kind == "right" else limit(high, self.recording.high),
        )

    def _log_value(self, kind: str, loop: Loop) -> Expr:
        return self.log_between(loop, *self._limits(kind, False, loop))

"""A modelled variable, and the family that says how it arises."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from dentspec.arrays import Bools, Floats, Ints
from dentspec.data.columns import Level
from dentspec.errors import Span
from dentspec.graph.bounds import ANY, Bounds
from dentspec.graph.builder import Part
from dentspec.graph.expr import Const, Expr, Law, LogDensity, Position, Reduce, Ref, call, exp, wrap
from dentspec.graph.starts import Start
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.predictor import Predictor

if TYPE_CHECKING:
    from dentspec.model.scope import Line, Scope

type Kind = Literal["binary", "category", "count", "continuous"]


@dataclass(frozen=True, eq=False)
class Case:
    """Some units whose likelihood has one form. Without `log_value`, their recorded values follow the family's law."""

    name: str
    rows: Ints  # one table row for each unit
    comment: str
    log_value: Callable[[Loop], Expr] | None = None  # a log probability
    limits: Callable[[Loop], tuple[Expr | None, Expr | None]] | None = None  # to sample the value between instead
    start: Floats | None = None  # with `limits`: a value inside them, for each table row
    is_density: bool = False  # whether `log_value` is a log density instead, which may exceed 0


class Family(ABC):
    OPTIONS: tuple[str, ...] = ()
    name: str
    kind: Kind
    support: Bounds = ANY
    gibbs_samples: bool | None = None  # whether JAGS draws its unknown states, if it knows better than the planner
    prefers_nuts = False  # whether a Gibbs sampler is too slow on it to be the default
    cut = False  # whether its own parameters learn nothing from the main data
    variable: "Variable"
    predictors: list[Predictor]

    @abstractmethod
    def __init__(self, scope: "Scope", line: "Line") -> None:
        """Read and check the recorded values, and make the variable, its predictors and its parameters."""

    @abstractmethod
    def law(self, loop: Loop) -> Law: ...

    @abstractmethod
    def describe(self) -> str:
        """A few words for `check` and for comments, such as "Bernoulli, logit link"."""

    def parents(self) -> list["Variable"]:
        found = (parent for predictor in self.predictors for term in predictor.terms for parent in term.parents)
        return list(dict.fromkeys(found))

    def cases(self, build: Lowering) -> list[Case]:
        variable = self.variable
        return [Case(variable.name, variable.level.first[variable.known], f"{variable.name}: {self.describe()}")]

    def held_as_log(self, build: Lowering) -> bool:
        """Whether `law` is that of the variable's logarithm."""
        return False

    def sum_over(self, loop: Loop, evidence: Ref) -> Expr:
        """For a discrete variable: the log probability of `evidence`, a log-likelihood for each of its states."""
        state = loop.states[self.variable]
        joint = loop.define(f"{self.variable.name}.joint", evidence + self.log_density(loop))
        return Reduce("log_sum_exp", joint, state)

    def add_sum(self, loop: Loop, evidence: Ref, is_probability: bool) -> None:
        """Add that sum to the likelihood, for each unit."""
        target = loop.build.factor(
            loop.target(f"{self.variable.name}.fit"), self.sum_over(loop, evidence), is_probability
        )
        loop.build.likelihood[target.name] = loop.rows

    def recorded(self) -> list[Floats]:
        """All that the table says about each unit."""
        return [self.variable.values]

    def joint_units(self) -> Ints:
        """Rows with the same code have a likelihood only together."""
        return self.variable.level.codes

    def log_density(self, loop: Loop) -> Expr:
        return LogDensity(self.variable.stored(loop), self.law(loop))

    def simulate(self, build: Lowering) -> Ref:
        """Add a statement from which `evaluate.forward.draw` draws the value of every unit."""
        units = build.units(self.variable.level)
        return build.draw(units.target(self.variable.name), self.law(units), None)

    def lower_extras(self, build: Lowering) -> None:  # noqa: B027
        """Add any likelihood beyond the main table's."""


@dataclass(eq=False)
class Variable:
    name: str
    span: Span
    level: Level
    values: Floats  # for each unit; NaN where it is unknown, and codes for a categorical variable
    latent: bool = False
    labels: tuple[str, ...] = ()  # of a categorical variable
    guess: Floats = field(init=False)  # for each unit, a value or probability to start from
    family: Family = field(init=False)
    dependants: list["Variable"] = field(default_factory=list)  # those that need its unknown values
    certainty: float = 1.0  # the share of a binary variable's variance that its guesses explain
    informed: bool = False  # whether the table says anything about it directly
    internal: bool = False  # made by a term, with states that mean nothing to the user

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def needed(self) -> bool:
        """Whether it has unknown values that must be sampled or summed out."""
        return bool(self.dependants) and not self.known.all()

    @property
    def states(self) -> int:
        """How many values a binary or categorical variable has; 0 for others."""
        return {"binary": 2, "category": len(self.labels)}.get(self.family.kind, 0)

    def of_rows(self, of_units: Floats) -> Floats:
        return of_units[self.level.codes]

    def value(self, loop: Loop) -> Expr:
        stored = self.stored(loop)
        return exp(stored) if self.family.held_as_log(loop.build) else stored

    def stored(self, loop: Loop) -> Expr:
        """Its value in each row, on the scale of its law: data if it is known there, else a state or its node."""
        build, category = loop.build, self.family.kind == "category"
        if self in loop.states:
            state = loop.states[self]
            return state if category else build.array("state", np.array([0.0, 1.0])).at(state)
        units = self.level.codes[loop.rows]
        if build.plan.data == "drawn" or not self.known[units].all():
            return self.node(build).at(loop.own_positions(self.level.name, units))
        if category:
            return loop.own_positions(self.name, self.values[units].astype(np.int64))
        return loop.own_values(self._wish(build), self._on_law_scale(build, self.values[units]))

    def is_state(self, loop: Loop, state: int) -> Expr:
        value = self.stored(loop)
        return call("equals", value, Position(state)) if self.family.kind == "category" else value

    def observe(self, loop: Loop, law: Law) -> Ref:
        """The statement `value ~ law`, with the known values as its data."""
        build, units = loop.build, self.level.codes[loop.rows]
        target, values = loop.target(self._wish(build)), self._on_law_scale(build, self.values[units])
        if self.known[units].any():
            category = self.family.kind == "category"
            build.data[target.name] = np.nan_to_num(values, nan=-1).astype(np.int64) if category else values
        return build.draw(target, law, None if self.known[units].all() else self._start(loop))

    def node(self, build: Lowering) -> Ref:
        """The array of all its values, of which the unknown ones are sampled."""
        return build.once(self, lambda: self._declare(build))

    def report(self, build: Lowering, node: str | None, units: Ints, reading: str) -> None:
        """Ask for its values or state probabilities in these units, in the per-unit tables."""
        recorded = self.values[units].astype(np.int64) if node is None else None
        details = {"reading": reading, "categories": self.labels, "hidden": self.internal, "recorded": recorded}
        build.report_units(self.name, self.level, node or "", units, **details)

    def _declare(self, build: Lowering) -> Ref:
        if build.plan.data == "drawn":
            return self.family.simulate(build)
        loop, gaps = build.units(self.level), "unobserved" if self.latent else "its blanks are imputed"
        with build.section(Part.LIKELIHOOD, f"{self.name}: {self.family.describe()}; {gaps}"):
            if not any(parent in build.plan.summed for parent in self.family.parents()):
                target = self.observe(loop, self.family.law(loop))
            else:
                target = self.observe(loop, self.stand_in(build))
        build.likelihood[target.name] = np.where(self.known, loop.rows, -1)
        return target

    def stand_in(self, build: Lowering) -> Law:
        """A law for its node when its real one is inside a sum over states. The sum divides it out again."""
        values = self._on_law_scale(build, self.guess)
        return Law("normal", (wrap(values.mean()), wrap(10 * values.std() or 10)))

    def _start(self, loop: Loop) -> Start:
        build = loop.build
        guess = self._on_law_scale(build, self.guess[self.level.codes[loop.rows]])
        spread = Const(0.3 if self.family.support != ANY and not self.family.held_as_log(build) else 0.3 * guess.std())
        centre = guess.round() if self.family.kind in ("count", "category") else guess
        return Start(build.array("start", centre).at(loop.plate), spread)

    def _wish(self, build: Lowering) -> str:
        return f"log_{self.name}" if self.family.held_as_log(build) else self.name

    def _on_law_scale(self, build: Lowering, values: Floats) -> Floats:
        return np.log(values) if self.family.held_as_log(build) else values

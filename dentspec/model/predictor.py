"""A linear predictor: the terms of one formula, and how their sum is arranged for an engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.data.columns import Level
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Expr, Ref, call, total
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.parameter import Anchor
from dentspec.model.stretch import ATTENUATION, Stretch
from dentspec.model.terms import GroupTerm, Term

# Computing terms once for each unit pays only if the units are clearly fewer than the rows.
_WORTH_HOISTING = 0.6

type Working = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Scale:
    """Where a predictor lies and how much it varies, for default priors."""

    centre: float = 0.0
    spread: float = 1.0
    slack: float = 0.0  # how much further the family's own parameters can move the intercept


@dataclass(eq=False)
class Predictor:
    owner: str
    prefix: str  # before its parameters' names, as in `zero.`
    meaning: str  # what it is on its own scale, such as `log_odds`
    rows: Ints  # the table rows that inform it
    scale: Scale
    terms: list[Term] = field(default_factory=list)
    intercept: Term | None = None  # the term that every row has once: the intercept, or a factor in its place
    levels: list[Level] = field(default_factory=list)  # where its terms might be constant
    # For the planner's rough fit: given the predictor in `rows`, each row's score and information.
    working: Callable[[], Working] | None = None
    mean_offset: float = 0.0
    gibbs: bool = False  # whether JAGS's glm module samples this likelihood exactly
    family_shift: Callable[[Lowering], Expr] | None = None  # what the family would like the intercept to include

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.prefix}{self.meaning}"

    @property
    def groups(self) -> list[GroupTerm]:
        """Its group effects, finest first."""
        return sorted((term for term in self.terms if isinstance(term, GroupTerm)), key=lambda t: -t.level.size)

    @property
    def slope_spread(self) -> float:
        """How much the slopes have to account for. With no intercept, that includes the predictor's level."""
        level = 0.0 if self.intercept else np.hypot(self.scale.centre - self.mean_offset, self.scale.slack)
        return float(np.hypot(self.scale.spread, level))

    def allow_for(self, offset: Floats) -> None:
        """The other terms must be able to cancel an offset, in level and in spread."""
        if len(values := offset[self.rows]):
            self.mean_offset += float(values.mean())
            self.scale = replace(self.scale, spread=float(np.hypot(self.scale.spread, values.std())))

    @property
    def can_centre(self) -> bool:
        intercept = self.intercept.coefficient if self.intercept else None
        return intercept is not None and all(prior is not None and prior.movable for prior in intercept.priors)

    def anchor(self, build: Lowering) -> Anchor:
        parts: list[tuple[object, Expr]] = [
            (term, term.typical(build)) for term in self.terms if term is not self.intercept
        ]
        if self.family_shift is not None:
            parts.append((self, self.family_shift(build)))
        moved = [part for owner, part in parts if owner in build.plan.centred]
        return Anchor(total(moved), total(part for owner, part in parts if owner not in build.plan.centred))

    def stretch(self, build: Lowering) -> Stretch:
        groups = [group for group in self.groups if group in build.plan.stretching]

        def declare() -> Stretch:
            weight = float(f"{ATTENUATION / self.scale.spread**2:.3g}")
            value = call("sqrt", 1 + weight * total(group.sd.value(build) ** 2 for group in groups))
            note = "coefficients grow with the sd by about this factor; sampling them without it lets the sd move"
            with build.section(Part.PRIORS, f"Priors for {self.owner}"):
                factor = build.define(f"{self.owner}.{self.prefix}stretch", (), value, note)
            return Stretch(factor, float(np.sqrt(1 + weight * sum(rough_sd(build, group) ** 2 for group in groups))))

        return build.once((self, "stretch"), declare) if groups else Stretch()

    def absorbed(self, build: Lowering) -> dict[Term, list[Term]]:
        """For each group effect that is centred on other terms, those terms."""

        def assign() -> dict[Term, list[Term]]:
            found: dict[Term, list[Term]] = {}
            left = [term for term in self.terms if not _has_states(term)]
            for group in self.groups:
                if group in build.plan.forms and build.plan.forms[group].absorbs and group in left:
                    left = [term for term in left if term is not group and term.constant_within(group.level)]
                    if build.plan.forms[group].kind == "standardised":
                        left = [term for term in left if term.coefficient or term.level]
                    found[group] = left
            return found

        return build.once((self, "absorbed"), assign)

    def mean_of(self, group: GroupTerm, loop: Loop) -> Expr:
        terms = self.absorbed(loop.build).get(group, [])
        return loop.define(f"{self.owner}.{self.prefix}mean_{group.level.name}", self._sum(terms, loop))

    def lower(self, loop: Loop, terms: Sequence[Term] | None = None, part: str = "") -> Expr:
        """The whole predictor, or the sum of some of its terms under a name that ends in `part`."""
        terms = self.terms if terms is None else terms
        varying = [term for term in terms if any(parent in loop.states for parent in term.parents)]
        steady = self._sum([term for term in terms if term not in varying], loop)
        if varying:
            steady = loop.given({}).define(f"{self.name}_base", steady)
        return loop.define(f"{self.name}_{part}", steady + total(term.lower(loop) for term in varying))

    def _sum(self, terms: Sequence[Term], loop: Loop) -> Expr:
        absorbed = self.absorbed(loop.build)
        inside = {term for group in terms for term in absorbed.get(group, ())}
        terms, hoisted = [term for term in terms if term not in inside], ZERO
        for level in self.levels if loop.build.plan.hoists else ():
            if level.size <= _WORTH_HOISTING * len(loop.rows):
                constant = [term for term in terms if not _has_states(term) and term.constant_within(level)]
                if len(constant) > 1 and any(term is not self.intercept and not term.level for term in constant):
                    hoisted = self._hoisted(constant, level, loop)
                    terms = [term for term in terms if term not in constant]
                    break
        return hoisted + total(term.lower(loop) for term in terms)

    def _hoisted(self, terms: list[Term], level: Level, loop: Loop) -> Expr:
        build = loop.build

        def declare() -> str:
            units = build.units(level)
            with build.section(Part.UNITS, f"The terms of {self.owner} that are constant within each {level.name}"):
                return build.define(f"{self.name}_{level.name}", (units.plate,), self._sum(terms, units)).name

        name = build.once((self, level, *terms), declare)
        return Ref(name, (loop.positions(level.name, level.codes),))


def rough_sd(build: Lowering, group: GroupTerm) -> float:
    return float(np.mean(build.plan.guesses.get(group.sd, group.sd.guess).centre))


def _has_states(term: Term) -> bool:
    return any(parent.states for parent in term.parents)

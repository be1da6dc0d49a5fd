"""Group effects: `(1 | g)`, correlated slopes `(1 + x | g)`, and independent ones `(1 + x || g)`."""

from dataclasses import dataclass, field

import numpy as np

from dentspec import expr as syntax
from dentspec import limits
from dentspec.arrays import Array, Floats
from dentspec.data.columns import Level
from dentspec.errors import Caution, DentspecError, Span
from dentspec.features.terms import rotation
from dentspec.features.terms.coding import coded
from dentspec.features.terms.correlation import Correlation
from dentspec.features.terms.fixed import PRIOR_REACH, Product
from dentspec.graph.builder import Part
from dentspec.graph.expr import ONE, ZERO, Const, Expr, Ref, call, law, product, total
from dentspec.graph.starts import Start
from dentspec.model.choices import Form, Guess
from dentspec.model.formula import Formula, Summand, summands
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.priors import POSITIVE, default
from dentspec.model.terms import Design, GroupTerm, Term

_FAR_FROM_ZERO = 10  # sds


@dataclass(eq=False)
class Block:
    """Effects at one level that are correlated with each other."""

    correlation: Correlation
    members: list["Group"] = field(default_factory=list)


@dataclass(frozen=True, eq=False, kw_only=True)
class Shifted(Form):
    """The scaled form, less what its unit's data add to each standard normal while the sd is small."""

    score: Floats  # the slope of the log-likelihood in each effect, at 0


@dataclass(frozen=True)
class _Nodes:
    term: Ref  # what the predictor adds: the effect, with any terms that it absorbs
    effect: Ref  # the deviation alone
    standard: Expr  # its independent standard normal part, at the level's own plate


class Group(GroupTerm):
    def __init__(
        self, formula: Formula, level: Level, name: str, span: Span, slope: Product, cell: int, spread: float
    ) -> None:
        predictor, scope = formula.predictor, formula.scope
        self.name, self.span, self.level, self._predictor, self._slope = name, span, level, predictor, slope
        self._in_cell = (slope.codes() == cell).astype(float)
        self.parents = tuple(dict.fromkeys(parent for amount in slope.amounts for parent in amount.parents))
        self.can_absorb = not (slope.amounts or slope.factors)
        self._block: Block | None = None
        unit, _, covariate = name.partition(", ")
        self._title = f"Each {unit}'s slope of {covariate}" if covariate else f"Each {unit}'s effect"
        prior, prefix = default("half_normal", PRIOR_REACH * spread), predictor.prefix
        self.sd = scope.parameter(
            predictor.owner,
            f"{prefix}sd({name})",
            POSITIVE,
            prior,
            Guess(spread / 2, 0.5),
            span,
            classes=(f"{prefix}sd",),
        )
        self._reported = f"{predictor.owner}.{prefix}effect({name})"
        scope.effects[self._reported] = (level, lambda build, at: self._nodes(build).effect.at(at))

    def join(self, block: Block, name: str) -> None:
        self._block, self._row, self.can_absorb = block, block.correlation.add(name), False
        block.members.append(self)
        if len(block.members) > limits.MAX_CORRELATED:
            hint = "write `||` for independent effects"
            raise DentspecError(f"over {limits.MAX_CORRELATED} effects are correlated, the limit", self.span, hint)

    def inputs(self) -> list[Array]:
        return [self.level.codes, *self._slope.inputs()]

    def design(self) -> Design:
        return Design(self._slope.values() * self._in_cell, self.level.codes, np.zeros(self.level.size))

    def lower(self, loop: Loop) -> Expr:
        effect = self._nodes(loop.build).term.at(loop.positions(self.level.name, self.level.codes))
        in_cell = loop.values(f"is_{self.name}", self._in_cell)
        return product([effect, in_cell, *(amount.lower(loop) for amount in self._slope.amounts)])

    def declare(self, build: Lowering) -> None:
        build.report_units(self._reported, self.level, self._nodes(build).effect.name)

    def _nodes(self, build: Lowering) -> _Nodes:
        return build.once(self, lambda: self._write(build))

    def _write(self, build: Lowering) -> _Nodes:
        predictor, units, form = self._predictor, build.units(self.level), build.plan.forms.get(self, Form())
        stem, sd = f"{predictor.owner}.{predictor.prefix}", self.sd.value(build)
        if (block := self._block) and rotation.applies(build, block.members):
            effect = rotation.effect(build, block.members, block.correlation, self._row, predictor)
            return _Nodes(effect, effect, ZERO)
        shared, scale = self._correlated_part(build, sd)
        guess = build.plan.guesses.get(self, Guess(0.0, self.sd.guess.centre))
        near, within = (build.array("start", np.broadcast_to(v, self.level.size) * 1.0) for v in vars(guess).values())
        heading = f"{self._title} for {stem.rstrip('.')}" + (f": {form.reason}" if form.reason else "")
        with build.section(Part.UNITS, heading):
            absorbed = predictor.mean_of(self, units)
            mean = absorbed + units.define(f"{stem}shared_{self.name}", shared)
            wish = f"{stem}{'effect' if absorbed == ZERO else predictor.meaning}_{self.name}"
            if form.kind == "direct":
                start = Start(mean + near.at(units.plate), within.at(units.plate))
                term = build.draw(units.target(wish), law("normal", mean, scale), start)
                standard = (term - mean) / scale
            else:
                pull, width = self._standardisation(units, form, mean, scale)
                start = Start((near.at(units.plate) / scale - pull) / width, Const(1.5))
                z = build.draw(units.target(f"{stem}z_{self.name}"), law("normal", -pull / width, 1 / width), start)
                standard = pull + width * z
                term = build.set(units.target(wish), mean + scale * standard)
        if absorbed == ZERO:
            return _Nodes(term, term, standard)
        with build.section(Part.DERIVED, "Group effects as deviations from their means"):
            return _Nodes(term, build.set(units.target(f"{stem}effect_{self.name}"), term - absorbed), standard)

    def _standardisation(self, units: Loop, form: Form, mean: Expr, scale: Expr) -> tuple[Expr, Expr]:
        """Roughly the posterior mean and sd of (effect - mean) / scale. Any values give the same posterior."""
        stem = f"{self._predictor.owner}.{self._predictor.prefix}"
        if isinstance(form, Shifted):
            return scale * units.own_values(f"{stem}score_{self.name}", form.score), ONE
        if form.kind == "scaled":
            return ZERO, ONE
        estimate, information = (
            units.own_values(f"{stem}{word}_{self.name}", np.broadcast_to(values, self.level.size))
            for word, values in (("estimate", form.estimate), ("information", form.information))
        )
        left = units.define(f"{stem}unexplained_{self.name}", 1 / (1 + scale**2 * information))
        pull = units.define(f"{stem}pull_{self.name}", scale * information * left * (estimate - mean))
        return pull, units.define(f"{stem}width_{self.name}", call("sqrt", left))

    def _correlated_part(self, build: Lowering, sd: Expr) -> tuple[Expr, Expr]:
        """The mean and sd of this effect given the earlier ones of its block."""
        if self._block is None:
            return ZERO, sd
        root, earlier = self._block.correlation.root, self._block.members[: self._row]
        parts = (root(build, self._row, k) * other._nodes(build).standard for k, other in enumerate(earlier))
        return sd * total(parts), sd * root(build, self._row, self._row)


def bind(formula: Formula, source: syntax.Binary, alias: str | None) -> list[Term]:
    nested = groupings(source.right)
    if alias and len(nested) > 1:
        raise DentspecError("`as` names one term, and nested levels are several", source.span)
    return [group for grouping in nested for group in _bind_level(formula, source, grouping, alias)]


def groupings(source: syntax.Expr) -> list[syntax.Expr]:
    """`a/b` is `a` and `a:b`."""
    if not isinstance(source, syntax.Binary) or source.operator == ":":
        return [source]
    if source.operator != "/":
        hint = "for crossed levels write `(1 | a) + (1 | b)`; for their combinations, `(1 | a:b)`"
        raise DentspecError(f"`{source}` is not a level", source.span, hint)
    outer = groupings(source.left)
    return [*outer, syntax.Binary(span=source.span, operator=":", left=outer[-1], right=source.right)]


def _spreads(formula: Formula, source: syntax.Binary, slopes: dict[Summand, Product]) -> dict[Summand, float]:
    """How much each effect may plausibly vary. The intercept is the effect at covariates of 0, however far off."""
    rows, spread, spreads, distance = formula.predictor.rows, formula.predictor.scale.spread, {}, 1.0
    for summand, slope in slopes.items():
        values = slope.values()[rows] if len(rows) else np.ones(1)
        latent = any(parent.latent and parent.states for amount in slope.amounts for parent in amount.parents)
        values = np.ones(1) if latent else values
        is_measured = not np.isin(values, (0, 1)).all() and values.std() > 0
        spreads[summand] = spread / float(values.std() if is_measured else abs(values).max() or 1.0)
        distance = float(np.hypot(distance, values.mean() / values.std())) if is_measured else distance
        if is_measured and abs(values.mean()) > _FAR_FROM_ZERO * values.std() and len(slopes) > 1:
            message = f"`{summand.name}` is far from 0, where the group intercepts are defined, so they hide its slopes"
            formula.scope.cautions.append(Caution(message, source.span, f"use `center({summand.name})`"))
    return {summand: size * (1 if slopes[summand].amounts else distance) for summand, size in spreads.items()}


def _bind_level(formula: Formula, source: syntax.Binary, grouping: syntax.Expr, alias: str | None) -> list[Group]:
    level, name = formula.table.level(grouping), alias or str(grouping)
    groups: dict[str, Group] = {}
    slopes = coded(formula, summands(source.left))
    spreads = _spreads(formula, source, slopes)
    for summand, slope in slopes.items():
        if any(part.variable for part in slope.factors):
            raise DentspecError("a group slope cannot be a factor with blanks", summand.source.span)
        for cell in np.flatnonzero(slope.free):
            what = syntax.labelled(summand.name, slope.labels[cell]) if slope.labels else summand.name
            full_name = f"{name}, {what}" if summand.parts else name
            groups[what] = Group(formula, level, full_name, source.span, slope, int(cell), spreads[summand])
    if not groups:
        raise DentspecError(f"`{source}` has no effect in it", source.span, f"write `(1 | {grouping})`")
    predictor, statement = formula.predictor, formula.line.statement
    joint = len(statement.names) > 1
    if source.operator == "|" and (joint or len(groups) > 1):
        owner, member = "" if joint else predictor.owner, f"{predictor.prefix}cor({name})"
        key = (statement.span, owner, member)
        block = formula.scope.shared(key, lambda: Block(Correlation(formula.scope, owner, member)))
        for what, group in groups.items():
            across = predictor.owner if what == "Intercept" else f"{predictor.owner}.{what}"
            group.join(block, across if joint else what)
    return list(groups.values())

"""`dp(unit, by = f)`: each unit takes one of a few shared values, from a truncated Dirichlet process."""

import numpy as np

from dentspec import expr as syntax
from dentspec import limits
from dentspec.arrays import Array, Bools, Floats, group
from dentspec.data.columns import Factor, Level
from dentspec.errors import Caution, DentspecError, suggest
from dentspec.features.hidden import keep_hidden
from dentspec.features.terms.sticks import Sticks
from dentspec.graph.bounds import ANY, Bounds
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Along, Expr, Law, Plate, Position, Reduce, Ref, call
from dentspec.model.arithmetic import arguments
from dentspec.model.choices import Guess
from dentspec.model.formula import Formula
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.parameter import Parameter
from dentspec.model.priors import POSITIVE, Prior, default
from dentspec.model.quantity import Quantity
from dentspec.model.terms import Term
from dentspec.model.variable import Case, Family, Variable
from dentspec.options import Options

_MASS_ON_LAST = 0.01
_WORRYING_MASS = 0.05
_INDICATORS = "Each unit's {}, picked out by indicators: JAGS searches the whole model to compile each unknown index"
# That search grows as the square of the units. Indicators slow a sweep only if the atoms are many: by a fifth at 41.
_UNITS_PER_ATOM = 40


class Dirichlet(Term):
    def __init__(self, formula: Formula, source: syntax.Call, alias: str | None) -> None:
        scope, predictor = formula.scope, formula.predictor
        if formula.table is not scope.data:
            raise DentspecError("`dp` cannot be used with a validation table", source.span)
        (unit,) = arguments(source, 1, options=True)
        options = Options(source.options, ("by", "zero", "atoms", "concentration"), "dp")
        self.name, self.span, self.owner = alias or str(unit), source.span, predictor.owner
        self._stem, spread = f"{predictor.owner}.{predictor.prefix}", predictor.scale.spread
        self.by_name, self.by, self.processes = str(options.get("by") or ""), *_processes(formula, options)

        def parameter(word: str, *details: *tuple[Bounds, Prior, Guess]) -> Parameter:
            member, classes = f"{predictor.prefix}{word}({self.name})", (predictor.prefix + word,)
            return scope.parameter(predictor.owner, member, *details, source.span, classes=classes, summarised=False)

        self.atoms = parameter("atoms", ANY, default("normal", 0, spread), Guess(0.0, 0.5 * spread))
        given = options.get("concentration")
        prior = scope.priors.fixed_at(given, POSITIVE) if given else default("gamma", 2, 2)
        self.concentration = parameter("concentration", POSITIVE, prior, Guess(1.0, 0.3))
        if given and (stated := next(self.concentration.elements())[2]) is not prior:
            message = f"`{self.concentration.name}` has a prior, and its term sets `concentration = {given}`"
            raise DentspecError(message, stated.span, "remove one of the two")
        if not self.concentration.fixed:
            scope.summarise(self.concentration)
        weights, rows = self._prior_weights(formula, options), np.bincount(self.by.codes)[: self.processes] * 1.0
        self.size, zero = len(weights), options.text("zero")
        self._sticks = Sticks(self._stem, self.name, self.atoms, self.concentration, weights, rows, zero)
        self.membership = self._membership(formula, scope.data.level(unit))
        self.parents = (self.membership,)
        for process in range(self.processes):

            def mean(build: Lowering, process: int = process) -> Expr:
                return self._sticks.nodes(build).mean.at(Position(process))

            label, member = self.by.labels[process] if self.by_name else None, f"{predictor.prefix}mean({self.name})"
            scope.quantities.append(
                Quantity(self.owner, member, label, mean, (f"{predictor.prefix}mean",), self.by_name)
            )

    def _prior_weights(self, formula: Formula, options: Options) -> Floats:
        """The weight that each atom expects, for as many atoms as the process is truncated to."""
        prior = self.concentration.priors[0]
        assert prior is not None
        draws = formula.scope.priors.typical_values(prior)
        sizes = np.arange(2, limits.MAX_ATOMS + 1)
        last = ((draws / (1 + draws))[:, None] ** (sizes - 1)).mean(axis=0)
        enough = int(sizes[last < _MASS_ON_LAST][0]) if last[-1] < _MASS_ON_LAST else None
        size = options.whole("atoms", 2) or enough
        if size is None or size > limits.MAX_ATOMS:
            message = f"this process needs over {limits.MAX_ATOMS} atoms, which is the limit"
            raise DentspecError(message, self.span, "lower `concentration`, or set `atoms`")
        if last[size - 2] > _WORRYING_MASS:
            message = f"{size} atoms leave {last[size - 2]:.0%} of the prior mass on the last"
            hint = f"leave `atoms` out to get {enough}" if enough else "lower `concentration`"
            formula.scope.cautions.append(Caution(message, options["atoms"].span, hint))
        formula.scope.notes.append(f"{self.owner}: the Dirichlet process `{self.name}` has {size} atoms")
        return -np.diff(last[: size - 1], prepend=1, append=0)

    def _membership(self, formula: Formula, unit: Level) -> Variable:
        codes, first = group((unit.codes, self.by.codes), formula.scope.data.size)
        keys = {name: Factor(key.codes[unit.codes[first]], key.labels) for name, key in unit.keys.items()}
        keys |= {self.by_name: Factor(self.by.codes[first], self.by.labels)} if self.by_name else {}
        level = Level(f"{unit.name}:{self.by_name}", codes, first, keys) if self.by_name else unit
        values = np.where(self.active[level.first], np.nan, 0.0)
        labels = tuple(str(atom + 1) for atom in range(self.size))
        variable = Variable(f"{self._stem}atom_of({self.name})", self.span, level, values, labels=labels, internal=True)
        variable.guess, variable.dependants = np.nan_to_num(values), [formula.variable]
        variable.family = Membership(self, variable)
        formula.scope.variables[variable.name] = variable
        return variable

    def inputs(self) -> list[Array]:
        return [self.membership.level.codes]

    @property
    def active(self) -> Bools:
        """The rows that have an effect."""
        return self.by.codes < self.processes

    def declare(self, build: Lowering) -> None:
        nodes, each = self._sticks.nodes(build), Plate("j", self.processes)
        keep_hidden(build, self.atoms.name, nodes.atom.at(each))
        keep_hidden(build, f"{self._stem}breaks({self.name})", nodes.gap.at(each))

    def lower(self, loop: Loop) -> Expr:
        if not self.active[loop.rows].any():
            return ZERO
        build, level = loop.build, self.membership.level
        many = level.size > _UNITS_PER_ATOM * self.size
        if many and build.plan.rearranges and self.membership not in build.plan.summed:
            effects = build.once((self, "effects"), lambda: self._by_indicators(build))
            return effects.at(loop.positions(level.name, level.codes))
        return self._atom(loop, self.membership.stored(loop))

    def _atom(self, loop: Loop, position: Expr) -> Ref:
        return self._sticks.nodes(loop.build).atom.at(loop.positions(self.by_name, self.by.codes), position)

    def _by_indicators(self, build: Lowering) -> Ref:
        units, k = build.units(self.membership.level), Plate("k", self.size)
        with build.section(Part.UNITS, _INDICATORS.format(self.name)):
            taken = call("equals", self.membership.stored(units), k)
            takes = build.set(units.target(f"{self._stem}takes_{self.name}", k), taken)
            return build.set(units.target(self._stem + self.name), Reduce("sum", self._atom(units, k) * takes, k))

    def weights(self, loop: Loop) -> Along:
        k = Plate("k", self.size)
        return Along(self._sticks.nodes(loop.build).weight.at(loop.positions(self.by_name, self.by.codes), k), k)


class Membership(Family):
    """Which atom a unit takes. Units of the `zero` level are known to take the first."""

    name, kind = "categorical", "category"
    gibbs_samples = True  # a sum would repeat the likelihood for every atom in each update of anything else

    def __init__(self, process: Dirichlet, variable: Variable) -> None:
        self._process, self.variable, self.predictors = process, variable, []

    def law(self, loop: Loop) -> Law:
        return Law("categorical", (self._process.weights(loop),))

    def cases(self, build: Lowering) -> list[Case]:
        return []

    def describe(self) -> str:
        return "the atom that each unit takes"


def _processes(formula: Formula, options: Options) -> tuple[Factor, int]:
    """The groups, with any `zero` group last, and how many have a process."""
    if "by" not in options:
        if "zero" in options:
            raise DentspecError("`zero` names a level of `by`, and there is no `by`", options["zero"].span)
        return Factor(np.zeros(formula.scope.data.size, dtype=np.int64), ("",)), 1
    by, zero = formula.scope.grouping(options["by"]), options.text("zero")
    if zero is None:
        return by, len(by.labels)
    if zero not in by.labels or len(by.labels) == 1:
        hint = suggest(zero, by.labels, "its levels are")
        raise DentspecError(f"`zero` must be one of several levels of `{options['by']}`", options["zero"].span, hint)
    labels = (*(label for label in by.labels if label != zero), zero)
    return Factor(np.array([labels.index(label) for label in by.labels])[by.codes], labels), len(labels) - 1


def bind(formula: Formula, source: syntax.Call, alias: str | None) -> list[Term]:
    return [Dirichlet(formula, source, alias)]

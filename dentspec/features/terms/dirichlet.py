"""`dp(unit, by = f)`: each unit takes one of a few shared values, from a truncated Dirichlet process."""

import numpy as np

from dentspec import expr as syntax
from dentspec import limits
from dentspec.arrays import Array, group
from dentspec.data.columns import Factor, Level
from dentspec.errors import Caution, DentspecError, suggest
from dentspec.graph.bounds import ANY, Bounds
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Along, Const, Expr, Law, Plate, Position, Reduce, Ref, exp, law
from dentspec.graph.starts import Start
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
_HEADING = (
    "The Dirichlet process {}. Atom k takes the share 1 - exp(-break[k]) of the stick that is left, "
    "which is beta(1, concentration); the last atom takes the rest."
)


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
        if not self.concentration.fixed:
            scope.summarise(self.concentration)
        self.size = self._truncation(formula, options)
        self.membership = self._membership(formula, scope.data.level(unit))
        self.parents = (self.membership,)
        for process in range(self.processes):

            def mean(build: Lowering, process: int = process) -> Expr:
                return self._nodes(build)[2].at(Position(process))

            label, member = self.by.labels[process] if self.by_name else None, f"{predictor.prefix}mean({self.name})"
            scope.quantities.append(
                Quantity(self.owner, member, label, mean, (f"{predictor.prefix}mean",), self.by_name)
            )

    def _truncation(self, formula: Formula, options: Options) -> int:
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
        return size

    def _membership(self, formula: Formula, unit: Level) -> Variable:
        codes, first = group((unit.codes, self.by.codes), formula.scope.data.size)
        keys = {name: Factor(key.codes[unit.codes[first]], key.labels) for name, key in unit.keys.items()}
        keys |= {self.by_name: Factor(self.by.codes[first], self.by.labels)} if self.by_name else {}
        level = Level(f"{unit.name}:{self.by_name}", codes, first, keys) if self.by_name else unit
        values = np.where(self.by.codes[level.first] < self.processes, np.nan, 0.0)
        labels = tuple(str(atom + 1) for atom in range(self.size))
        variable = Variable(f"{self._stem}atom_of({self.name})", self.span, level, values, labels=labels, internal=True)
        variable.guess, variable.dependants = np.nan_to_num(values), [formula.variable]
        variable.family = Membership(self, variable)
        formula.scope.variables[variable.name] = variable
        return variable

    def inputs(self) -> list[Array]:
        return [self.membership.level.codes]

    def lower(self, loop: Loop) -> Expr:
        if (self.by.codes[loop.rows] == self.processes).all():
            return ZERO
        return self._nodes(loop.build)[0].at(loop.positions(self.by_name, self.by.codes), self.membership.stored(loop))

    def weights(self, loop: Loop) -> Along:
        k = Plate("k", self.size)
        return Along(self._nodes(loop.build)[1].at(loop.positions(self.by_name, self.by.codes), k), k)

    def _nodes(self, build: Lowering) -> tuple[Ref, Ref, Ref]:
        """The atoms, their weights, and their weighted mean, for each process."""
        return build.once(self, lambda: self._write(build))

    def _write(self, build: Lowering) -> tuple[Ref, Ref, Ref]:
        words = ("atom", "weight", "mean", "break", "used")
        atom, weight, mean, gap, used = (Ref(build.name(f"{self._stem}{word}_{self.name}")) for word in words)
        j, k, breaks, last = (
            Plate("j", self.processes),
            Plate("k", self.size),
            Plate("k", self.size - 1),
            Position(self.size - 1),
        )
        each = Plate("l", self.size - 1)
        concentration = self.concentration.value(build)
        with build.section(Part.UNITS, _HEADING.format(self.name)):
            self.atoms.replicate(build, atom.at(j, k))
            build.draw(gap.at(j, breaks), law("exponential", concentration), Start(Const(2 / self.size), Const(0.5)))
            before = build.array("before", np.tri(self.size, self.size - 1, -1))
            build.set(used.at(j, k), Reduce("sum", before.at(k, each) * gap.at(j, each), each))
            build.set(weight.at(j, breaks), exp(-used.at(j, breaks)) * (1 - exp(-gap.at(j, breaks))))
            build.set(weight.at(j, last), exp(-used.at(j, last)))
            if self.processes < len(self.by.labels):
                zero = Position(self.processes)
                build.set(atom.at(zero, k), ZERO, f"{self.by.labels[-1]} has no effect")
                build.set(weight.at(zero, k), build.array("first_atom", np.eye(self.size)[0]).at(k))
            build.set(mean.at(j), Reduce("sum", weight.at(j, k) * atom.at(j, k), k))
        return atom, weight, mean


class Membership(Family):
    """Which atom a unit takes. Units of the `zero` level are known to take the first."""

    name, kind = "categorical", "category"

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

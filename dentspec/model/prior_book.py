"""The `prior` and `param` statements of a spec: which applies to a parameter, and whether it can."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from math import isfinite

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Floats
from dentspec.data.columns import Numeric
from dentspec.data.dataset import Dataset
from dentspec.errors import DentspecError, Mistakes, suggest
from dentspec.graph.bounds import ANY, Bounds, bounds, may_be_undefined
from dentspec.graph.expr import Const, Expr, Ref, compute
from dentspec.limits import MAX_CHAIN_OF_LINES
from dentspec.model.arithmetic import arguments, translate
from dentspec.model.choices import Guess
from dentspec.model.parameter import Parameter
from dentspec.model.priors import POSITIVE, SHAPES, UNIT, Prior
from dentspec.options import Options
from dentspec.syntax import spec as statements

_SAMPLE = 2000
_SIGNED = ("mean", "lower", "upper")


class PriorBook:
    def __init__(self, spec: statements.Spec, data: Dataset, mistakes: Mistakes | None = None) -> None:
        """With `mistakes`, a bad prior is noted there, and its parameter gets the default so that binding can go on."""
        self._data, self._attempt = data, nullcontext() if mistakes is None else mistakes
        self._stated = spec.all(statements.Prior)
        self._params = {statement.name.name: statement for statement in spec.all(statements.Param)}
        self.hyperparameters: dict[str, Parameter] = {}
        self._reading: list[str] = []
        self._targets: set[str] = set()
        self._matched: set[int] = set()

    def find(self, targets: Sequence[str], support: Bounds, correlation: bool = False) -> Prior | None:
        """The stated prior on the first of `targets` that has one."""
        self._targets.update(targets)
        found = []
        for number, statement in enumerate(self._stated):
            for text, power in _readings(statement.target, support == POSITIVE):
                if text in targets:
                    self._matched.add(number)
                    found.append((targets.index(text), number, power))
        if not found:
            return None
        _, number, power = min(found)
        statement = self._stated[number]
        with self._attempt:
            return self._applied(statement, power, targets[0], support, correlation)
        return None

    def _applied(self, statement: statements.Prior, power: int, name: str, support: Bounds, correlation: bool) -> Prior:
        prior = replace(self._read(statement.value, statement.fixed), power=power)
        if (prior.name == "lkj") != correlation:
            hint = "write `~ lkj(1)`; for no correlation write `||` in the formula" if correlation else None
            raise DentspecError(f"`{name}` cannot have the prior `{statement.value}`", prior.span, hint)
        self._check_support(prior, name, support)
        return prior

    def fixed_at(self, source: syntax.Expr, support: Bounds) -> Prior:
        """An option's value, a number or an expression in params, as a prior."""
        prior = self._read(source, fixed=True)
        self._check_support(prior, str(source), support)
        return prior

    def typical_values(self, prior: Prior) -> Floats:
        """A seeded sample of a positive parameter's prior."""
        rng = np.random.default_rng(0)

        def draws(prior: Prior) -> Floats:
            given = [compute(a, lambda ref: draws(self._prior_of(ref))) for a in prior.arguments]
            values = (
                np.broadcast_to(given[0], _SAMPLE) if prior.fixed else SHAPES[prior.name].draw(rng, _SAMPLE, *given)
            )
            return np.asarray(abs(values) ** (1 / prior.power))

        return draws(prior)

    def close(self, mistakes: Mistakes, can_judge: Callable[[syntax.Expr], bool]) -> None:
        """Note what matched nothing. `can_judge` says whether a target's parameters have all been made."""
        for number, statement in enumerate(self._stated):
            if number not in self._matched:
                if can_judge(statement.target):
                    mistakes.add(self._unmatched(statement.target))
                with mistakes:
                    self._read(statement.value, statement.fixed)
        unused = [] if mistakes else [p.name for name, p in self._params.items() if name not in self.hyperparameters]
        for name in unused:
            mistakes.add(DentspecError(f"no prior uses the param `{name}`", name.span, "use it or remove it"))

    def _unmatched(self, target: syntax.Expr) -> DentspecError:
        text = _readings(target, True)[-1][0]
        named = sorted(name for name in self._targets if not name.startswith("*"))
        owned = (f"did you mean `{name}`?" for name in named if name.partition(".")[2] == text)
        hint = (
            next(owned, None)
            or suggest(text, sorted(self._targets))
            or "without this line, `dentspec check` lists the parameters"
        )
        if text in self._targets:
            hint = "only a standard deviation can have its prior on `^2` or `^-2`"
        elif isinstance(target, syntax.Labelled) and str(target.base) in self._targets:
            hint += " (a factor's reference category has no coefficient)"
        return DentspecError(f"no parameter is called `{target}`", target.span, hint)

    def _read(self, source: syntax.Expr, fixed: bool) -> Prior:
        if fixed:
            return Prior("fixed", (self._argument(source),), span=source.span, spelling=str(source))
        name = source.function if isinstance(source, syntax.Call) else str(source)
        if name not in SHAPES:
            hint = "to fix a value, write `=` instead of `~`" if isinstance(source, syntax.Number) else None
            if name.removeprefix("d") in ("norm", "lnorm", "t", "unif", "gamma", "beta", "exp"):
                hint = "BUGS names are not used, nor are precisions: write normal(mean, sd), uniform(lower, upper)"
            hint = hint or suggest(name, SHAPES, "the distributions are")
            raise DentspecError(f"`{name}` is not a distribution", source.span, hint)
        wanted = SHAPES[name].arguments
        given = list(source.arguments) if isinstance(source, syntax.Call) else []
        named = Options(source.options if isinstance(source, syntax.Call) else (), wanted[len(given) :], name)
        given += [named[word] for word in wanted[len(given) :] if word in named]
        if len(given) != len(wanted):
            raise DentspecError(f"write this distribution as `{name}({', '.join(wanted)})`", source.span)
        values = tuple(map(self._argument, given))
        for word, written, value in zip(wanted, given, values, strict=True):
            low, high = self._bounds(value)
            if word not in _SIGNED and (low < 0 or high <= 0):
                raise DentspecError(f"the {word} of `{name}` must be positive, and `{written}` is not", written.span)
        if name == "uniform" and (self._bounds(values[0])[1] > self._bounds(values[1])[0] or values[0] == values[1]):
            raise DentspecError("the lower end of `uniform` must be below the upper end", source.span)
        return Prior(name, values, span=source.span, spelling=str(source))

    def _check_support(self, prior: Prior, name: str, support: Bounds) -> None:
        allowed = {POSITIVE: "positive", UNIT: "between 0 and 1"}.get(support)
        if allowed is None:
            return
        if prior.name in ("fixed", "uniform"):
            low, high = self._bounds(prior.arguments[0])[0], self._bounds(prior.arguments[-1])[1]
            if low < support[0] or high > support[1] or (support == POSITIVE and high <= 0):
                raise DentspecError(
                    f"`{name}` must be {allowed}, and `{prior.spelling}` allows other values", prior.span
                )
        elif prior.constants is None and (prior.support[0] < support[0] or prior.support[1] > support[1]):
            hint = "use `beta`" if support == UNIT else "use `half_normal`, `lognormal` or `gamma`"
            message = f"`{name}` must be {allowed}, and a prior that depends on a param cannot be cut to fit"
            raise DentspecError(message, prior.span, hint)

    def _argument(self, source: syntax.Expr) -> Expr:
        def unknown(part: syntax.Expr) -> DentspecError:
            hint = suggest(str(part), self._params) or "a prior may use numbers, params, and mean(x) or sd(x)"
            return DentspecError(f"`{part}` is not a param", part.span, hint)

        value = translate(source, self._leaf, unknown, self._of_param)
        if (isinstance(value, Const) and not isfinite(value.value)) or may_be_undefined(value, self._of_param):
            raise DentspecError(f"`{source}` is not always a finite number", source.span)
        if isinstance(value, Const) and value.value and not 1e-100 < abs(value.value) < 1e100:
            raise DentspecError(f"`{source}` is too far from 1 to compute with", source.span, "use `=` or `flat`")
        return value

    def _leaf(self, source: syntax.Expr) -> Expr | None:
        if isinstance(source, syntax.Name) and source.name in self._params:
            return Ref(self._param(source).name)
        if isinstance(source, syntax.Call) and source.function in ("mean", "sd"):
            column = self._data.evaluate(arguments(source, 1)[0])
            if not isinstance(column, Numeric) or (~column.blank).sum() < 2:
                raise DentspecError(f"`{source}` needs a column with two or more numbers", source.span)
            values = column.values[~column.blank]
            return Const(float(values.mean() if source.function == "mean" else np.std(values, ddof=1)))
        return None

    def _param(self, name: syntax.Name) -> Parameter:
        if name.name in self._reading:
            raise DentspecError(f"the param `{name}` depends on itself", name.span)
        if name.name not in self.hyperparameters:
            if len(self._reading) >= MAX_CHAIN_OF_LINES:
                raise DentspecError(f"over {MAX_CHAIN_OF_LINES} params each depend on the next, the limit", name.span)
            self._reading.append(name.name)
            try:
                prior = self._read(self._params[name.name].distribution, fixed=False)
            finally:
                self._reading.pop()
            if prior.name == "lkj":
                raise DentspecError("a param is one number, so it cannot be `lkj`", prior.span)
            self.hyperparameters[name.name] = Parameter(
                "", name.name, ANY, (prior,), None, Guess(_middle(prior), 0.3), self.hyperparameters
            )
        return self.hyperparameters[name.name]

    def _prior_of(self, param: Expr) -> Prior:
        assert isinstance(param, Ref)
        return next(self.hyperparameters[param.name].elements())[2]

    def _of_param(self, ref: Ref) -> Bounds:
        return self._prior_of(ref).support

    def _bounds(self, value: Expr) -> Bounds:
        return bounds(value, self._of_param)


def targets(owners: Iterable[str], members: Iterable[str]) -> list[str]:
    """What may be written after `prior`, most specific first: the part after the dot decides, then the variable."""
    owners = list(owners)
    return [f"{owner}.{member}" if owner else member for member in members for owner in owners]


def spellings(name: syntax.Expr) -> list[str]:
    """A parameter's name as text, and again forgiving a space after the comma in a pair of labels."""
    base, bracket, label = str(name).partition("[")
    return [str(name), base + bracket + label.replace(", ", ",")]


def _readings(target: syntax.Expr, is_scale: bool) -> list[tuple[str, int]]:
    # `y.age^2` may name a coefficient, and `y.sigma^2` a variance.
    readings = [(text, 1) for text in spellings(target)]
    if is_scale and isinstance(target, syntax.Binary) and target.operator == "^" and str(target.right) in ("2", "-2"):
        readings += [(text, int(str(target.right))) for text in spellings(target.left)]
    return readings


def _middle(prior: Prior) -> float:
    """A plausible value to start from."""
    low, high = prior.support
    if moments := prior.moments():
        return moments[0]
    return (low + high) / 2 if isfinite(high - low) else 1.0 if low == 0 else 0.0

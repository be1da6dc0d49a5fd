"""The distributions that a spec may name as priors, and how each becomes a row of the graph's table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Any, cast

import numpy as np

from dentspec.arrays import Floats
from dentspec.errors import Span
from dentspec.graph.bounds import ANY, Bounds
from dentspec.graph.expr import Const, Expr, Law, Ref, compute, law

POSITIVE: Bounds = (0.0, inf)
UNIT: Bounds = (0.0, 1.0)

# BUGS engines have no improper distribution. Over any value a model can reach, this one is level.
FLAT_SD = 1e10


@dataclass(frozen=True)
class Shape:
    arguments: tuple[str, ...]
    support: Bounds
    law: Callable[..., Law]
    locations: tuple[int, ...] = ()  # the arguments of `law` that move with the variable
    power: int = 1  # `law` is that of the variable to this power

    def draw(self, rng: np.random.Generator, size: int, *arguments: Any) -> Floats:
        """A sample, before any cut to the positive half."""
        stated = self.law(*(Ref(str(position)) for position in range(len(arguments))))
        values = (compute(part, lambda leaf: arguments[int(cast(Ref, leaf).name)]) for part in stated.arguments)
        return np.asarray(_DRAWS[stated.name](rng, size, *values) ** float(self.power))


_DRAWS: dict[str, Callable[..., Floats]] = {
    "student_t": lambda rng, size, df, mean, sd: mean + sd * rng.standard_t(df, size),
    "gamma": lambda rng, size, shape, rate: rng.gamma(shape, 1 / rate, size),
    "exponential": lambda rng, size, rate: rng.exponential(1 / rate, size),
    **{
        name: lambda rng, size, a, b, name=name: getattr(rng, name)(a, b, size)
        for name in ("normal", "logistic", "uniform", "lognormal", "beta")
    },
}


def _named(name: str) -> Callable[..., Law]:
    return lambda *arguments: law(name, *arguments)


SHAPES = {
    "normal": Shape(("mean", "sd"), ANY, _named("normal"), (0,)),
    "student_t": Shape(("df", "mean", "sd"), ANY, _named("student_t"), (1,)),
    "cauchy": Shape(("mean", "scale"), ANY, lambda mean, scale: law("student_t", 1, mean, scale), (1,)),
    "logistic": Shape(("mean", "scale"), ANY, _named("logistic"), (0,)),
    "uniform": Shape(("lower", "upper"), ANY, _named("uniform")),
    "flat": Shape((), ANY, lambda: law("normal", 0, FLAT_SD), (0,)),
    "half_normal": Shape(("sd",), POSITIVE, lambda sd: law("normal", 0, sd)),
    "half_cauchy": Shape(("scale",), POSITIVE, lambda scale: law("student_t", 1, 0, scale)),
    "gamma": Shape(("shape", "rate"), POSITIVE, _named("gamma")),
    "inv_gamma": Shape(("shape", "scale"), POSITIVE, _named("gamma"), power=-1),
    "exponential": Shape(("rate",), POSITIVE, _named("exponential")),
    "lognormal": Shape(("mean", "sd"), POSITIVE, _named("lognormal")),
    "beta": Shape(("a", "b"), UNIT, _named("beta")),
    "lkj": Shape(("eta",), ANY, _named("lkj")),
}


@dataclass(frozen=True)
class Prior:
    """`name` is a key of SHAPES, or "fixed" with the value as its argument. A `Ref` in an argument is a `param`."""

    name: str
    arguments: tuple[Expr, ...]
    power: int = 1  # 2 if it is on the variance, -2 on the precision
    span: Span | None = None  # None for a default
    spelling: str = ""

    @property
    def fixed(self) -> bool:
        return self.name == "fixed"

    @property
    def constants(self) -> tuple[float, ...] | None:
        """The arguments, if none depends on a `param`."""
        values = tuple(argument.value for argument in self.arguments if isinstance(argument, Const))
        return values if len(values) == len(self.arguments) else None

    @property
    def support(self) -> Bounds:
        if self.constants and self.name in ("uniform", "fixed"):
            return self.constants[0], self.constants[-1]
        return ANY if self.fixed else SHAPES[self.name].support

    @property
    def movable(self) -> bool:
        """Whether adding something to the variable gives a prior of the same kind."""
        return not self.fixed and bool(SHAPES[self.name].locations)

    def located(self, centre: float) -> "Prior":
        return replace(self, arguments=(Const(centre), *self.arguments[1:]))

    def moments(self) -> tuple[float, float] | None:
        """The mean and sd, or for heavy tails the centre and scale, where they are simple."""
        match self.name, self.constants:
            case (("normal" | "cauchy"), (mean, sd)) | ("student_t", (_, mean, sd)) if self.power == 1:
                return mean, sd
            case "logistic", (mean, scale) if self.power == 1:
                return mean, 1.81 * scale
            case "beta", (a, b) if self.power == 1:
                return a / (a + b), (a * b / (a + b + 1)) ** 0.5 / (a + b)
        return None

    def __str__(self) -> str:
        if self.constants is None:
            return self.spelling
        numbers = ", ".join(f"{value:.10g}" for value in self.constants)
        return numbers if self.fixed else f"{self.name}({numbers})" if numbers else self.name


def default(name: str, *arguments: float) -> Prior:
    """A default prior. Its arguments are rounded, so that what `check` prints is exactly what is used."""
    return Prior(name, tuple(Const(float(f"{value:.3g}")) for value in arguments))

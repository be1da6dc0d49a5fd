"""Scalar expressions over the elements of arrays. Operators fold constants, so that no target shows dead code.

A *position* counts from 0 here and from 1 in BUGS. Plates, `Position`s, index arrays and categorical nodes hold
positions; they serve only as indices, as categorical values, and in `equals` with each other.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np

type Operand = Expr | float

# Every function that a `Call` may name. A target spells each one; comparisons give 0 or 1.
FUNCTIONS = {
    *("+", "-", "*", "/", "negate", "pow", "exp", "log", "sqrt", "abs", "min", "max", "log_gamma"),
    *("ilogit", "logit", "phi", "icloglog", "equals", "less", "at_most"),
    "softplus",  # log(1 + exp(x))
    "log1mexp",  # log(1 - exp(-x))
    "log_phi_between",  # log(phi(b) - phi(a)), accurate in both tails
}


class Expr:
    def children(self) -> tuple["Expr", ...]:
        return ()

    def walk(self) -> Iterator["Expr"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def __add__(self, other: Operand) -> "Expr":
        return call("+", self, other)

    def __radd__(self, other: float) -> "Expr":
        return call("+", other, self)

    def __sub__(self, other: Operand) -> "Expr":
        return call("-", self, other)

    def __rsub__(self, other: float) -> "Expr":
        return call("-", other, self)

    def __mul__(self, other: Operand) -> "Expr":
        return call("*", self, other)

    def __rmul__(self, other: float) -> "Expr":
        return call("*", other, self)

    def __truediv__(self, other: Operand) -> "Expr":
        return call("/", self, other)

    def __rtruediv__(self, other: float) -> "Expr":
        return call("/", other, self)

    def __pow__(self, other: Operand) -> "Expr":
        return call("pow", self, other)

    def __neg__(self) -> "Expr":
        return call("negate", self)


@dataclass(frozen=True)
class Const(Expr):
    value: float


@dataclass(frozen=True)
class Position(Expr):
    value: int


@dataclass(frozen=True)
class Plate(Expr):
    """A loop over the positions `start` to `stop - 1`, never empty. As an expression, the current position."""

    index: str
    stop: int
    start: int = 0
    stop_name: str | None = None  # the scalar in the data that holds `stop`, if it is not written as a number

    @property
    def size(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True)
class Ref(Expr):
    """One element of a node or of a data array."""

    name: str
    indices: tuple[Expr, ...] = ()

    def children(self) -> tuple[Expr, ...]:
        return self.indices

    def at(self, *indices: Expr) -> "Ref":
        return Ref(self.name, indices)


@dataclass(frozen=True)
class Call(Expr):
    function: str
    arguments: tuple[Expr, ...]

    def children(self) -> tuple[Expr, ...]:
        return self.arguments


@dataclass(frozen=True)
class Along(Expr):
    """The vector of `element` as `over` runs, such as the probabilities of a categorical. `over` is a bare index."""

    element: Ref
    over: Plate

    def children(self) -> tuple[Expr, ...]:
        return self.element, self.over


@dataclass(frozen=True)
class Reduce(Expr):
    """`body` combined as `over` runs. The body is a `Ref`, or for a sum the product of two, with `over` bare."""

    operation: Literal["sum", "max", "log_sum_exp"]
    body: Expr
    over: Plate

    def children(self) -> tuple[Expr, ...]:
        return self.body, self.over


@dataclass(frozen=True)
class SumRange(Expr):
    """The sum of `element` as `over` runs from `first` to `last` inclusive.

    Both are index arrays over one plate. Their ranges are never empty; in order, they cover `over` exactly once.
    """

    element: Ref
    over: Plate
    first: Ref
    last: Ref

    def children(self) -> tuple[Expr, ...]:
        return self.element, self.first, self.last


@dataclass(frozen=True)
class Law:
    """A row of the table of distributions, with its arguments."""

    name: str
    arguments: tuple[Expr, ...]


@dataclass(frozen=True)
class LogDensity(Expr):
    value: Expr
    law: Law

    def children(self) -> tuple[Expr, ...]:
        return self.value, *self.law.arguments


ZERO: Expr = Const(0.0)
ONE: Expr = Const(1.0)

# The functions that a user's own arithmetic can reach, for constants and starting values.
ARRAY_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "negate": np.negative, "pow": np.power},
    **{"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "abs": np.abs, "min": np.minimum, "max": np.maximum},
    **{"equals": np.equal, "less": np.less, "at_most": np.less_equal},
    **{"ilogit": lambda x: np.exp(-np.logaddexp(0, -x)), "logit": lambda p: np.log(p) - np.log1p(-p)},
}


def wrap(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else Const(float(value))


def law(name: str, *arguments: Operand) -> Law:
    return Law(name, tuple(map(wrap, arguments)))


def call(function: str, *operands: Operand) -> Expr:
    assert function in FUNCTIONS, function
    arguments = tuple(map(wrap, operands))
    constants = [argument.value for argument in arguments if isinstance(argument, Const | Position)]
    if len(constants) == len(arguments) and function in ARRAY_FUNCTIONS:
        with np.errstate(all="ignore"):
            return Const(float(ARRAY_FUNCTIONS[function](*constants)))
    return _simplified(function, arguments) or Call(function, arguments)


def _simplified(function: str, arguments: tuple[Expr, ...]) -> Expr | None:
    x, y = arguments[0], arguments[-1]
    if len(arguments) == 1:
        undone = {"negate": "negate", "exp": "log", "log": "exp"}.get(function)
        return x.arguments[0] if isinstance(x, Call) and x.function == undone else None
    if function in ("+", "-"):
        return _simplified_sum(function, x, y)
    if function in ("*", "/", "pow") and y == ONE:
        return x
    if function in ("*", "/") and x == ZERO:
        return ZERO
    if function == "*":
        for constant, other in ((x, y), (y, x)):
            if isinstance(constant, Const) and constant.value in (-1, 0, 1):
                return ZERO if constant == ZERO else other if constant == ONE else -other
    if function == "pow" and isinstance(x, Call) and x.function == "pow" and isinstance(y, Const):
        base, inner = x.arguments
        # A fractional power implies a positive base, so the two powers combine.
        if isinstance(inner, Const) and not inner.value.is_integer():
            return base ** (inner.value * y.value)
    return None


def _simplified_sum(sign: str, x: Expr, y: Expr) -> Expr | None:
    opposite = "-" if sign == "+" else "+"
    if y == ZERO:
        return x
    if x == ZERO:
        return y if sign == "+" else -y
    if isinstance(y, Const) and y.value < 0:
        return call(opposite, x, -y.value)
    if isinstance(y, Call) and y.function == "negate":
        return call(opposite, x, y.arguments[0])
    if sign == "+" and isinstance(y, Call) and y.function in ("+", "-"):
        return call(y.function, x + y.arguments[0], y.arguments[1])
    return None


def total(terms: Iterable[Expr]) -> Expr:
    return reduce(Expr.__add__, terms, ZERO)


def product(terms: Iterable[Expr]) -> Expr:
    return reduce(Expr.__mul__, terms, ONE)


def exp(x: Operand) -> Expr:
    return call("exp", x)


def log(x: Operand) -> Expr:
    return call("log", x)


def compute(expression: Expr, leaf: Callable[[Expr], Any]) -> Any:
    """The value of arithmetic, in NumPy, given the values of everything else in it."""
    if isinstance(expression, Const | Position):
        return expression.value
    if not isinstance(expression, Call):
        return leaf(expression)
    with np.errstate(all="ignore"):
        return 1.0 * ARRAY_FUNCTIONS[expression.function](*(compute(part, leaf) for part in expression.arguments))

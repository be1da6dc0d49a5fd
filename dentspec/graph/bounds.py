"""Interval arithmetic: what values an expression can take, to refuse a log or a scale that may be negative."""

from collections.abc import Callable
from itertools import product
from math import inf

import numpy as np

from dentspec.graph.expr import ARRAY_FUNCTIONS, Call, Const, Expr, Ref

type Bounds = tuple[float, float]

ANY: Bounds = (-inf, inf)


def bounds(expression: Expr, of_ref: Callable[[Ref], Bounds]) -> Bounds:
    match expression:
        case Const(value):
            return value, value
        case Ref():
            return of_ref(expression)
        case Call("equals" | "less" | "at_most"):
            return 0.0, 1.0
        case Call(function, arguments):
            return _extremes(function, [bounds(argument, of_ref) for argument in arguments])
    return ANY


def may_be_undefined(expression: Expr, of_ref: Callable[[Ref], Bounds]) -> bool:
    """Whether it takes a log, logit, root or fractional power of something that can be out of range."""
    for part in expression.walk():
        if isinstance(part, Call) and part.function == "logit" and bounds(part.arguments[0], of_ref)[1] > 1:
            return True
        if isinstance(part, Call) and part.function in ("log", "logit", "sqrt", "pow"):
            power = part.arguments[-1]
            whole = part.function == "pow" and isinstance(power, Const) and power.value.is_integer()
            if not whole and bounds(part.arguments[0], of_ref)[0] < 0:
                return True
    return False


def _extremes(function: str, limits: list[Bounds]) -> Bounds:
    # Every function here is monotone in each argument on either side of zero.
    points = [[low, high, *((-0.0, 0.0) if low < 0 < high else ())] for low, high in limits]
    with np.errstate(all="ignore"):
        values = np.array([ARRAY_FUNCTIONS[function](*np.array(point)) for point in product(*points)], dtype=float)
    return ANY if np.isnan(values).all() else (float(np.nanmin(values)), float(np.nanmax(values)))

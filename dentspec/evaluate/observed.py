"""Which elements of a stochastic statement the data hold, and where the others may lie."""

import math
from functools import reduce

import numpy as np

from dentspec.arrays import Array, Bools
from dentspec.evaluate.blanks import is_blank
from dentspec.evaluate.functions import FUNCTIONS
from dentspec.evaluate.scope import Scope
from dentspec.evaluate.store import Stored
from dentspec.evaluate.tensor import Tensor, Values, combine, library, ordered, sizes
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Const, Expr, Plate, Position
from dentspec.graph.nodes import Node, Stochastic

_SUPPORTS = {"positive": (0.0, None), "unit": (0.0, 1.0)}


def part(node: Node, array: Values) -> Values:
    """The elements of `array` that `node` defines, along its ordered plates."""
    indices = [index for index in node.target.indices if isinstance(index, Plate | Position)]
    return Stored.of(library(array).asarray(array)).read(indices).spread(ordered(node.plates))


def recorded(node: Stochastic, arrays: dict[str, Array]) -> tuple[Array, Bools]:
    """The statement's values in `arrays`, and which of them are blank."""
    if node.target.name not in arrays:
        shape = sizes(ordered(node.plates))
        return np.zeros(shape, dtype=np.int64), np.ones(shape, dtype=np.bool_)
    values = part(node, arrays[node.target.name])
    return values, is_blank(node, values)


def limits(node: Stochastic) -> tuple[list[Expr], list[Expr]]:
    """Everything that bounds the value from below, and from above."""
    support = DISTRIBUTIONS[node.law.name].support
    own = node.law.arguments if support == "interval" else _SUPPORTS.get(support, (None, None))
    lower, upper = (
        [limit if isinstance(limit, Expr) else Const(float(limit)) for limit in side if limit is not None]
        for side in zip(own, node.truncated, (node.above, node.below), strict=True)
    )
    return lower, upper


def bounds(node: Stochastic, scope: Scope) -> tuple[Tensor, Tensor]:
    """The interval that the value lies in. A blank limit is none."""
    lower, upper = limits(node)
    return _tightest("max", lower, -math.inf, scope), _tightest("min", upper, math.inf, scope)


def _tightest(function: str, side: list[Expr], none: float, scope: Scope) -> Tensor:
    tensors = [combine(lambda x: library(x).where(x != x, none, x), scope(limit)) for limit in side]
    return reduce(lambda x, y: combine(FUNCTIONS[function], x, y), tensors) if tensors else Tensor(none)

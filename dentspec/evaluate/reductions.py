"""Sums and other reductions, arranged for XLA's CPU back end."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.evaluate.tensor import Axes, Tensor, Values, combine, known, library, ordered, stack
from dentspec.graph.expr import Call, Expr, Plate

_UNROLLED = 8  # an axis this short is combined slice by slice, which fuses with the code around it
_MATRIX_TERMS = 4  # this many terms of a linear predictor are worth a matrix product

type Evaluate = Callable[[Expr], Tensor]


def add(tensors: Iterable[Tensor]) -> Tensor:
    """The sum, with the data added first, and then the smallest terms."""
    by_cost = sorted(tensors, key=lambda tensor: (not tensor.known, np.size(tensor.values)))
    return reduce(lambda x, y: combine(operator.add, x, y), by_cost) if by_cost else Tensor(0.0)


def _multiply(tensors: list[Tensor]) -> Tensor:
    by_cost = sorted(tensors, key=lambda tensor: np.size(tensor.values))
    return reduce(lambda x, y: combine(operator.mul, x, y), by_cost) if by_cost else Tensor(1.0)


def _products(expr: Expr) -> list[tuple[float, list[Expr]]]:
    """A sum of products, as the sign and the factors of each."""
    products, pending = [], [(1.0, expr)]
    while pending:
        sign, term = pending.pop()
        match term:
            case Call("+" | "-" as operation, (left, right)):
                pending += [(sign if operation == "+" else -sign, right), (sign, left)]
            case Call("negate", (inner,)):
                pending.append((-sign, inner))
            case _:
                products.append((sign, _factors(term)))
    return products


def _factors(expr: Expr) -> list[Expr]:
    match expr:
        case Call("*", (left, right)):
            return _factors(left) + _factors(right)
    return [expr]


def terms(expr: Expr, evaluate: Evaluate) -> list[Tensor]:
    """Tensors that add up to `expr`. Its terms of the form scalar times data become one matrix product."""
    found: list[Tensor] = []
    linear: dict[Axes, list[tuple[Tensor, Tensor]]] = defaultdict(list)
    for sign, factors in _products(expr):
        tensors = [*map(evaluate, factors), *([Tensor(sign)] if sign < 0 else [])]
        data, unknowns = [t for t in tensors if t.known], [t for t in tensors if not t.known]
        if data and unknowns and any(t.axes for t in data) and not any(t.axes for t in unknowns):
            column = _multiply(data)
            linear[ordered(column.axes)].append((_multiply(unknowns), column))
        else:
            found.append(_multiply([*([_multiply(data)] if data else []), *unknowns]))
    for pairs in linear.values():
        if len(pairs) < _MATRIX_TERMS:
            found += [_multiply(list(pair)) for pair in pairs]
        else:
            over = Plate("", len(pairs))
            slopes, columns = zip(*pairs, strict=True)
            found.append(inner_product(stack(slopes, over), stack(columns, over), over))
    return found


def inner_product(x: Tensor, y: Tensor, over: Plate) -> Tensor:
    if set(x.axes) & set(y.axes) != {over} or over.size < _MATRIX_TERMS:
        return reduced("sum", combine(operator.mul, x, y), over)
    x, y = sorted((x, y), key=lambda tensor: np.size(tensor.values))
    values = library(x.values, y.values).tensordot(x.values, y.values, (x.axes.index(over), y.axes.index(over)))
    return Tensor(values, tuple(plate for plate in (*x.axes, *y.axes) if plate != over))


def reduced(operation: str, body: Tensor, over: Plate) -> Tensor:
    others = ordered(plate for plate in body.axes if plate != over)
    values = body.spread((over, *others))
    xp = library(values)
    if operation == "sum":
        return Tensor(_fold(xp.add, xp.sum, values), others)
    top = _fold(xp.maximum, xp.max, values)
    if operation == "max":
        return Tensor(top, others)
    shift = xp.where(xp.isfinite(top), top, 0)
    shift = shift if known(shift) else jax.lax.stop_gradient(shift)
    with np.errstate(all="ignore"):
        return Tensor(shift + xp.log(_fold(xp.add, xp.sum, xp.exp(values - shift))), others)


def _fold(pair: Any, whole: Any, values: Values) -> Values:
    if values.ndim > 1 and len(values) <= _UNROLLED:
        return reduce(pair, library(values).unstack(values))
    return whole(values, axis=0)


def sum_ranges(element: Tensor, over: Plate, first: Tensor, last: Tensor) -> Tensor:
    others = tuple(plate for plate in element.axes if plate != over)
    values = element.spread((*others, over))
    if element.known:
        return Tensor(np.add.reduceat(values, first.values - over.start, axis=-1), (*others, *first.axes))
    ranges = np.repeat(np.arange(len(first.values), dtype=np.int32), last.values - first.values + 1)
    sums = jnp.zeros((*values.shape[:-1], len(first.values))).at[..., ranges]
    return Tensor(sums.add(values, mode="promise_in_bounds", wrap_negative_indices=False), (*others, *first.axes))

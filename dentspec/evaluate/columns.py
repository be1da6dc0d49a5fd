"""Polynomials whose coefficients are shared by classes of blocks, arranged for XLA's CPU back end.

Each class fills whole columns of a table, so that the gradient in its coefficients is a sum down the columns: a
scatter would cost several times as much. The barriers keep XLA from redoing arithmetic inside each gather.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.arrays import Ints
from dentspec.evaluate.store import gather
from dentspec.evaluate.tensor import Values

_HEIGHTS = (1, 2, 4, 8, 16, 32, 64)
_COLUMN_COST = 6  # in cells

barrier: Callable[[Values], Values] = jax.lax.optimization_barrier


class Columns:
    def __init__(self, classes: Ints, laid: Ints) -> None:
        """`laid` holds each block once, in the arrangement of the results. Where it is -1 they repeat some block."""
        cells = _cells(classes, laid[laid >= 0])
        self._class, self._block = classes[cells[0]], np.where(cells < 0, cells[0], cells)
        self._cell_of_place = _places(cells)[laid]
        self._place_of_cell, self._filled = _places(laid)[cells], cells >= 0

    def polynomials(self, lowest: list[int], coefficients: Values, log_odds: Values) -> list[Values]:
        """Polynomials in each block's odds, all divided by one number for the block, which counts as a constant.

        `coefficients` is (polynomial, term, class), and the first term of each has the power in `lowest`.
        """
        function = jax.custom_vjp(lambda *arguments: self._forward(lowest, *arguments)[0])
        function.defvjp(partial(self._forward, lowest), partial(self._backward, lowest))
        if len(self._class) > coefficients.shape[-1]:
            # One flat gather, because XLA would put the gathered axis first in memory.
            places = np.arange(coefficients.size).reshape(coefficients.shape)[..., self._class]
            coefficients = gather(coefficients.ravel(), places)
        return list(function(coefficients, gather(barrier(log_odds), self._block)))

    def _forward(self, lowest: list[int], coefficients: Values, log_odds: Values) -> tuple[list[Values], Values]:
        coefficients, log_odds = barrier((coefficients, log_odds))
        small = barrier(jnp.exp(-abs(log_odds)))
        terms = _terms(lowest, coefficients, log_odds, small)
        values = barrier([sum(c * power for c, _, power in each) for each in terms])
        moved = [gather(value.ravel(), self._cell_of_place) for value in values]
        return barrier(moved), (coefficients, log_odds, small)

    def _backward(self, lowest: list[int], kept: Values, slopes: list[Values]) -> tuple[Values, Values]:
        moved = (gather(slope.ravel(), self._place_of_cell) for slope in barrier(slopes))
        slopes = barrier([jnp.where(self._filled, slope, 0) for slope in moved])
        terms = list(zip(slopes, _terms(lowest, *kept), strict=True))
        products = [slope * power for slope, each in terms for _, _, power in each]
        sums = jax.lax.reduce(products, [0.0] * len(products), lambda x, y: list(map(jnp.add, x, y)), (0,))
        in_log_odds = sum(slope * sum(k * c * power for c, k, power in each) for slope, each in terms)
        return barrier(jnp.stack(sums).reshape(kept[0].shape)), barrier(in_log_odds)


def _terms(lowest: list[int], coefficients: Values, log_odds: Values, small: Values) -> list[list[Values]]:
    """The coefficient, the exponent and the power of each term. No power exceeds 1, so none can overflow."""
    up, down = jnp.where(log_odds > 0, 1, small), jnp.where(log_odds > 0, small, 1)
    degree = max(lowest) + coefficients.shape[1] - 1
    powers = [up**k * down ** (degree - k) for k in range(degree + 1)]
    return [
        [(c, k, powers[k]) for k, c in enumerate(each, first)] for first, each in zip(lowest, coefficients, strict=True)
    ]


def _cells(classes: Ints, order: Ints) -> Ints:
    """(row, column): the block in each cell, or -1. Rows fill in `order`, so that gathers read memory in turn."""
    sizes = np.bincount(classes)
    height = min(_HEIGHTS, key=lambda height: (height + _COLUMN_COST) * int((-(-sizes // height)).sum()))
    widths, blocks = -(-sizes // height), order[np.argsort(classes[order], kind="stable")]
    own = classes[blocks]
    row, column = np.divmod(np.arange(len(own)) - np.searchsorted(own, own), widths[own])
    cells = np.full((height, widths.sum()), -1)
    cells[row, column + (np.cumsum(widths) - widths)[own]] = blocks
    return cells


def _places(blocks: Ints) -> Ints:
    """Where each block lies in `blocks`, flattened."""
    return np.argsort(blocks, axis=None)[np.count_nonzero(blocks < 0) :]

"""The product of each chain's matrices, and its gradient by a forward and a backward pass.

Chains lie end to end in lanes, and every array is (place, lane). A matrix is a list of lists of such arrays, so that
the compiler sees only arithmetic on long vectors.
"""

from collections.abc import Iterable
from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.arrays import Ints
from dentspec.evaluate.tensor import Values

type Vector = list[Values]
type Matrix = list[Vector]

_LANE = 64  # places, unless a chain is longer


def lanes(start: Ints) -> Ints:
    """(place, lane): the block that lies there, or -1."""
    lengths = np.diff(start)
    places = min(max(int(lengths.max()), _LANE), int(start[-1]))
    first, free = np.zeros_like(lengths), 0
    for chain, length in enumerate(lengths.tolist()):
        if free % places + length > places:
            free += -free % places
        first[chain], free = free, free + length
    block = np.full(free + -free % places, -1)
    block[np.repeat(first - start[:-1], lengths) + np.arange(start[-1])] = np.arange(start[-1])
    return np.ascontiguousarray(block.reshape(-1, places).T)


@jax.custom_jvp
def log_steps(blocks: Matrix, links: Matrix) -> Values:
    """Terms that add up, over a chain, to the log of its sum over all states. Only those sums have their true slopes.

    `links` weighs the right state of the place before and the left state of this one, when neither is all negative.
    It is 1 where a chain begins.
    """
    before = _forward(blocks, links)
    return jnp.log(_add(_times(_across(before, links), blocks)))


@log_steps.defjvp
def _slopes(primals: tuple[Matrix, Matrix], tangents: tuple[Matrix, Matrix]) -> tuple[Values, Values]:
    blocks, links = primals
    before, after = _forward(blocks, links), _backward(blocks, links)
    entering, ahead = _across(before, links), _times(after, _transposed(blocks))
    scale = 1 / _add(x * y for x, y in zip(entering, ahead, strict=True))
    slope = _form(entering, tangents[0], after, scale) + _form(before[1:], tangents[1], ahead[1:], scale)
    return jnp.log(_add(_times(entering, blocks))), slope


def _forward(blocks: Matrix, links: Matrix) -> Vector:
    """At each place, the distribution of the right state of the place before, given all up to there."""

    def step(before: Vector, here: tuple[Matrix, Matrix]) -> tuple[Vector, Vector]:
        return _normalised(_times(_across(before, here[1]), here[0])), before

    return jax.lax.scan(step, _uniform(blocks), (blocks, links))[1]


def _backward(blocks: Matrix, links: Matrix) -> Vector:
    """At each place, the relative weight of all later places in each of its right states."""

    def step(after: Vector, here: tuple[Matrix, Matrix]) -> tuple[Vector, Vector]:
        return _normalised(_across(_times(after, _transposed(here[0])), _transposed(here[1]))), after

    return jax.lax.scan(step, _uniform(blocks), (blocks, links), reverse=True)[1]


def _across(vector: Vector, links: Matrix) -> Vector:
    return [_add(vector), *(vector[0] + part for part in _times(vector[1:], links))]


def _times(vector: Vector, matrix: Matrix) -> Vector:
    return [_add(x * entry for x, entry in zip(vector, column, strict=True)) for column in _transposed(matrix)]


def _form(left: Vector, matrix: Matrix, right: Vector, scale: Values) -> Values:
    rows = zip(left, matrix, strict=True)
    return _add(x * y * scale * entry for x, row in rows for y, entry in zip(right, row, strict=True))


def _transposed(matrix: Matrix) -> Matrix:
    return [list(column) for column in zip(*matrix, strict=True)]


def _normalised(vector: Vector) -> Vector:
    total = _add(vector)
    return [x / total for x in vector]


def _uniform(blocks: Matrix) -> Vector:
    return [jnp.full_like(blocks[0][0][0], 1 / len(blocks))] * len(blocks)


def _add(terms: Iterable[Values]) -> Values:
    return reduce(jnp.add, terms)

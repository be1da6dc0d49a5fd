"""Points and weights for an integral over the whole of space, of a function that is roughly a standard normal."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy import special
from scipy.stats import qmc

from dentspec.arrays import Floats
from dentspec.evaluate.special import LOG_ROOT_TWO_PI

_MOST_GRID_DIMENSIONS = 3
_NODES = (3, 5, 8, 13, 21, 34, 55, 89, 144)  # along each axis of a grid, by effort
_FEWEST_RANDOM = 32
_WIDE_SHARE, _WIDE_SD = 1 / 8, 1.6  # of the random points: they keep the weights bounded where a tail is heavy

MOST_EFFORT = len(_NODES) - 1


def point_count(dimensions: int, effort: int) -> int:
    return int(_NODES[effort] ** dimensions if dimensions <= _MOST_GRID_DIMENSIONS else _FEWEST_RANDOM * 4**effort)


def rule(shape: tuple[int, ...], effort: int, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats | float]]:
    """Points of `shape`, whose last axis is the dimensions, each with its log weight."""
    dimensions = shape[-1]
    if dimensions <= _MOST_GRID_DIMENSIONS:
        nodes, weights = special.roots_hermitenorm(_NODES[effort])
        for at in map(list, product(range(len(nodes)), repeat=dimensions)):
            yield nodes[at], float((np.log(weights[at]) + nodes[at] ** 2 / 2).sum())
        return
    # Each integral has its own shift of the Sobol points, so that it is unbiased and independent of the others.
    count, shift = point_count(dimensions, effort), rng.random(shape)
    for number, uniform in enumerate(qmc.Sobol(dimensions, rng=rng).random(count)):
        point = special.ndtri(((uniform + shift) % 1).clip(1e-15)) * (_WIDE_SD if number < count * _WIDE_SHARE else 1)
        half_square = (point**2).sum(axis=-1) / 2
        wide = np.log(_WIDE_SHARE) - half_square / _WIDE_SD**2 - dimensions * np.log(_WIDE_SD)
        log_density = np.logaddexp(np.log1p(-_WIDE_SHARE) - half_square, wide) - dimensions * LOG_ROOT_TWO_PI
        yield point, -log_density - np.log(count)

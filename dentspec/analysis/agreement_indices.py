"""Indices of agreement, from tables of two readings' steps."""

import numpy as np

from dentspec.arrays import Floats

INDICES = ("exact", "within_one_step", "kappa", "weighted_kappa", "quadratic_kappa")


def indices(tables: Floats) -> Floats:
    """The last two axes hold counts or shares, and become one that follows INDICES. NaN where one is undefined."""
    steps = np.arange(tables.shape[-1])
    gap = abs(steps[:, None] - steps)
    distances = np.array([gap > 0, gap > 1, gap, gap**2], dtype=float)
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = tables / tables.sum(axis=(-2, -1), keepdims=True)
        independent = shares.sum(axis=-1, keepdims=True) * shares.sum(axis=-2, keepdims=True)
        found, chance = (np.tensordot(table, distances, ((-2, -1), (1, 2))) for table in (shares, independent))
        return np.concatenate([1 - found[..., :2], (1 - found / chance)[..., [0, 2, 3]]], axis=-1)


def pair_tables(weights: Floats) -> Floats:
    """From unit by reader by step, the sum over units of each two readers' outer product."""
    units, readers, steps = weights.shape
    flat = weights.reshape(units, -1)
    return (flat.T @ flat).reshape(readers, steps, readers, steps).swapaxes(1, 2)

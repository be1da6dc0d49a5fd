"""Simulation-based calibration: if the sampler is right, the rank of the truth among its draws is uniform."""

import numpy as np
from numpy.polynomial import legendre

from dentspec.arrays import Floats
from dentspec.engines.units import spread

RANKED_DRAWS = 99  # well below the effective sample size, so they are nearly independent
LEVEL = 0.01  # the chance that a right sampler fails on any parameter of a spec
FEWEST_REPLICATES = 20  # for the chi-squared approximation
_ORDER = 4


def rank(truth: float, draws: Floats, rng: np.random.Generator) -> float:
    """From 0 to 1. The truth takes a random place among draws equal to it, as an indicator's are."""
    thinned = draws[spread(len(draws), RANKED_DRAWS)]
    equal = np.isclose(thinned, truth, rtol=1e-12, atol=0)
    below = ((thinned < truth) & ~equal).sum()
    return float((below + rng.uniform() * (equal.sum() + 1)) / (len(thinned) + 1))


def uniformity(ranks: Floats) -> float:
    """The p-value of Neyman's smooth test, whose terms see a shift, a wrong width, a skew and wrong tails."""
    from scipy.stats import chi2

    if len(ranks) < FEWEST_REPLICATES:
        return np.nan
    means = legendre.legvander(2 * ranks - 1, _ORDER)[:, 1:].mean(axis=0)
    return float(chi2.sf(len(ranks) * (2 * np.arange(1, _ORDER + 1) + 1) @ means**2, _ORDER))


def holm(p_values: Floats) -> Floats:
    """Adjusted for their number, whatever their dependence. NaN stays NaN and is not counted."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted

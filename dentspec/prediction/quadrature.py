"""Points and weights for averaging over unknowns. A point is a quantile of each unknown.

Every draw of the parameters gets the same points, so their error does not widen the intervals.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.stats import qmc

from dentspec.arrays import Floats

_ON_A_LINE, _FEW, _MANY = 57, 256, 1024  # points
_REACH = 7.0  # sds


@dataclass(frozen=True, eq=False)
class Rule:
    scores: dict[str, Floats]  # for each unknown, standard normal scores: element by point, or one row for all
    weights: Floats


def for_rows(normal: list[str], others: list[str]) -> Rule:
    """Each row depends on one element of each unknown, so the elements can share their points."""
    if not others and len(normal) <= 1:
        # Evenly spaced points cope better than Gauss's with a sharp step, as from a large sd.
        grid = np.linspace(-_REACH, _REACH, _ON_A_LINE) if normal else np.zeros(1)
        return Rule(dict.fromkeys(normal, grid[None]), special.softmax(-(grid**2) / 2))
    size = _FEW if len(normal) == 2 and not others else _MANY
    cells = np.floor(qmc.Sobol(len(normal) + len(others), rng=0).random(size).T * size)
    scores = special.ndtri((cells + 0.5) / size)
    # Spreading the points, and weighting them back, reaches the tails that decide a mean on a log link.
    stretch = 1 + 1.5 / max(len(normal), 1)
    scores[: len(normal)] *= stretch
    weights = np.exp(-(scores[: len(normal)] ** 2).sum(axis=0) * (1 - stretch**-2) / 2)
    return Rule(dict(zip([*normal, *others], scores[:, None], strict=True)), weights / weights.sum())


def for_fields(sizes: dict[str, int], size: int) -> Rule:
    """A site depends on its neighbors' unknowns too, so every element has a Latin hypercube of its own."""
    rng, size = np.random.default_rng(0), size if sizes else 1
    scores = {name: special.ndtri(qmc.LatinHypercube(n, rng=rng).random(size).T) for name, n in sizes.items()}
    return Rule(scores, np.full(size, 1 / size))

"""A normal approximation to the inner unknowns, given the data and a draw of the parameters.

Newton's method finds it, with slopes and curvatures averaged over the approximation's own width. A rounded reading
has a flat top, where the curvature at the mode would say nothing of that width.
"""

from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Floats
from dentspec.comparison.integrand import Free, Integrand
from dentspec.evaluate.density import Point

_REACH = np.sqrt(3)  # of the three-point Gauss-Hermite rule, whose outer points weigh 1/6 each
_MOST_STEPS = 8
# In posterior sds, which a conditional sd seldom exceeds.
_WIDEST, _LONGEST_STEP = 5.0, 3.0


@dataclass(frozen=True, eq=False)
class Conditional:
    """One tier's coordinates are mean + pull @ (those above, less their means) + root @ standard normals."""

    mean: Floats  # draw by member by coordinate
    pull: Floats
    root: Floats
    log_volume: Floats  # the log determinant of `root`


def times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def approximate(integrand: Integrand, given: Point) -> list[Conditional]:
    centre = integrand.origin()
    widths = [np.ones_like(each) for each in centre]
    for _ in range(_MOST_STEPS):
        slopes, rows = _differences(integrand, given, centre, widths)
        found, settled, moved = _eliminated(integrand, slopes, rows), True, None
        for k, (tier, each) in enumerate(zip(integrand.tiers, found, strict=True)):
            above = np.zeros((*each.mean.shape[:2], 0)) if moved is None else moved[:, tier.parent]
            step = (each.mean + times(each.pull, above)).clip(-_LONGEST_STEP, _LONGEST_STEP)
            moved = np.concatenate([above, step], axis=-1)
            sd = np.abs(rows[k][..., -tier.width :].diagonal(axis1=-2, axis2=-1)).clip(_WIDEST**-2) ** -0.5
            settled &= bool((np.abs(step) < sd).all() and (np.abs(np.log(sd / widths[k])) < 0.7).all())
            centre[k], widths[k] = centre[k] + step, widths[k] ** 0.25 * sd**0.75
        if settled:
            break
    return [Conditional(mean, c.pull, c.root, c.log_volume) for mean, c in zip(centre, found, strict=True)]


def _differences(integrand: Integrand, given: Point, centre: Free, widths: Free) -> tuple[Free, list[Floats]]:
    """The slopes, and each member's rows of the precision matrix: the columns of its ancestors, and then its own.

    Members of a tier do not interact, so one coordinate of them all can move at once.
    """
    tiers, middle = integrand.tiers, integrand.slopes(given, centre)
    slopes, columns = [2 / 3 * each for each in middle], [list[Floats]() for _ in tiers]
    for k, tier in enumerate(tiers):
        for j in range(tier.width):
            reach = _REACH * widths[k][..., j, None]
            shift = reach * (np.arange(tier.width) == j)
            up, down = (
                integrand.slopes(given, [*centre[:k], centre[k] + s, *centre[k + 1 :]]) for s in (shift, -shift)
            )
            slopes[k][..., j] += (up[k][..., j] + down[k][..., j]) / 6
            for below in range(k, len(tiers)):
                reach = reach if below == k else reach[:, tiers[below].parent]
                columns[below].append((down[below] - up[below]) / (2 * reach))
    # Any approximation gives the right integral in the end, so one spoilt by an overflow need only be finite.
    finite = [np.nan_to_num(x, posinf=0, neginf=0) for x in (*slopes, *(np.stack(c, axis=-1) for c in columns))]
    return finite[: len(tiers)], finite[len(tiers) :]


def _eliminated(integrand: Integrand, slopes: Free, rows: list[Floats]) -> list[Conditional]:
    """Gaussian elimination from the finest tier up. Each mean is a Newton step, if the tiers above stay still."""
    found: list[Conditional] = []
    precision_below: Floats | float = 0.0
    slope_below: Floats | float = 0.0
    for tier, slope, row in reversed(list(zip(integrand.tiers, slopes, rows, strict=True))):
        depth = row.shape[-1]
        above, own = slice(depth - tier.width), slice(depth - tier.width, depth)
        precision = np.zeros((*row.shape[:2], depth, depth)) + precision_below
        whole = np.zeros((*row.shape[:2], depth)) + slope_below
        precision[..., own, :] += row
        whole[..., own] += slope
        root, log_volume = _inverse_root(precision[..., own, own])
        covariance, across = root @ root.mT, precision[..., own, above]
        found.insert(0, Conditional(times(covariance, whole[..., own]), -covariance @ across, root, log_volume))
        if depth > tier.width:
            precision_below = tier.by_parent(precision[..., above, above] + across.mT @ found[0].pull)
            slope_below = tier.by_parent(whole[..., above] - times(across.mT, found[0].mean))
    return found


def _inverse_root(precision: Floats) -> tuple[Floats, Floats]:
    if precision.shape[-1] == 1:
        sizes, axes = precision[..., 0], np.ones_like(precision)
    else:
        sizes, axes = np.linalg.eigh((precision + precision.mT) / 2)
    sds = np.abs(sizes).clip(_WIDEST**-2) ** -0.5
    return axes * sds[..., None, :], np.log(sds).sum(axis=-1)

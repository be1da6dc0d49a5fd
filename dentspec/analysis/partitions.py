"""One partition of the units from many draws of it. Nothing here depends on how a draw labels its clusters."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from dentspec.arrays import Floats, Ints

# Two clusters are told apart if a unit of one exceeds a unit of the other this often, with ties counted as half.
_DISTINCT = 0.75


@dataclass(frozen=True, eq=False)
class Partition:
    subgroups: list[Ints]  # the members of each, largest first
    singletons: Ints
    certainty: Floats  # for each unit, the share of draws in which its own subgroup is the nearest; NaN if it has none


def least_squares_draw(labels: Ints) -> int:
    """Dahl's choice among draws by units: the draw whose 0/1 matrix of shared clusters is nearest to their mean.

    The inner product of two such matrices is the sum of the squared cells of the two draws' contingency table.
    """
    count, size = len(labels), int(labels.max()) + 1
    products = np.zeros((count, count))
    rows = (np.arange(count)[:, None] * size + labels) * size
    for draw in range(count):
        cells = np.bincount((rows[: draw + 1] + labels[draw]).ravel(), minlength=(draw + 1) * size**2)
        products[draw, : draw + 1] = products[: draw + 1, draw] = (cells**2).reshape(draw + 1, -1).sum(axis=1)
    return int(np.argmin(products.diagonal() - 2 * products.mean(axis=1)))


def partition(labels: Ints, effects: Floats) -> Partition:
    """Dahl's clusters, merged where they cannot be told apart. Both arrays are draw by unit.

    Dahl's draw places a doubtful unit by chance, so each then joins the subgroup that its effect is most often nearest.
    """
    chosen = labels[least_squares_draw(labels)]
    clusters = [np.flatnonzero(chosen == chosen[first]) for first in np.sort(np.unique(chosen, return_index=True)[1])]
    groups = _merged([members for members in clusters if len(members) > 1], labels, effects)
    certainty = np.full(len(chosen), np.nan)
    if groups:
        units = np.sort(np.concatenate(groups))
        shares = _nearest(groups, effects)[:, units]
        groups = _merged([units[shares.argmax(axis=0) == g] for g in np.unique(shares.argmax(axis=0))], labels, effects)
        groups = [members for members in groups if len(members) > 1]
    for members, shares in zip(groups, _nearest(groups, effects) if groups else (), strict=True):
        certainty[members] = shares[members]
    return Partition(groups, np.flatnonzero(np.isnan(certainty)), certainty)


def _nearest(groups: list[Ints], effects: Floats) -> Floats:
    """Group by unit: the share of draws in which that group's mean effect is the nearest to the unit's."""
    means = np.array([effects[:, members].mean(axis=1) for members in groups])
    nearest = np.array(
        [abs(row - centres[:, None]).argmin(axis=0) for row, centres in zip(effects, means.T, strict=True)]
    )
    return np.array([(nearest == group).mean(axis=0) for group in range(len(groups))])


def _merged(groups: list[Ints], labels: Ints, effects: Floats) -> list[Ints]:
    """Join the most alike two until all are distinct. Largest first."""
    draws = np.arange(len(labels))[:, None]
    atoms = np.zeros((len(labels), labels.max() + 1))
    atoms[draws, labels] = effects
    order = np.sign(atoms[:, :, None] - atoms[:, None, :])
    cells = draws * atoms.shape[1] + labels
    counts = [np.bincount(cells[:, members].ravel(), minlength=atoms.size).reshape(atoms.shape) for members in groups]
    while len(groups) > 1:
        shares = [count / len(members) for count, members in zip(counts, groups, strict=True)]
        above = [np.einsum("dk,dkl->dl", share, order) / len(labels) for share in shares]
        leads = {(a, b): abs(np.vdot(above[a], shares[b])) for a, b in combinations(range(len(groups)), 2)}
        a, b = min(leads, key=leads.__getitem__)
        if (1 + leads[a, b]) / 2 >= _DISTINCT:
            break
        groups[a], counts[a] = np.union1d(groups[a], groups.pop(b)), counts[a] + counts.pop(b)
    return sorted(groups, key=len, reverse=True)

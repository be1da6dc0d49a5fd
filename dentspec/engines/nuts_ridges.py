"""A low-rank part of the mass matrix: how very many unknowns move, on average, with the parameters of the whole model.

Each of them may barely feel a parameter, and yet together they hold it back. Draws are too few to show so slight a
dependence, so it is measured by differences of the gradient.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Floats

_RANK, _FEWEST_UNKNOWNS = 3, 5000
_NUDGE = 1e-4  # in sds

type Gradient = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Ridges:
    """A move `d` of the parameters in the dense block carries the other unknowns by `d @ leading @ following`."""

    leading: Floats  # (dense, rank)
    following: Floats  # (rank, others)

    @classmethod
    def none(cls, dense: int, size: int) -> "Ridges":
        rank = min(_RANK, dense) if size - dense >= _FEWEST_UNKNOWNS else 0
        return cls(np.zeros((dense, rank)), np.zeros((rank, size - dense)))


class Survey:
    """The mean curvature between the block and the other unknowns, over some positions."""

    def __init__(self, gradient: Gradient, root: Floats) -> None:
        """The columns of `root` are moves of about one sd in the block."""
        self._gradient, self._root = gradient, root
        self._total: Floats | float = 0.0
        self._count = 0

    def add(self, position: Floats, gradient: Floats) -> None:
        self._position, self._here, dense = position, gradient, len(self._root)
        moves = (np.pad(move, (0, len(position) - dense)) for move in self._root.T)
        self._total = self._total + np.array([self._curvature(move)[dense:] for move in moves])
        self._count += 1

    def ridges(self, scales: Floats, rank: int) -> Ridges:
        """`scales` are those of the other unknowns."""
        dense, pulls = len(self._root), -scales * self._total / self._count
        axes = np.linalg.eigh(pulls @ pulls.T)[1][:, dense - rank :]
        following = axes.T @ pulls * scales
        for move in following:
            # The scales ignore how those unknowns hold each other, so find the best length along each move.
            expected = float((move / scales) @ (move / scales))
            found = float(move @ self._curvature(np.pad(move, (dense, 0)))[dense:])
            move *= min(expected / found, 2.0) if found > 0 else 0.0
        return Ridges(np.linalg.solve(self._root.T, axes), following)

    def _curvature(self, move: Floats) -> Floats:
        return np.nan_to_num((self._gradient(self._position + _NUDGE * move) - self._here) / _NUDGE, posinf=0, neginf=0)

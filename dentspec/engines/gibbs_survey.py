"""How the other unknowns make up for a coefficient, from the curvature of the model that includes every term."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Floats, Ints

_NUDGE = 1e-4  # in sds
_LEAST_CURVATURE = 1e-3  # of any combination of parameters, relative to their own

type Slope = Callable[[Floats], tuple[float, Floats]]  # the potential and its gradient at a position


@dataclass(frozen=True, eq=False)
class Carry:
    """A normal approximation over some parameters, with all other unknowns following them."""

    parameters: Ints  # their places in the position
    moves: Floats  # one row for each: it changes by 1, the other parameters stay, and the rest follow
    precision: Floats  # along those moves


class Survey:
    """Averages over some positions to find the moves, and then over others to measure them without flattery."""

    def __init__(self, slope: Slope, parameters: Ints, statements: list[Ints], scales: Floats) -> None:
        """`statements` has the places of the other unknowns. Within one, they seldom depend on each other."""
        self._slope, self._parameters, self._statements, self._scales = slope, parameters, statements, scales
        self._moves = np.zeros((len(parameters), len(scales)))
        self._moves[np.arange(len(parameters)), parameters] = 1
        self._pulls, self._own = np.zeros_like(self._moves), np.zeros(len(scales))
        self._measured: list[Floats] = []

    def explore(self, position: Floats) -> None:
        here = self._gradient(position)
        self._pulls += self._along_moves(position, here)
        for places in self._statements:
            move = np.zeros(len(position))
            move[places] = self._scales[places]
            self._own[places] += self._curvature(position, here, move)[places] / move[places]

    def measure(self, position: Floats) -> None:
        if not self._measured:
            self._moves -= np.divide(self._pulls, self._own, out=np.zeros_like(self._pulls), where=self._own > 0)
        self._measured.append(self._along_moves(position, self._gradient(position)) @ self._moves.T)

    def carry(self) -> Carry:
        """Any positive definite precision keeps the jumps exact, so one that is not is made so."""
        mean = np.mean(self._measured, axis=0)
        sizes = np.sqrt(np.maximum(abs(mean.diagonal()), _LEAST_CURVATURE / self._scales[self._parameters] ** 2))
        values, axes = np.linalg.eigh((mean + mean.T) / 2 / np.outer(sizes, sizes))
        axes = sizes[:, None] * axes
        return Carry(self._parameters, self._moves, (axes * np.maximum(abs(values), _LEAST_CURVATURE)) @ axes.T)

    def _gradient(self, position: Floats) -> Floats:
        return self._slope(position)[1]

    def _along_moves(self, position: Floats, here: Floats) -> Floats:
        pairs = zip(self._moves, self._scales[self._parameters], strict=True)
        return np.array([self._curvature(position, here, scale * move) / scale for move, scale in pairs])

    def _curvature(self, position: Floats, here: Floats, move: Floats) -> Floats:
        return np.nan_to_num((self._gradient(position + _NUDGE * move) - here) / _NUDGE, posinf=0, neginf=0)

"""Reversible jumps that take a term in or out while the other unknowns make up for it.

A Gibbs draw holds all else fixed. Once thousands of group effects and the coefficients of correlated outcomes have
settled around a term's effect, its indicator can no longer change that way.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.engines.gibbs_survey import Carry, Slope
from dentspec.engines.nuts_state import State

_ALWAYS_TRIED = 10  # slabs; a term with fewer is easier for the Gibbs draw, and is tried that much less often


@dataclass(frozen=True, eq=False)
class Switch:
    """One selected term: the places of its indicator and slabs in the position, and their pseudo-priors."""

    indicator: int
    slabs: Ints
    pseudo_mean: Floats
    pseudo_sd: Floats

    def is_on(self, position: Floats) -> bool:
        return bool(position[self.indicator] > 0.5)


def all_in(position: Floats, switches: Sequence[Switch]) -> Floats:
    """A position with the same effects in which these terms are included."""
    position = position.copy()
    for switch in switches:
        if not switch.is_on(position):
            position[switch.indicator], position[switch.slabs] = 1, 0
    return position


class Jumps:
    def __init__(self, slope: Slope, switches: Sequence[Switch], carry: Carry) -> None:
        self._slope, self._switches, self._carry = slope, switches, carry
        self._rows = {switch: np.searchsorted(carry.parameters, switch.slabs) for switch in switches}

    def sweep(self, state: State, rng: np.random.Generator) -> State:
        for switch in self._switches:
            if rng.random() * _ALWAYS_TRIED < len(switch.slabs):
                state = self._jump(state, switch, rng)
        return state

    def _jump(self, state: State, switch: Switch, rng: np.random.Generator) -> State:
        """Both ends lie on lines through one base, where the slabs are 0. Along them the effects are nearly normal."""
        lines, precision = self._lines(state.position, switch)
        was_on, noise = switch.is_on(state.position), rng.standard_normal(len(switch.slabs))
        base = all_in(state.position, [switch])
        base -= base[switch.slabs] @ lines
        root = np.linalg.cholesky(precision)
        mean = -np.linalg.solve(precision, lines @ self._slope(base)[1])
        if was_on:
            base[switch.indicator], base[switch.slabs] = 0, switch.pseudo_mean + switch.pseudo_sd * noise
            on, off = state, self._at(base)
        else:
            on, off = self._at(base + (mean + np.linalg.solve(root.T, noise)) @ lines), state
        proposing_on = _log_normal((on.position[switch.slabs] - mean) @ root, root.diagonal())
        resting = (off.position[switch.slabs] - switch.pseudo_mean) / switch.pseudo_sd
        log_odds = off.potential - on.potential + _log_normal(resting, 1 / switch.pseudo_sd) - proposing_on
        if (-log_odds if was_on else log_odds) > -rng.exponential():
            return off if was_on else on
        return state

    def _at(self, position: Floats) -> State:
        """Without outputs, which the trajectory that follows will record."""
        potential, gradient = self._slope(position)
        return State(position, gradient, potential, np.zeros(0))

    def _lines(self, position: Floats, switch: Switch) -> tuple[Floats, Floats]:
        """For each slab, the move that changes it by 1 at least cost; and the precision along those moves."""
        precision, own = self._carry.precision, self._rows[switch]
        free = np.ones(len(precision), dtype=bool)
        for other, rows in self._rows.items():
            free[rows] = other is not switch and other.is_on(position)
        shares = np.zeros((len(own), len(precision)))
        shares[np.arange(len(own)), own] = 1
        shares[:, free] = -np.linalg.solve(precision[np.ix_(free, free)], precision[np.ix_(free, own)]).T
        return shares @ self._carry.moves, shares @ precision @ shares.T


def _log_normal(standard: Floats, inverse_sds: Floats) -> float:
    return float(np.log(inverse_sds).sum() - standard @ standard / 2)

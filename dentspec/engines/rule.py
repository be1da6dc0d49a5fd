"""The stop rule, applied to each summarised parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dentspec.arrays import Floats
from dentspec.engines.diagnostics import FEWEST_DRAWS, Diagnostics, diagnose
from dentspec.engines.unknowns import must_move
from dentspec.graph.program import Program

MOST_R_HAT = 1.01
MOST_INDICATOR_ERROR = 0.025

type Fault = Literal["few_draws", "non_finite", "stuck", "r_hat", "ess", "mcse"]


@dataclass(frozen=True)
class Assessment:
    diagnostics: Diagnostics
    faults: tuple[Fault, ...] = ()
    shortfall: float = 0.0  # about how many times longer the run must be; at most 1 if more draws would not help


class Rule:
    def __init__(self, program: Program, ess: float) -> None:
        self._ess = ess
        self._indicators = [output.indicator for output in program.outputs]
        self._must_move = must_move(program.graph, [output.element for output in program.outputs])
        self._shortfalls = np.zeros(len(program.outputs))  # as last seen
        self._checks = 0

    def assess(self, draws: Floats) -> list[Assessment]:
        """`draws` is chain by draw by output."""
        return [self._assess(draws, output) for output in range(draws.shape[2])]

    def check(self, draws: Floats) -> list[Assessment] | None:
        """The assessments, if sampling may stop. Most checks fail, and need look only at the worst parameter."""
        # Now and then look at all of them, to learn which is the worst.
        thorough = self._checks % 8 == 0
        self._checks += 1
        found = {}
        for output in np.argsort(-self._shortfalls, kind="stable").tolist():
            found[output] = self._assess(draws, output)
            self._shortfalls[output] = found[output].shortfall
            if found[output].shortfall > 1 and not thorough:
                return None
        return None if (self._shortfalls > 1).any() else [found[output] for output in sorted(found)]

    def slowest(self) -> tuple[int, float]:
        """The output that holds up the run after a failed check, and its shortfall."""
        return int(self._shortfalls.argmax()), float(self._shortfalls.max())

    def _assess(self, all_draws: Floats, output: int) -> Assessment:
        draws = np.ascontiguousarray(all_draws[:, :, output])
        found = diagnose(draws)
        if not np.isfinite(draws).all():
            return Assessment(found, ("non_finite",))
        if draws.shape[1] < FEWEST_DRAWS:
            return Assessment(found, ("few_draws",))
        if self._indicators[output]:
            return _measured(found, [("mcse", (found.mcse / MOST_INDICATOR_ERROR) ** 2)])
        if (draws == draws[:, :1]).all():
            constant = draws.min() == draws.max() and not self._must_move[output]
            return Assessment(found, () if constant else ("stuck",))
        disagreement = (found.r_hat**2 - 1) / (MOST_R_HAT**2 - 1)
        return _measured(found, [("r_hat", disagreement), ("ess", self._ess / min(found.ess_bulk, found.ess_tail))])


def _measured(found: Diagnostics, shortfalls: Sequence[tuple[Fault, float]]) -> Assessment:
    known = {fault: np.inf if np.isnan(size) else size for fault, size in shortfalls}
    return Assessment(found, tuple(fault for fault, size in known.items() if size > 1), max(known.values()))

"""A NUTS chain that learns jumps for its indicators in the warm-up, and from then on tries them before each sweep."""

from typing import TYPE_CHECKING

import numpy as np

from dentspec.arrays import Array
from dentspec.engines.gibbs_jumps import Jumps, all_in
from dentspec.engines.gibbs_survey import Survey
from dentspec.engines.nuts_chain import NutsChain
from dentspec.engines.nuts_state import State

if TYPE_CHECKING:
    from dentspec.engines.gibbs_kernel import GibbsKernel

# Shares of the warm-up. They come late, as a weakly known sd takes long to reach its level.
_EXPLORING, _MEASURING = np.linspace(0.5, 0.75, 24), np.linspace(0.77, 0.95, 16)


class JumpingChain(NutsChain):
    _kernel: "GibbsKernel"

    def __init__(self, kernel: "GibbsKernel", start: dict[str, Array], seed: int, warmup: int, attempt: int) -> None:
        super().__init__(kernel, start, seed, warmup, attempt)
        self._exploring, self._measuring = ({int(s * warmup) for s in shares} for shares in (_EXPLORING, _MEASURING))
        self._survey: Survey | None = None
        self._jumps: Jumps | None = None

    def warm(self, sweeps: int) -> None:
        kernel = self._kernel
        for _ in range(sweeps):
            position = all_in(self._state.position, kernel.switches)
            if self._warmed in self._exploring:
                scales = self._estimator.metric.scales
                self._survey = self._survey or Survey(kernel.slope, kernel.parameters, kernel.followers, scales)
                self._survey.explore(position)
            elif self._survey and self._warmed in self._measuring:
                self._survey.measure(position)
                if self._warmed == max(self._measuring):
                    self._jumps, self._survey = Jumps(kernel.slope, kernel.switches, self._survey.carry()), None
            super().warm(1)

    def _draw(self) -> State:
        if self._jumps:
            self._state = self._jumps.sweep(self._state, self._rng)
        return super()._draw()

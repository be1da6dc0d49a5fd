"""One NUTS chain: its warm-up, a trial for divergences, and its draws."""

import math
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from dentspec.arrays import Array
from dentspec.engines.chains import Chunk
from dentspec.engines.nuts_metric import Estimator
from dentspec.engines.nuts_state import MOST_DEPTH, STATS, State

if TYPE_CHECKING:
    from dentspec.engines.nuts_kernel import Kernel

_TARGETS = (0.85, 0.95, 0.99, 0.998)  # mean acceptance: at first, and after each trial that diverges
_WINDOW_ENDS = (0.025, 0.05, 0.1, 0.175, 0.3, 0.5, 0.85)  # shares of the warm-up; the rest tunes the step alone
_FEWEST_IN_WINDOW = 4
_EARLY_SHARE, _EARLY_DEPTH = 0.175, 6  # long trajectories are wasted while the metric is poor
_MOST_DOUBLINGS = 60  # of the step, in one search
_JITTER = 0.1  # of the step, so that no trajectory length resonates with the posterior

_RETUNING_SWEEPS = 50
_TRIAL_SWEEPS = 1000
_TRIAL_WORK = 50_000_000  # gradients times the graph's elements: about half a second


class NutsChain:
    def __init__(self, kernel: "Kernel", start: dict[str, Array], seed: int, warmup: int) -> None:
        self._kernel, self._rng, self._warmup = kernel, np.random.default_rng(seed), warmup
        self._state = kernel.begin(start)
        self._estimator = Estimator(self._state.gradient, kernel.dense)
        self._window_ends = _window_ends(warmup)
        self._warmed = self._tuned = self.gradients = 0
        self._log_step = self._settled_log_step = 0.0
        self._ahead: deque[State] = deque()
        self._find_step()

    def warm(self, sweeps: int) -> None:
        for _ in range(sweeps):
            self._tune(_TARGETS[0], _EARLY_DEPTH if self._warmed < _EARLY_SHARE * self._warmup else MOST_DEPTH)
            self._warmed += 1
            self._estimator.add(self._state.position, self._state.gradient)
            if self._warmed in self._window_ends:
                self._estimator.update()
                self._find_step()
            if self._warmed == self._warmup:
                self._try_ahead()

    def advance(self, sweeps: int, snapshots: range) -> Chunk:
        outputs, stats, wholes = [], [], []
        for sweep in range(sweeps):
            state = self._ahead.popleft() if self._ahead else self._draw()
            outputs.append(state.outputs)
            stats.append([getattr(state, name) for name in STATS])
            if sweep in snapshots:
                wholes.append(self._kernel.snapshot(state.position))
        nodes = {name: np.stack([whole[name] for whole in wholes]) for name in wholes[0]} if wholes else {}
        return Chunk(np.array(outputs), nodes, dict(zip(STATS, map(np.array, zip(*stats, strict=True)), strict=True)))

    def _sweep(self, step: float, depth: int) -> State:
        state = self._kernel.sweep(self._state, self._estimator.metric, step, depth, self._rng)
        self.gradients += state.n_steps
        return state

    def _draw(self) -> State:
        step = math.exp(self._settled_log_step + _JITTER * (2 * self._rng.random() - 1))
        self._state = self._sweep(step, MOST_DEPTH)
        return self._state

    def _find_step(self) -> None:
        """Double or halve until the acceptance of a single leapfrog step crosses the target."""
        directions = set()
        for _ in range(_MOST_DOUBLINGS):
            direction = 1 if self._sweep(math.exp(self._log_step), 1).acceptance_rate > _TARGETS[0] else -1
            directions.add(direction)
            if len(directions) == 2:
                self._log_step -= math.log(2) * (direction < 0)
                break
            self._log_step += math.log(2) * direction
        self._tuned, self._settled_log_step = 0, self._log_step

    def _tune(self, target: float, depth: int) -> None:
        """A sweep, and a Robbins-Monro update of the step towards the target. Later steps weigh more in the mean."""
        self._state = self._sweep(math.exp(self._log_step), depth)
        self._tuned += 1
        surplus = (self._state.acceptance_rate - target) / (1 - target)
        self._log_step += 0.3 * max(surplus, -4) / math.sqrt(self._tuned + 1)
        self._settled_log_step += 2 * (self._log_step - self._settled_log_step) / (self._tuned + 1)

    def _try_ahead(self) -> None:
        """Take the first draws now, while they can be withdrawn. After a divergence, start again with smaller steps."""
        for target in _TARGETS[1:]:
            if self._trial_passes():
                return
            self._ahead.clear()
            ceiling = self._settled_log_step - math.log(1.5)
            self._tuned, self._log_step = 0, ceiling
            for _ in range(_RETUNING_SWEEPS):
                self._tune(target, MOST_DEPTH)
            self._settled_log_step = min(self._settled_log_step, ceiling)

    def _trial_passes(self) -> bool:
        limit = self.gradients + _TRIAL_WORK // self._kernel.elements
        while len(self._ahead) < _TRIAL_SWEEPS and self.gradients < limit:
            self._ahead.append(self._draw())
            if self._state.diverging:
                return False
        return True


def _window_ends(warmup: int) -> list[int]:
    ends = [0]
    for share in _WINDOW_ENDS:
        if (end := round(share * warmup)) >= ends[-1] + _FEWEST_IN_WINDOW:
            ends.append(end)
    return ends[1:]

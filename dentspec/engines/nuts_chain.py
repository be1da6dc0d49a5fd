"""One NUTS chain: its warm-up, a trial for divergences, and its draws."""

from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from dentspec.arrays import Array
from dentspec.engines.chains import Chunk, Place
from dentspec.engines.nuts_metric import Estimator
from dentspec.engines.nuts_state import MOST_DEPTH, STATS, State
from dentspec.engines.nuts_steps import Reach, StepSize, leap_steps

if TYPE_CHECKING:
    from dentspec.engines.nuts_kernel import Kernel

_TARGETS = (0.85, 0.95, 0.99, 0.998)  # of the mean acceptance: at first, and after each trial that diverges
_WINDOW_ENDS = (0.025, 0.05, 0.1, 0.175, 0.3, 0.5, 0.85)  # shares of the warm-up; the rest tunes the step alone
_FEWEST_IN_WINDOW = 4
_SURVEYS = np.linspace(0.32, 0.5, 16)  # shares of the warm-up, all in one window, at which ridges are looked for
_EARLY_SHARE, _EARLY_DEPTH = 0.175, 6  # long trajectories are wasted while the metric is poor
_TREE_EVERY = 5  # sweeps of the warm-up, while leaps serve; the trees show whether they still do
_LATE_SHARE = 0.9  # from here on the step is nearly settled, so a divergence counts as a failed trial

_RETUNING_SWEEPS = 40
_TRIAL_SWEEPS = 1000
_TRIAL_WORK = 50_000_000  # gradients times the graph's elements: about half a second


class NutsChain:
    def __init__(self, kernel: "Kernel", start: dict[str, Array], seed: int, warmup: int, attempt: int = 0) -> None:
        self._targets = _TARGETS[attempt:]
        self._kernel, self._rng, self._warmup = kernel, np.random.default_rng(seed), warmup
        self._state = kernel.begin(start)
        self._estimator = Estimator(self._state.gradient, kernel.dense)
        self._step, self._reach = StepSize(kernel.size), Reach(kernel.size)
        self._window_ends = _window_ends(warmup)
        self._surveys = {round(share * warmup) for share in _SURVEYS}
        self._warmed = self.gradients = 0
        self._diverged_late = False
        self._ahead = deque[State]()
        self._search_step()

    def warm(self, sweeps: int) -> None:
        for _ in range(sweeps):
            early = self._warmed < _EARLY_SHARE * self._warmup
            leaps = self._leaps and not early and self._warmed % _TREE_EVERY > 0
            self._tune(self._targets[0], leaps, _EARLY_DEPTH if early else MOST_DEPTH)
            self._warmed += 1
            self._diverged_late |= self._state.diverging and self._warmed > _LATE_SHARE * self._warmup
            self._estimator.add(self._state.position, self._state.gradient)
            if self._warmed in self._surveys:
                self._estimator.survey(self._kernel.gradient, self._state.position, self._state.gradient)
            if self._warmed in self._window_ends:
                self._estimator.update()
                self._search_step()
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
        named = dict(zip(STATS, map(np.array, zip(*stats, strict=True)), strict=True))
        return Chunk(np.array(outputs), nodes, named, Place(position=self._state.position))

    def _sweep(self, step: float, depth: int) -> State:
        state = self._kernel.sweep(self._state, self._estimator.metric, step, depth, self._rng)
        self.gradients += state.n_steps
        return state

    @property
    def _leaps(self) -> bool:
        return self._kernel.moves_all and self._reach.is_known

    def _leap(self, step: float) -> State:
        steps = leap_steps(step, self._rng.random())
        self.gradients += steps
        return self._kernel.leap(self._state, self._estimator.metric, step, steps, self._rng)

    def _draw(self) -> State:
        step = self._step.jittered(self._rng.random())
        self._state = self._leap(step) if self._leaps else self._sweep(step, self._reach.depth(step))
        return self._state

    def _search_step(self) -> None:
        self._step.search(lambda step: self._sweep(step, depth=1).acceptance_rate > self._targets[0])

    def _tune(self, target: float, leaps: bool, most_depth: int = MOST_DEPTH) -> None:
        step = self._step.current
        if leaps:
            self._state = self._leap(step)
        else:
            self._state = self._sweep(step, min(self._reach.depth(step), most_depth))
            self._reach.add(self._state)
        self._step.update(self._state.acceptance_rate, target)

    def _try_ahead(self) -> None:
        """Take the first draws now, while they can be withdrawn. After a divergence, start again with smaller steps."""
        for target in self._targets[1:]:
            if not self._diverged_late and self._trial_passes():
                return
            self._diverged_late = False
            self._ahead.clear()
            smaller = self._step.settled / 1.5
            self._step.restart(smaller)
            for _ in range(_RETUNING_SWEEPS):
                self._tune(target, self._leaps)
            self._step.restart(min(self._step.settled, smaller))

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

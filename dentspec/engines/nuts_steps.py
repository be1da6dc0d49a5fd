"""How long a leapfrog step is, and how many of them a trajectory may take."""

import math
from collections import deque
from collections.abc import Callable

from dentspec.engines.nuts_state import MOST_DEPTH, State

_MOST_DOUBLINGS = 60  # of the step, in one search
_GAIN, _LARGEST_SHORTFALL = 0.3, 4
_JITTER = 0.1

_MANY_UNKNOWNS = 500
# Three longer steps would still fall short of half an orbit, and seven would pass a whole one and miss the turn.
_LONGEST_AMONG_MANY = 0.7
_REMEMBERED = 15  # trajectories
# A tree that turns after half an orbit may last for a whole one and a step.
_LONGEST_PROMPT = 2.5 * math.pi
# A quarter of an orbit renews the squares of the unknowns, which set their sd. Slower directions want more.
_SHORTEST_LEAP, _LONGEST_LEAP = 1.6, 3.1


class StepSize:
    """Tuned towards a mean acceptance by the Robbins-Monro rule, which unlike dual averaging settles in 30 sweeps."""

    def __init__(self, unknowns: int) -> None:
        self._longest = _LONGEST_AMONG_MANY if unknowns >= _MANY_UNKNOWNS else math.inf
        self.restart(1.0)

    def restart(self, step: float) -> None:
        self.current = self.settled = min(step, self._longest)
        self._updates = 0

    def search(self, is_accepted: Callable[[float], bool]) -> None:
        """Restart from the largest accepted step that doubling or halving finds."""
        step, growing = self.current, is_accepted(self.current)
        for _ in range(_MOST_DOUBLINGS):
            step *= 2 if growing else 0.5
            if is_accepted(step) != growing:
                break
        self.restart(step / 2 if growing else step)

    def update(self, acceptance: float, target: float) -> None:
        self._updates += 1
        surplus = max((acceptance - target) / (1 - target), -_LARGEST_SHORTFALL)
        self.current = min(self.current * math.exp(_GAIN * surplus / math.sqrt(self._updates + 1)), self._longest)
        # A geometric mean in which later steps weigh more.
        self.settled *= (self.current / self.settled) ** (2 / (self._updates + 1))

    def jittered(self, uniform: float) -> float:
        return self.settled * math.exp(_JITTER * (2 * uniform - 1))


class Reach:
    """Stops a trajectory that has missed its U-turn, and tells when there is no need to look for one.

    Among many unknowns all trajectories turn after nearly the same time. At some step sizes every doubling then ends
    just past a whole orbit, where the test for a turn sees none, and a sweep costs up to 30 times too much.
    """

    def __init__(self, unknowns: int) -> None:
        self._applies = unknowns >= _MANY_UNKNOWNS
        self._durations = deque([math.pi] * _REMEMBERED, maxlen=_REMEMBERED)

    def add(self, state: State) -> None:
        if not state.diverging:
            self._durations.append(state.n_steps * state.step_size)

    @property
    def is_known(self) -> bool:
        """Whether the trees turn as they do for a standard normal. They then spend half their steps to learn that."""
        return self._applies and self._usual <= _LONGEST_PROMPT

    @property
    def _usual(self) -> float:
        return max(sorted(self._durations)[_REMEMBERED // 4], math.pi)

    def depth(self, step: float) -> int:
        """Enough to pass the usual duration, which is at least half an orbit of a standard normal."""
        if not self._applies:
            return MOST_DEPTH
        return min(int(math.log2(1.1 * self._usual / step + 1)) + 1, MOST_DEPTH)


def leap_steps(step: float, uniform: float) -> int:
    """For a trajectory whose length is chosen before it starts."""
    duration = _SHORTEST_LEAP + uniform * (_LONGEST_LEAP - _SHORTEST_LEAP)
    return min(max(round(duration / step), 1), 2**MOST_DEPTH)

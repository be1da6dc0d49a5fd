"""Where a NUTS chain is, and how it got there."""

from typing import NamedTuple

from dentspec.arrays import Floats

MOST_DEPTH = 10  # doublings of a trajectory


class State(NamedTuple):
    position: Floats  # on the unbounded scale
    gradient: Floats  # of the potential
    potential: float  # minus the log density
    outputs: Floats
    # The last sweep, under ArviZ's names.
    energy: float = 0.0
    acceptance_rate: float = 0.0
    step_size: float = 0.0
    n_steps: int = 0
    tree_depth: int = 0
    diverging: bool = False


STATS = ("energy", "acceptance_rate", "step_size", "n_steps", "tree_depth", "diverging")

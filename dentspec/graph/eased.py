"""A hint to a gradient sampler about the scale on which to move a positive unknown."""

from dataclasses import dataclass

from dentspec.graph.nodes import Stochastic


@dataclass(frozen=True, kw_only=True)
class Eased(Stochastic):
    """Moved on the log scale below `knee`, and on its own scale above.

    An sd that may be near 0 has a long tail on the log scale, and on the other side a wall where trajectories diverge.
    """

    knee: float

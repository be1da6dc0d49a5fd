"""What the driver asks of an engine.

The driver owns the processes, the seeds, the stop rule, progress and interruption. An engine only moves chains. It
is the module `dentspec.engines.NAME`, which is cheap to import and has what `Engine` lists.
"""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Protocol, cast

from dentspec.arrays import Array, Floats
from dentspec.graph.expr import Ref
from dentspec.graph.nodes import Graph


@dataclass(frozen=True, eq=False)
class Task:
    """The part of a `Program` that an engine needs."""

    graph: Graph
    outputs: tuple[Ref, ...]  # the elements to record at every sweep
    nodes: tuple[str, ...]  # the arrays, stochastic or deterministic, to record whole in a snapshot
    use_glm: bool
    attempt: int = 0  # how many earlier runs of it diverged; each asks for smaller steps


class Place(dict[str, Array]):
    """Where a chain is, in its engine's own terms."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive sweeps of one chain. Positions count from 0, as in the graph."""

    outputs: Floats  # sweep by output
    nodes: dict[str, Array]  # each of `Task.nodes`, with the snapshots on a new first axis; empty if there is none
    # One value per sweep, under ArviZ's names for sample_stats. A true "diverging" means non-convergence.
    stats: dict[str, Array] = field(default_factory=dict)
    place: Place = field(default_factory=Place)  # after these sweeps


class Chain(Protocol):
    """Its draws depend on its start and seed, never on how the sweeps are split into calls or on other chains.

    The driver sizes each call to take a fraction of a second. A `DentspecError` reaches the user as it is.
    """

    def warm(self, sweeps: int) -> None:
        """Take the next sweeps of the warm-up. The calls add up to exactly the `warmup` that the chain was given."""

    def advance(self, sweeps: int, snapshots: range) -> Chunk:
        """Take `sweeps` more, after the warm-up. `snapshots` is part of `range(sweeps)`, and may be empty."""


class Sampler(Protocol):
    """Pickled to each worker process, where it starts that worker's chains; they may share what it compiles.

    The worker starts all its chains before it moves any, and then makes each call on every one of them, in order.
    """

    def chain(self, start: dict[str, Array], seed: int, warmup: int) -> Chain:
        """`start` is from `Program.starts`, or a `Place`; `seed` is positive and below 2^31; `warmup` may be 0."""


class Engine(Protocol):
    WARMUP: int  # sweeps, unless the user says otherwise
    PACKAGES: tuple[str, ...]  # the distributions whose versions a saved fit records

    def load(self) -> None:
        """Do the slow imports. A worker calls this as it starts, while the main process is still reading the data."""

    def sampler(self, task: Task) -> Sampler:
        """Called in the main process, which must not import the engine's libraries."""


def engine_named(name: str) -> Engine:
    return cast(Engine, import_module(f"dentspec.engines.{name}"))

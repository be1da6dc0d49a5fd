"""The JAGS engine, through pyjags."""

import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np

from dentspec.arrays import Array, Floats
from dentspec.emit.code import Code, emit
from dentspec.engines.chains import Chunk, Place, Task
from dentspec.engines.names import unused
from dentspec.errors import DentspecError
from dentspec.graph.expr import Position, Ref
from dentspec.graph.nodes import Deterministic

# The starts are near the posterior, slice samplers tune themselves from 50 sweeps on, and a long run discards more.
WARMUP = 100
PACKAGES = ("pyjags",)

_GENERATOR = "base::Mersenne-Twister"
_NEVER = 2**31 - 1  # a thinning interval


def load() -> None:
    # pyjags's `__init__` imports ArviZ, which takes longer than a small fit and which a worker never uses. With the
    # package registered but not run, its submodules import as usual.
    spec = find_spec("pyjags")
    assert spec is not None
    sys.modules.setdefault("pyjags", module_from_spec(spec))
    import_module("pyjags.model")


def sampler(task: Task) -> "JagsSampler":
    # Setting or clearing a monitor takes a pass over part of the graph, so one vector gathers all the outputs.
    graph, shapes = task.graph, task.graph.shapes()
    name = unused("recorded", shapes.keys() | graph.data.keys())
    gathering = [
        Deterministic(target=Ref(name, (Position(place),)), value=element, section=graph.nodes[-1].section)
        for place, element in enumerate(task.outputs)
    ]
    code = emit(replace(graph, nodes=(*graph.nodes, *gathering)), "jags")
    snapshot_shapes = {node: shapes[node] for node in task.nodes}
    return JagsSampler(code, name if gathering else None, snapshot_shapes, task.use_glm and code.suits_glm)


@dataclass(eq=False)
class JagsSampler:
    """A worker's chains share one JAGS model, which costs little more to compile and to hold than one chain does."""

    code: Code
    recorded: str | None
    snapshot_shapes: dict[str, tuple[int, ...]]
    use_glm: bool
    _inits: list[dict[str, object]] = field(default_factory=list)
    _sampling: bool = False
    chunks: list[Chunk] = field(default_factory=list)  # the latest of each chain

    def chain(self, start: dict[str, Array], seed: int, warmup: int) -> "JagsChain":
        self._inits.append(
            _masked(start if isinstance(start, Place) else self.code.starts(start)) | {".RNG.seed": seed}
        )
        return JagsChain(self, len(self._inits) - 1)

    @cached_property
    def _console(self) -> Any:
        from pyjags.console import Console
        from pyjags.model import check_locale_compatibility, dict_to_jags, model_path
        from pyjags.modules import list_modules, load_module, unload_module

        # Loaded before the other two, glm is silently unused.
        for module in ("basemod", "bugs", *["glm"] * self.use_glm):
            load_module(module)
        if not self.use_glm and "glm" in list_modules():  # left by an earlier model in this process
            unload_module("glm")
        check_locale_compatibility()
        console = Console()
        with _explained("could not start"), model_path(code=self.code.text) as path, ThreadPoolExecutor() as fresh:
            console.checkModel(path)
            console.compile(dict_to_jags(_masked(self.code.data)), len(self._inits), True)
            for chain, init in enumerate(self._inits, 1):
                console.setRNGname(_GENERATOR, chain)
                console.setParameters(dict_to_jags(init), chain)
            # To choose each sampler, JAGS walks a linked list of all the unknowns. A new thread's heap keeps the list
            # compact; scattered over the gaps that compiling leaves, it takes five times as long at 40,000 unknowns.
            fresh.submit(console.initialize).result()
        return console

    def warm(self, sweeps: int) -> None:
        with _explained("failed during the warm-up"):
            self._console.update(sweeps)

    def advance(self, sweeps: int, snapshots: range) -> None:
        with _explained("failed while sampling"):
            traces = self._traces(sweeps, snapshots)
        outputs = traces.pop(self.recorded) if self.recorded else np.empty((len(self._inits), sweeps, 0))
        for name, trace in traces.items():
            values = trace.reshape((*trace.shape[:2], *self.snapshot_shapes[name]), order="F")
            traces[name] = values - 1 if self.code.holds_positions(name) else values
        self.chunks = [
            Chunk(outputs[chain], {name: values[chain] for name, values in traces.items()}, place=self._place(chain))
            for chain in range(len(self._inits))
        ]

    def _place(self, chain: int) -> Place:
        from pyjags.console import DUMP_PARAMETERS
        from pyjags.model import JAGS_NA

        dumped = self._console.dumpState(DUMP_PARAMETERS, chain + 1).items()
        return Place({name: np.where(values == JAGS_NA, np.nan, values) for name, values in dumped if name[0] != "."})

    def _traces(self, sweeps: int, snapshots: range) -> dict[str, Floats]:
        """Each monitored node, as chain by sweep by element."""
        console, nodes = self._console, list(self.snapshot_shapes)
        if not self._sampling:
            console.adaptOff()
            # JAGS draws a node with no observed descendant only while it is monitored. Without this standing monitor,
            # the random numbers would depend on where the chunks happen to begin.
            console.setMonitors(nodes, _NEVER, "mean")
            self._sampling = True
        if self.recorded:
            console.setMonitor(self.recorded, 1, "trace")
        before = snapshots.start if snapshots else sweeps
        console.update(before)
        if snapshots:
            console.setMonitors(nodes, snapshots.step, "trace")
            console.update(sweeps - before)
        dumped = console.dumpMonitors("trace", True)
        for name in dumped:
            console.clearMonitor(name, "trace")
        return {name: values.T for name, values in dumped.items()}


@dataclass(frozen=True, eq=False)
class JagsChain:
    """The first of a worker's chains moves them all."""

    sampler: JagsSampler
    number: int

    def warm(self, sweeps: int) -> None:
        if self.number == 0:
            self.sampler.warm(sweeps)

    def advance(self, sweeps: int, snapshots: range) -> Chunk:
        if self.number == 0:
            self.sampler.advance(sweeps, snapshots)
        return self.sampler.chunks[self.number]


def _masked(arrays: dict[str, Array]) -> dict[str, object]:
    """JAGS would take a NaN for a number."""
    return {name: np.ma.masked_where(np.isnan(values), values) for name, values in arrays.items()}


@contextmanager
def _explained(what: str) -> Iterator[None]:
    from pyjags.console import JagsError

    try:
        yield
    except JagsError as error:
        said = re.sub(r"\s*\n\s*", "; ", str(error).strip())
        raise DentspecError(
            f"JAGS {what}: {said}",
            hint="`dentspec compile` shows the code that names this node. Check that the priors allow the data and "
            "that each report is defined for every draw; rescale very large covariates, or try --engine nuts",
        ) from error

"""The JAGS engine, through pyjags."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec, module_from_spec

import numpy as np

from dentspec.arrays import Array, Floats
from dentspec.emit.code import Code, emit
from dentspec.engines.chains import Chunk, Task
from dentspec.errors import DentspecError
from dentspec.graph.expr import Position, Ref

WARMUP = 300  # the starts are near the posterior, and a long run discards more
PACKAGES = ("pyjags",)

_NEVER = 2**31 - 1  # a thinning interval


def load() -> None:
    # pyjags's `__init__` imports ArviZ, which takes longer than a small fit and which a worker never uses. With the
    # package registered but not run, its submodules import as usual.
    spec = find_spec("pyjags")
    assert spec is not None
    sys.modules.setdefault("pyjags", module_from_spec(spec))
    import_module("pyjags.model")


def sampler(task: Task) -> "JagsSampler":
    shapes = task.graph.shapes()
    columns: dict[str, list[tuple[int, int]]] = {}
    for column, element in enumerate(task.outputs):
        columns.setdefault(element.name, []).append((column, _flat_position(element, shapes[element.name])))
    return JagsSampler(emit(task.graph, "jags"), columns, {name: shapes[name] for name in task.nodes}, task.use_glm)


def _flat_position(element: Ref, shape: tuple[int, ...]) -> int:
    place = [index.value for index in element.indices if isinstance(index, Position)]
    return int(np.ravel_multi_index(place, shape, order="F")) if shape else 0


@dataclass(frozen=True, eq=False)
class JagsSampler:
    code: Code
    columns: dict[str, list[tuple[int, int]]]  # for each node, its outputs and their places in it, first index fastest
    snapshot_shapes: dict[str, tuple[int, ...]]
    use_glm: bool

    def chain(self, start: dict[str, Array], seed: int, warmup: int) -> "JagsChain":
        return JagsChain(self, start, seed)


class JagsChain:
    def __init__(self, sampler: JagsSampler, start: dict[str, Array], seed: int) -> None:
        from pyjags.model import Model
        from pyjags.modules import load_module

        self._sampler, self._sampling = sampler, False
        # Loaded before the other two, glm is silently unused.
        for module in ("basemod", "bugs", *["glm"] * sampler.use_glm):
            load_module(module)
        code = sampler.code
        init = _masked(code.starts(start)) | {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": seed}
        with _explained("could not start"):
            model = Model(code=code.text, data=_masked(code.data), init=init, chains=1, adapt=0, progress_bar=False)
        self._console = model.console

    def warm(self, sweeps: int) -> None:
        with _explained("failed during the warm-up"):
            self._console.update(sweeps)

    def advance(self, sweeps: int, snapshots: range) -> Chunk:
        columns, shapes = self._sampler.columns, self._sampler.snapshot_shapes
        with _explained("failed while sampling"):
            traces = self._traces(sweeps, snapshots)
        outputs = np.empty((sweeps, sum(map(len, columns.values()))))
        for name, places in columns.items():
            into, taken = zip(*places, strict=True)
            outputs[:, into] = traces[name][:, taken]
        nodes = {}
        for name, shape in shapes.items() if snapshots else ():
            trace = traces[name][snapshots] if name in columns else traces[name]
            nodes[name] = trace.reshape((len(snapshots), *shape), order="F")
        return Chunk(outputs, nodes)

    def _traces(self, sweeps: int, snapshots: range) -> dict[str, Floats]:
        """Each monitored node, as sweep by element."""
        console, every_sweep = self._console, list(self._sampler.columns)
        occasional = [name for name in self._sampler.snapshot_shapes if name not in self._sampler.columns]
        if not self._sampling:
            console.adaptOff()
            # JAGS draws a node with no observed descendant only while it is monitored. Without this standing monitor,
            # the random numbers would depend on where the chunks happen to begin.
            console.setMonitors(occasional, _NEVER, "mean")
            self._sampling = True
        console.setMonitors(every_sweep, 1, "trace")
        before = snapshots.start if snapshots else sweeps
        console.update(before)
        if snapshots:
            console.setMonitors(occasional, snapshots.step, "trace")
            console.update(sweeps - before)
        dumped = console.dumpMonitors("trace", True)
        for name in dumped:
            console.clearMonitor(name, "trace")
        offset = self._sampler.code.holds_positions
        return {name: values[:, :, 0].T - offset(name) for name, values in dumped.items()}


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
            hint="`dentspec compile` shows the code that names this node. Check that the priors allow the data, "
            "rescale very large covariates, or try --engine nuts",
        ) from error

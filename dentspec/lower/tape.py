"""A graph as a list of NumPy operations, of which a change in one unknown repeats only those that it reaches."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from dentspec.arrays import Array
from dentspec.graph.expr import Call, Expr, LogDensity, Plate, Ref
from dentspec.graph.nodes import Deterministic, Graph
from dentspec.graph.rewrite import ancestors, refs
from dentspec.lower.arithmetic import Reader, applied
from dentspec.lower.densities import written_out


class Tape:
    def __init__(self, graph: Graph, start: dict[str, Array]) -> None:
        """`start` has the form of `Program.starts`."""
        self.values: list[Any] = []
        self._steps: list[tuple[int, Callable[..., Any], list[int]]] = []
        self._slots: dict[tuple[Expr, tuple[Plate, ...]], int] = {}
        self._shapes = graph.shapes()
        self._arrays = {name: self._given(values) for name, values in (graph.data | _filled(graph, start)).items()}
        self._drawn = dict(self._arrays)
        live = ancestors(graph.nodes, (node.target.name for node in graph.nodes if not isinstance(node, Deterministic)))
        for node in graph.nodes:
            if isinstance(node, Deterministic) and (name := node.target.name) in live:
                value = self._slot(node.value, node.plates)
                so_far = self._arrays[name] if name in self._arrays else self._given(np.empty(self._shapes[name]))
                self._arrays[name] = self._step(partial(_stored, node.target), [so_far, value])

    def slot(self, expression: Expr, plates: tuple[Plate, ...]) -> int:
        """Where `values` holds an expression at every position of `plates`, with their axes reversed."""
        shape = Reader({}, plates).shape
        return self._step(lambda values: np.broadcast_to(values, shape), [self._slot(expression, plates)])

    def arrays(self) -> dict[str, Array]:
        return {name: self.values[slot] for name, slot in self._arrays.items()}

    def changed(self, changes: Iterable[tuple[Ref, Array]]) -> list[Any]:
        """`values` with some unknowns changed. What they do not reach is the very same object."""
        values, stale = list(self.values), set()
        for target, value in changes:
            slot = self._drawn[target.name]
            values[slot] = _stored(target, values[slot], value if target.indices else value.item())
            stale.add(slot)
        for slot, function, inputs in self._steps:
            if not stale.isdisjoint(inputs):
                values[slot] = function(*(values[other] for other in inputs))
                stale.add(slot)
        return values

    def _slot(self, expression: Expr, plates: tuple[Plate, ...]) -> int:
        if isinstance(expression, LogDensity):
            return self._slot(written_out(expression), plates)
        if (expression, plates) not in self._slots:
            if isinstance(expression, Call):
                arguments = [self._slot(argument, plates) for argument in expression.arguments]
                slot = self._step(partial(applied, expression.function), arguments)
            else:
                names = list(dict.fromkeys(ref.name for ref in refs([expression])))
                slot = self._step(partial(_read, expression, plates, names), [self._arrays[name] for name in names])
            self._slots[expression, plates] = slot
        return self._slots[expression, plates]

    def _given(self, value: Any) -> int:
        self.values.append(value)
        return len(self.values) - 1

    def _step(self, function: Callable[..., Any], inputs: list[int]) -> int:
        slot = self._given(function(*(self.values[other] for other in inputs)))
        self._steps.append((slot, function, inputs))
        return slot


def _filled(graph: Graph, start: dict[str, Array]) -> dict[str, Array]:
    return {
        name: np.where(values < 0 if values.dtype.kind == "i" else np.isnan(values), graph.data.get(name, 0), values)
        for name, values in start.items()
    }


def _read(expression: Expr, plates: Sequence[Plate], names: list[str], *arrays: Array) -> Any:
    return Reader(dict(zip(names, arrays, strict=True)), plates)(expression)


def _stored(target: Ref, array: Array, value: Any) -> Array:
    """A copy with the elements of `target` replaced."""
    place = tuple(
        slice(index.start, index.stop) if isinstance(index, Plate) else vars(index)["value"] for index in target.indices
    )
    # The long axis is the first, and arithmetic is fastest along the one that is contiguous.
    result = np.array(array, order="F")
    result[(*place, ...)].T[...] = value
    return result

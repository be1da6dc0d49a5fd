"""A graph under construction. Names are provisional until `finish`, which drops what nothing needs."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import IntEnum
from hashlib import sha1
from typing import Any

import numpy as np

from dentspec.arrays import Array
from dentspec.graph.expr import Const, Expr, Law, Plate, Ref
from dentspec.graph.names import allocate
from dentspec.graph.nodes import Deterministic, Factor, Graph, Node, Stochastic
from dentspec.graph.program import Output, Pointwise, Program, UnitOutput
from dentspec.graph.rewrite import ancestors, refs, rewrite
from dentspec.graph.starts import Start, Starter


class Part(IntEnum):
    """The parts of the generated code, in reading order."""

    LIKELIHOOD = 0
    UNITS = 1
    PRIORS = 2
    DERIVED = 3


class Builder:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.data: dict[str, Array] = {}
        self.hints: dict[Ref, Start] = {}
        self.wishes: dict[str, tuple[str, str]] = {}
        self.final_names: dict[str, str] = {}
        self._arrays: dict[tuple[object, ...], str] = {}
        self._parts: dict[str, Part] = {}
        self._section = ""

    @contextmanager
    def section(self, part: Part, comment: str) -> Iterator[None]:
        """Statements made inside go under this comment."""
        self._parts.setdefault(comment, part)
        outer, self._section = self._section, comment
        yield
        self._section = outer

    def name(self, wish: str, qualifier: str = "") -> str:
        name = f"{wish}#{len(self.wishes)}"
        self.wishes[name] = (wish, qualifier)
        return name

    def array(self, wish: str, values: Array, qualifier: str = "") -> Ref:
        """Constant data: floats are values, and integers are positions."""
        key = (wish, values.dtype.kind, values.shape, sha1(np.ascontiguousarray(values).tobytes()).digest())
        if key not in self._arrays:
            self._arrays[key] = self.name(wish, qualifier)
            self.data[self._arrays[key]] = values
        return Ref(self._arrays[key])

    def plate(self, index: str, size: int, what: str) -> Plate:
        return Plate(index, size, stop_name=self.array(f"n_{what}", np.array(float(size))).name)

    def set(self, target: Ref, value: Expr, note: str = "") -> Ref:
        self.nodes.append(Deterministic(target=target, section=self._section, note=note, value=value))
        return target

    def define(self, wish: str, plates: Sequence[Plate], value: Expr, note: str = "", qualifier: str = "") -> Ref:
        return self.set(Ref(self.name(wish, qualifier), tuple(plates)), value, note)

    def draw(self, target: Ref, law: Law, start: Start | None, **details: Any) -> Ref:
        """`target ~ law`. It needs a start unless it is wholly observed."""
        self.nodes.append(Stochastic(target=target, section=self._section, law=law, **details))
        if start is not None:
            self.hints[target] = start
        return target

    def factor(self, target: Ref, log_value: Expr, is_probability: bool, note: str = "") -> Ref:
        details: dict[str, Any] = {"log_value": log_value, "weight": Const(1.0), "is_probability": is_probability}
        self.nodes.append(Factor(target=target, section=self._section, note=note, **details))
        return target

    def finish(
        self, title: str, outputs: Sequence[Output], units: Sequence[UnitOutput], pointwise: Pointwise | None = None
    ) -> Program:
        roots = [node.target.name for node in self.nodes if not isinstance(node, Deterministic)]
        live = ancestors(self.nodes, [*roots, *(o.element.name for o in outputs), *(u.node for u in units if u.node)])
        hinted = refs(part for hint in self.hints.values() for part in (hint.centre, hint.spread))
        kept = live | ancestors(self.nodes, (ref.name for ref in hinted))
        # Users' own columns and parameters choose their names first, being the shortest wishes.
        ordered = sorted((name for name in self.wishes if name in live), key=lambda name: len(self.wishes[name][0]))
        self.final_names = dict(zip(ordered, allocate(self.wishes[name] for name in ordered), strict=True))
        rename = self._renamed
        hints = {
            rewrite(target, rename): Start(rewrite(hint.centre, rename), rewrite(hint.spread, rename))
            for target, hint in self.hints.items()
        }
        if pointwise is not None:
            pointwise = replace(pointwise, units={self.final_names[k]: v for k, v in pointwise.units.items()})
        return Program(
            self._graph(title, live),
            tuple(replace(output, element=rewrite(output.element, rename)) for output in outputs),
            tuple(replace(unit, node=self.final_names.get(unit.node, "")) for unit in units),
            Starter(self._graph(title, kept), hints, list(self.final_names.values())),
            pointwise,
        )

    def _graph(self, title: str, names: Collection[str]) -> Graph:
        nodes = tuple(rewrite(node, self._renamed) for node in self.nodes if node.target.name in names)
        sections = {comment: comment for comment in sorted(self._parts, key=self._parts.__getitem__)}
        data = {self.final_names.get(name, name): values for name, values in self.data.items() if name in names}
        return Graph(title, nodes, sections, data)

    def _renamed(self, part: Expr) -> Expr:
        if isinstance(part, Plate) and part.stop_name:
            return replace(part, stop_name=self.final_names.get(part.stop_name, part.stop_name))
        return Ref(self.final_names.get(part.name, part.name), part.indices) if isinstance(part, Ref) else part

"""Finding the positions of a plate at which a statement reads the same data, so that it is computed once for them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from dentspec.arrays import Array, Ints, group
from dentspec.graph.expr import Expr, Plate, Ref, SumRange
from dentspec.graph.nodes import Deterministic, Node
from dentspec.graph.rewrite import Change, rewrite
from dentspec.model.lowering import Lowering


def definitions(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    defined: dict[str, list[Node]] = {}
    for node in nodes:
        defined.setdefault(node.target.name, []).append(node)
    return defined


@dataclass(eq=False)
class Trace:
    """Everything on one plate that some expressions read."""

    build: Lowering
    defined: dict[str, list[Node]]
    plate: Plate
    arrays: dict[str, Array] = field(default_factory=dict)
    nodes: dict[str, list[Node]] = field(default_factory=dict)  # each after those that it reads

    def follow(self, expressions: Iterable[Expr]) -> bool:
        """Collect what `expressions` read along the plate. False if its positions differ in more than their data."""
        parts = [part for expression in expressions for part in expression.walk()]
        along = [part for part in parts if isinstance(part, Ref) and part.indices[:1] == (self.plate,)]
        if parts.count(self.plate) > len(along) or any(isinstance(part, SumRange) for part in parts):
            return False
        for name in (ref.name for ref in along):
            if name not in self.defined:
                self.arrays[name] = self.build.data[name]
            elif name not in self.nodes:
                for source in self.defined[name]:
                    if (
                        not isinstance(source, Deterministic)
                        or source.plates[:1] != (self.plate,)
                        or not self.follow(source.inputs())
                    ):
                        return False
                self.nodes[name] = self.defined[name]
        return True

    def groups(self, *more: Array) -> tuple[Ints, Ints]:
        """Each position's group, and one position of each."""
        size = self.plate.size
        columns = (column for array in self.arrays.values() for column in array[:size].reshape(size, -1).T)
        return group([*columns, *more], size)

    def copy(self, first: Ints, qualifier: str) -> tuple[Plate, dict[str, str], Change]:
        """Write the statements again for the positions `first`. Returns their plate, their names, and the change."""
        build = self.build
        plate = build.plate(self.plate.index, len(first), f"distinct_{qualifier}")
        renamed = {
            name: build.array(build.wishes[name][0], a[first], qualifier).name for name, a in self.arrays.items()
        }
        renamed |= {name: build.name(*build.wishes[name]) for name in self.nodes}

        def moved(part: Expr) -> Expr:
            if isinstance(part, Ref) and part.name in renamed and part.indices[:1] == (plate,):
                return replace(part, name=renamed[part.name])
            return plate if part == self.plate else part

        build.nodes += [rewrite(node, moved) for nodes in self.nodes.values() for node in nodes]
        return plate, renamed, moved


def distinct(build: Lowering, value: Expr, plate: Plate, qualifier: str, heading: str) -> tuple[Expr, Plate, Ints]:
    """`value` along a plate of its distinct positions, that plate, and where each position of `plate` lies on it."""
    trace = Trace(build, definitions(build.nodes), plate)
    if trace.follow([value]):
        codes, first = trace.groups()
        if len(first) < plate.size:
            written = len(build.nodes)
            shorter, _, moved = trace.copy(first, qualifier)
            build.nodes[written:] = [replace(node, section=heading, note="") for node in build.nodes[written:]]
            return rewrite(value, moved), shorter, codes
    return value, plate, np.arange(plate.size)

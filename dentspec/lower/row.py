"""One row's log-likelihood as a single expression, with the nodes of its loop put in place and its states unrolled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dentspec.graph.expr import Call, Const, Expr, Law, LogDensity, Plate, Position, Reduce, Ref, SumRange, call, total
from dentspec.graph.nodes import Deterministic, Graph, Node
from dentspec.graph.rewrite import rewrite
from dentspec.lower.densities import written_out

# Each unrolled state repeats the text of a row.
_MOST_STATES, _MOST_INLINED = 8, 200


@dataclass(frozen=True)
class LogSumExp(Expr):
    terms: tuple[Expr, ...]

    def children(self) -> tuple[Expr, ...]:
        return self.terms


class NotOneRow(Exception):
    """The expression cannot be computed for many rows at once, element by element."""


class Row:
    def __init__(self, graph: Graph, plate: Plate) -> None:
        self._data, self._plate = graph.data, plate
        self._definitions = defaultdict[str, list[Node]](list)
        for node in graph.nodes:
            self._definitions[node.target.name].append(node)
        self.names: dict[Expr, str] = {}  # of the nodes that were put in place
        self._inlined, self._loops = 0, {plate}

    def varies(self, expression: Expr) -> bool:
        return self._plate in expression.walk()

    def is_data(self, expression: Expr) -> bool:
        return not any(isinstance(part, Ref) and part.name in self._definitions for part in expression.walk())

    def unknowns(self, expression: Expr) -> Iterator[Ref]:
        return (part for part in expression.walk() if isinstance(part, Ref) and part.name in self._definitions)

    def inlined(self, expression: Expr) -> Expr:
        match expression:
            case Ref():
                return self._element(expression.at(*map(self.inlined, expression.indices)))
            case Call(function, arguments):
                return call(function, *map(self.inlined, arguments))
            case LogDensity(_, Law("categorical")):
                return self.inlined(written_out(expression))
            case LogDensity(value, law):
                return LogDensity(self.inlined(value), replace(law, arguments=tuple(map(self.inlined, law.arguments))))
            case Reduce(operation, body, over) if self.varies(body):
                if over.size > _MOST_STATES or operation == "max":
                    raise NotOneRow
                terms = tuple(self.inlined(put(body, [over], [Position(s)])) for s in range(over.start, over.stop))
                return total(terms) if operation == "sum" or len(terms) == 1 else LogSumExp(terms)
            case SumRange():
                raise NotOneRow
        return expression

    def _element(self, element: Ref) -> Expr:
        varying = [index for index in element.indices if self.varies(index)]
        if not all(map(self.is_data, element.indices)):
            raise NotOneRow
        if element.name not in self._definitions:
            if varying or not all(isinstance(index, Position) for index in element.indices):
                return element
            value = np.asarray(self._data[element.name])[tuple(vars(index)["value"] for index in element.indices)]
            return Position(int(value)) if value.dtype.kind == "i" else Const(float(value))
        node, *others = (
            node
            for node in self._definitions[element.name]
            if all(map(_may_define, node.target.indices, element.indices))
        )
        if varying and not others and isinstance(node, Deterministic) and self._is_per_row(node):
            self._inlined += 1
            self._loops.add(node.plates[0])
            if self._inlined > _MOST_INLINED:
                raise NotOneRow
            result = self.inlined(put(node.value, node.target.indices, element.indices))
            self.names.setdefault(result, element.name)
            return result
        if len(varying) > 1:
            raise NotOneRow
        return element

    def _is_per_row(self, node: Node) -> bool:
        """Whether it is in a loop being put in place, or holds the states of a reading that many rows have."""
        has_states = len(node.target.indices) > 1
        return any(p in self._loops or (has_states and 4 * p.size > self._plate.size) for p in node.plates[:1])


def _may_define(index: Expr, wanted: Expr) -> bool:
    if not isinstance(wanted, Position):
        return True
    return index.start <= wanted.value < index.stop if isinstance(index, Plate) else index == wanted


def put[T: Expr | Node](item: T, plates: Sequence[Expr], indices: Sequence[Expr]) -> T:
    """`item` with each of some plates at an index."""
    at = dict(zip(plates, indices, strict=True))
    return rewrite(item, lambda part: at.get(part, part) if isinstance(part, Plate) else part)

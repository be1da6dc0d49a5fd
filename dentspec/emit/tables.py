"""The names and the data of the text: the graph's own, and those that the text adds."""

from collections.abc import Iterable, Sequence
from itertools import chain, count

import numpy as np

from dentspec.arrays import Array, Floats
from dentspec.emit.bugs import Statement, plates_among
from dentspec.graph.expr import Const, Expr, Plate, Position, Ref
from dentspec.graph.nodes import Graph


def counted_from_one(positions: Array) -> Floats:
    return np.where(positions < 0, np.nan, positions + 1.0)


class Tables:
    def __init__(self, graph: Graph) -> None:
        self.given = dict(graph.data)
        self._defined = graph.shapes()
        expressions = (part for node in graph.nodes for whole in (node.target, *node.inputs()) for part in whole.walk())
        self._bounds = {plate.stop_name: plate.stop for plate in plates_among(expressions) if plate.stop_name}
        self._taken = {_folded(name) for name in (*self.given, *self._defined, *self._bounds)}
        self._added: dict[str, Floats] = {}
        self._wished: dict[str, list[str]] = {}

    def new_name(self, wanted: str) -> str:
        candidates = chain([wanted], (f"{wanted}{number}" for number in count(2)))
        name = next(candidate for candidate in candidates if _folded(candidate) not in self._taken)
        self._taken.add(_folded(name))
        return name

    def add(self, wanted: str, values: Array) -> Ref:
        """More data, in the graph's terms. The same array under the same name is added once."""
        same = (name for name in self._wished.get(wanted, ()) if np.array_equal(self.given[name], values))
        if (name := next(same, None)) is None:
            self._wished.setdefault(wanted, []).append(name := self.new_name(wanted))
            self.given[name] = values
        return Ref(name)

    def release(self, names: Iterable[str]) -> None:
        """The text does not define these nodes, so their names may serve again."""
        for name in names:
            self._taken.discard(_folded(name))
            self._defined.pop(name, None)

    def is_node(self, name: str) -> bool:
        return name in self._defined

    def shape(self, name: str) -> tuple[int, ...]:
        if name in self._bounds:
            return ()
        return self._defined[name] if name in self._defined else np.shape(self.given[name])

    def is_fixed(self, expression: Expr) -> bool:
        """Whether `expression` is a number, a position, or an element of the data at such indices."""
        if isinstance(expression, Ref):
            return expression.name not in self._defined and all(map(self.is_fixed, expression.indices))
        return isinstance(expression, Const | Position | Plate)

    def holds_indices(self, name: str) -> bool:
        return name not in self._defined and name in self.given and self.given[name].dtype.kind == "i"

    def only_index(self, name: str) -> Position | None:
        """The position in an index array of one element, which NIMBLE would take for a scalar."""
        is_single = self.holds_indices(name) and self.given[name].size == 1
        return Position(self.given[name].item()) if is_single else None

    def observe(self, target: Ref, value: Expr) -> None:
        """Put the fixed `value` in the data at every element of `target`."""
        plates = plates_among(target.indices)
        places = tuple(self.evaluate(index, plates) for index in target.indices)
        extent = [int(place.max()) + 1 for place in places]
        array = self._added.get(target.name, np.full(extent, np.nan))
        if growth := [(0, max(0, new - old)) for new, old in zip(extent, array.shape, strict=True)]:
            array = np.pad(array, growth, constant_values=np.nan)
        array[places] = self.evaluate(value, plates)
        self._added[target.name] = array

    def evaluate(self, fixed: Expr, plates: Sequence[Plate]) -> Array:
        """The values of `fixed`, with one axis for each of `plates`."""
        values: Array
        match fixed:
            case Plate(start=start, stop=stop):
                values = np.arange(start, stop).reshape([-1 if plate == fixed else 1 for plate in plates])
            case Ref(name, indices):
                values = self.given[name][tuple(self.evaluate(index, plates).astype(int) for index in indices)]
            case _:
                assert isinstance(fixed, Const | Position), fixed
                values = np.asarray(fixed.value)
        return np.broadcast_to(values, [plate.size for plate in plates])

    def data(self, statements: Sequence[Statement]) -> dict[str, Array]:
        """What `statements` read, in BUGS terms. JAGS refuses anything more."""
        data: dict[str, Array] = {}
        for name in _names_in(statements):
            if name in self._bounds:
                data[name] = np.array(float(self._bounds[name]))
            elif name in self._added:
                data[name] = self._added[name]
            elif name in self.given:
                given = np.asarray(self.given[name])
                values = counted_from_one(given) if given.dtype.kind == "i" else given.astype(float)
                if not np.isnan(values).all():
                    data[name] = values
        return data

    def structural(self, statements: Sequence[Statement]) -> frozenset[str]:
        """The loop bounds, and the index arrays that no unknown indexes. These fix which node depends on which."""
        looked_up = {
            part.name
            for statement in statements
            for part in statement.value.walk()
            if isinstance(part, Ref)
            and any(isinstance(inner, Ref) and inner.name in self._defined for inner in part.walk())
        }
        return frozenset(
            name
            for name in _names_in(statements)
            if name in self._bounds or (self.holds_indices(name) and name not in looked_up)
        )


def _names_in(statements: Sequence[Statement]) -> Iterable[str]:
    parts = (part for statement in statements for whole in (statement.target, statement.value) for part in whole.walk())
    names = (part.name if isinstance(part, Ref) else isinstance(part, Plate) and part.stop_name for part in parts)
    return dict.fromkeys(name for name in names if name)


def _folded(name: str) -> str:
    return name.replace(".", "_")

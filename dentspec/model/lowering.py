"""What a feature writes its part of the graph with: the builder, the plan, and loops over rows."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from dentspec.arrays import Array, Floats, Ints
from dentspec.data.columns import Level
from dentspec.graph.builder import Builder
from dentspec.graph.expr import ONE, ZERO, Call, Const, Expr, Plate, Position, Ref, SumRange, law
from dentspec.graph.program import UnitOutput
from dentspec.model.choices import Plan


class Lowering(Builder):
    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan = plan
        self.unit_outputs: list[UnitOutput] = []
        self.likelihood: dict[str, Ints] = {}  # the table rows behind each statement of the likelihood
        self.cut: list[str] = []  # as in `Program`
        self.supplied: dict[str, Ref] = {}  # as in `Program`
        self._made: dict[Hashable, Any] = {}

    def once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returned the first time that this key was asked for."""
        if key not in self._made:
            self._made[key] = make()
        return cast(T, self._made[key])

    def supply(self, target: Ref, *names: str) -> Ref:
        """Under a plan with given parameters: `target` holds those of these names, in the order of its elements."""
        plate = next((index for index in target.indices if isinstance(index, Plate)), None)
        elements = [target.at(Position(k)) for k in range(plate.start, plate.stop)] if plate else [target]
        self.supplied |= dict(zip(names, elements, strict=True))
        return self.draw(target, law("normal", ZERO, ONE), None)  # nothing reads this law

    def loop(self, rows: Ints, name: str, index: str = "i") -> "Loop":
        return Loop(self, rows, self.plate(index, len(rows), name), name)

    def units(self, level: Level) -> "Loop":
        return self.loop(level.first, *(("rows", "i") if level.name == "row" else (level.name, "j")))

    def report_units(self, name: str, level: Level, node: str, units: Ints | None = None, **reading: Any) -> None:
        """Ask for `node`, whose first axis runs over `units` of `level` or all of them, in the per-unit tables."""
        units = np.arange(level.size) if units is None else units
        keys = {key: list(np.array(f.labels, dtype=object)[f.codes[units]]) for key, f in level.keys.items()}
        labels = list(np.array(self.once((level, "labels"), level.labels), dtype=object)[units])
        self.unit_outputs.append(
            UnitOutput(name, level.name, node, np.arange(len(units)), keys, labels, units=units, **reading)
        )


@dataclass(frozen=True, eq=False)
class Loop:
    """A plate whose positions stand for some rows of the table; for a level, one row of each unit."""

    build: Lowering
    rows: Ints
    plate: Plate
    name: str
    states: Mapping[Any, Plate] = field(default_factory=dict)  # of each discrete unknown being summed out

    def given(self, states: Mapping[Any, Plate]) -> "Loop":
        return replace(self, states=states)

    def values(self, wish: str, of_rows: Floats) -> Expr:
        """A column of the table."""
        return self.own_values(wish, of_rows[self.rows])

    def own_values(self, wish: str, values: Array) -> Expr:
        """One number for each position."""
        if (values == values[0]).all():
            return Const(float(values[0]))
        return self.build.array(wish, values.astype(float), self.name).at(self.plate)

    def positions(self, wish: str, of_rows: Ints) -> Expr:
        """A column of positions, to index with."""
        return self.own_positions(wish, of_rows[self.rows])

    def own_positions(self, wish: str, positions: Ints) -> Expr:
        if (positions == positions[0]).all():
            return Position(int(positions[0]))
        if np.array_equal(positions, np.arange(len(positions))):
            return self.plate
        return self.build.array(wish, positions.astype(np.int64), self.name).at(self.plate)

    def sum_by(self, owners: Ints, each: Ref) -> Expr:
        """For each position, the sum of the elements of `each` that it owns. `owners` is sorted, like its rows."""
        (over, *rest), build, wish = each.indices, self.build, self.build.wishes[each.name][0]
        assert isinstance(over, Plate)
        having, first, counts = np.unique(owners, return_index=True, return_counts=True)
        whole = len(having) == self.plate.size
        if len(having) < len(owners):
            plate = self.plate if whole else build.plate("m", len(having), f"with_{wish}")
            ends = (
                build.array(f"{word}_{wish}", at, self.name).at(plate)
                for word, at in (("first", first), ("last", first + counts - 1))
            )
            summed = SumRange(each, over, *ends)
            if whole:
                return summed
            each = build.set(Ref(build.name(f"{wish}_sum", self.name), (plate, *rest)), summed)
        place = np.searchsorted(having, np.arange(self.plate.size)).clip(max=len(having) - 1)
        has = self.own_values(f"has_{wish}", having[place] == np.arange(self.plate.size))
        return has * each.at(self.own_positions(f"{wish}_of", place), *rest)

    def target(self, wish: str, *states: Plate) -> Ref:
        return Ref(self.build.name(wish, self.name), (self.plate, *states))

    def define(self, wish: str, value: Expr, note: str = "") -> Expr:
        """`value` under a name, over just the plates that it depends on. What is simple already stays as it is."""
        if not isinstance(value, Call):
            return value
        used = set(value.walk())
        plates = [plate for plate in (self.plate, *self.states.values()) if plate in used]
        return self.build.once(value, lambda: self.build.define(wish, plates, value, note, self.name))

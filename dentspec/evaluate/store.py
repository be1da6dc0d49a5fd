"""The arrays of a graph as its statements fill them, and reading their elements."""

from collections.abc import Sequence
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from dentspec.evaluate.blanks import span
from dentspec.evaluate.tensor import Tensor, Values, known, library, ordered, traced
from dentspec.graph.expr import Expr, Plate, Position

type Index = Plate | Position | Tensor
type Box = tuple[range, ...]


@dataclass(frozen=True, eq=False)
class _Block:
    box: Box
    values: Values

    def holds(self, box: Box) -> bool:
        return all(mine.start <= its.start and its.stop <= mine.stop for mine, its in zip(self.box, box, strict=True))

    def cut(self, box: Box) -> Values:
        if box == self.box:
            return self.values
        pairs = zip(self.box, box, strict=True)
        return self.values[tuple(slice(its.start - mine.start, its.stop - mine.start) for mine, its in pairs)]


class Stored:
    """One array, held as the blocks that statements define, with its longest axis last."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._order = sorted(range(len(shape)), key=shape.__getitem__)
        self._box = tuple(range(shape[axis]) for axis in self._order)
        self._blocks: list[_Block] = []
        self._joined: _Block | None = None

    @classmethod
    def of(cls, values: Values) -> "Stored":
        stored = cls(values.shape)
        stored._blocks.append(_Block(stored._box, values.transpose(stored._order)))
        return stored

    def write(self, target: Sequence[Expr], tensor: Tensor) -> None:
        indices = [target[axis] for axis in self._order]
        box = tuple(map(span, indices))
        values = tensor.spread(tuple(index for index in indices if isinstance(index, Plate)))
        self._blocks.append(_Block(box, values.reshape([len(side) for side in box])))
        self._joined = None

    def whole(self) -> Values:
        return self._cut(self._box).transpose(np.argsort(self._order).tolist())

    def read(self, element: Sequence[Index]) -> Tensor:
        """Plates and positions are slices; only indices that are looked up need a gather."""
        indices = [element[axis] for axis in self._order]
        looked_up = [plate for index in indices if isinstance(index, Tensor) for plate in index.axes]
        indices = [
            positions(index) if isinstance(index, Plate) and [*indices, *looked_up].count(index) > 1 else index
            for index in indices
        ]
        box = tuple(
            full if isinstance(index, Tensor) else span(index) for index, full in zip(indices, self._box, strict=True)
        )
        plates = tuple(index for index in indices if isinstance(index, Plate))
        lookups = {axis: index for axis, index in enumerate(indices) if isinstance(index, Tensor)}
        values, kept = self._cut(box), [plate.size for plate in plates]
        if not lookups:
            return Tensor(values.reshape(kept), plates)
        axes = ordered(plate for index in lookups.values() for plate in index.axes)
        flat: Values = 0
        for axis, index in lookups.items():
            flat = flat * len(box[axis]) + index.aligned(axes)
        values = values.transpose([*(axis for axis in range(len(box)) if axis not in lookups), *lookups])
        return Tensor(gather(values.reshape([*kept, -1]), flat), (*plates, *axes))

    def _cut(self, box: Box) -> Values:
        for block in self._blocks:
            if block.holds(box):
                return block.cut(box)
        self._joined = self._joined or _Block(self._box, _join(self._blocks, self._box))
        return self._joined.cut(box)


def positions(plate: Plate) -> Tensor:
    return Tensor(np.arange(plate.start, plate.stop), (plate,))


def gather(values: Values, index: Values) -> Values:
    index = library(index).asarray(index).astype(np.int32)
    if known(values, index):
        return values[..., index]
    return jnp.asarray(values).at[..., traced(index)].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _join(blocks: list[_Block], box: Box) -> Values:
    """The blocks as one array, with zeros where no statement has written yet."""
    if not blocks:
        return np.zeros([len(side) for side in box], dtype=np.int64)
    if len(blocks) == 1 and blocks[0].holds(box):
        return blocks[0].cut(box)
    # Slice along the first axis on which a block begins or ends; concatenation is cheaper than updating in place.
    for axis, side in enumerate(box):
        ends = {end for block in blocks for end in (block.box[axis].start, block.box[axis].stop)}
        if inner := sorted(end for end in ends if side.start < end < side.stop):
            parts = []
            for start, stop in zip([side.start, *inner], [*inner, side.stop], strict=True):
                crossing = [block for block in blocks if start in block.box[axis]]
                parts.append(_join(crossing, (*box[:axis], range(start, stop), *box[axis + 1 :])))
            return library(*parts).concatenate(parts, axis)
    raise AssertionError("two statements define the same element")

"""The two kinds of column that a model sees, and the units of a level."""

from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Numeric:
    values: Floats  # NaN is a blank

    @property
    def blank(self) -> Bools:
        return np.isnan(self.values)


@dataclass(frozen=True, eq=False)
class Factor:
    codes: Ints  # into `labels`; -1 is a blank
    labels: tuple[str, ...]  # the reference first; every label occurs

    @property
    def blank(self) -> Bools:
        return self.codes < 0


type Column = Numeric | Factor


@dataclass(frozen=True, eq=False)
class Level:
    """The units that rows belong to, in the natural order of their identifiers."""

    name: str
    codes: Ints  # each row's unit; never blank
    first: Ints  # each unit's first row
    keys: dict[str, Factor]  # the identifying columns, outermost first, with one value per unit

    @property
    def size(self) -> int:
        return len(self.first)

    def labels(self) -> list[str]:
        """A distinct name for each unit: its own identifier if that is enough, else the path, as in `3/17`."""
        parts = [np.array(key.labels, dtype=object)[key.codes] for key in self.keys.values()]
        if len(set(parts[-1])) == self.size:
            return list(parts[-1])
        return ["/".join(path) for path in zip(*parts, strict=True)]

"""A neighbor graph, bound to the data."""

from dataclasses import dataclass

from dentspec.arrays import Array, Ints, group
from dentspec.data.columns import Level


@dataclass(frozen=True, eq=False)
class SiteGraph:
    """Sites are the units of `level`, and every array has one entry for each."""

    name: str
    kind: str
    level: Level
    edges: Ints  # (edges, 2), each once
    mouth: Ints  # the unit of `within`
    tooth: Ints | None = None  # FDI numbers, on a dental graph
    part: Ints | None = None  # codes of surfaces or of probing sites; of site labels on `edges`
    part_names: tuple[str, ...] = ()
    place: tuple[Array, Array] | None = None  # row and column, on a lattice

    @property
    def block(self) -> Ints | None:
        """An identifier for each mouth's tooth."""
        return None if self.tooth is None else group((self.mouth, self.tooth), self.level.size)[0]

"""The draws as an ArviZ tree, with named dimensions and labels."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from dentspec.arrays import Array
from dentspec.engines.names import unused
from dentspec.engines.run import Run
from dentspec.graph.program import Output, Program

_SAMPLE_DIMS = ("chain", "draw")
# In a tree and in netCDF a slash separates groups, and a NUL ends a text.
_IN_LABELS = {0: "\N{SYMBOL FOR NULL}"}
_IN_NAMES = _IN_LABELS | {ord("/"): "\N{DIVISION SLASH}"}


def build_tree(run: Run, program: Program) -> xr.DataTree:
    members: dict[str, list[tuple[int, Output]]] = {}
    for column, output in enumerate(program.outputs):
        members.setdefault(output.base, []).append((column, output))
    posterior, thinned, stats = _Group(), _Group(), _Group()
    for base, group in members.items():
        draws = run.draws.outputs[:, :, [column for column, _ in group]]
        labels = [output.label for _, output in group if output.label is not None]
        posterior.add(base, draws if labels else draws[:, :, 0], group[0][1].dimension or f"{base}_label", labels)
    for unit in run.units:
        if unit.draws is not None:
            home = thinned if run.draws.snapshots_thinned else posterior
            home.add(unit.output.name, unit.draws, unit.output.level, unit.output.labels)
    for name, values in run.draws.stats.items():
        stats.add(name, values)
    groups = {"posterior": posterior, "posterior_units": thinned, "sample_stats": stats}
    return xr.DataTree.from_dict({name: group.dataset() for name, group in groups.items() if group.variables})


class _Group:
    def __init__(self) -> None:
        self.variables: list[tuple[str, Array, str, tuple[str, ...]]] = []

    def add(self, name: str, draws: Array, dimension: str = "", labels: Sequence[str] = ()) -> None:
        self.variables.append((name, draws, dimension, tuple(labels)))

    def dataset(self) -> xr.Dataset:
        coords: dict[str, Array] = dict(zip(_SAMPLE_DIMS, map(np.arange, self.variables[0][1].shape), strict=False))
        taken = set(coords)

        def claim(name: str) -> str:
            free = unused(name.translate(_IN_NAMES) if name.strip(".") else "_", taken)
            taken.add(free)
            return free

        # Variables choose first. A factor may label several of them, but not always with the same levels.
        names = [claim(name) for name, *_ in self.variables]
        dimensions: dict[tuple[str, tuple[str, ...]], str] = {}
        variables = {}
        for safe, (name, draws, dimension, labels) in zip(names, self.variables, strict=True):
            if labels and (dimension, labels) not in dimensions:
                dimensions[dimension, labels] = claimed = claim(dimension)
                coords[claimed] = np.array([label.translate(_IN_LABELS) for label in labels], dtype=object)
            dims = (*_SAMPLE_DIMS, dimensions[dimension, labels]) if labels else _SAMPLE_DIMS
            variables[safe] = (dims, draws, {} if safe == name else {"parameter": name.translate(_IN_LABELS)})
        return xr.Dataset(variables, coords, {"inference_library": "dentspec", "sample_dims": list(_SAMPLE_DIMS)})

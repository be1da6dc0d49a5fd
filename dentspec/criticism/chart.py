"""Where in the mouth each row lies, and means over mouths for each tooth and surface or probing site."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Floats, Ints, constant_within, group
from dentspec.criticism.column import FEWEST_PEOPLE, Column
from dentspec.data.columns import Factor
from dentspec.dental.chart import ChartError
from dentspec.dental.numbering import dentition, jaw, tooth_type
from dentspec.dental.surfaces import to_site, to_surface
from dentspec.errors import DentspecError

_SHOWN = 0.75  # of the values, at least


@dataclass(frozen=True, eq=False)
class Cells:
    tooth: Ints  # of each cell, as an FDI number
    part: Ints | None  # its surface or probing site; None if the cells are whole teeth
    probing: bool
    pooling: str  # which teeth share their values; empty if none do
    pool: Ints  # of each cell
    codes: Ints  # each value's pool

    def means(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes, values) / np.bincount(self.codes))[self.pool]


def cells(column: Column) -> Cells | None:
    """Those with enough mouths to give none away, pooling teeth if most would have too few. None if there are none."""
    data, units = column.model.data, column.variable.level.codes
    if not data.tooth_column:
        return None
    try:
        teeth = data.fdi(syntax.Name(span=column.variable.span, name=data.tooth_column))
    except DentspecError:  # a column that the model never reads may have faults, and is not kept with the fit
        return None
    if not constant_within(teeth, units):
        return None
    parts, probing = _parts(column)
    tooth, part = teeth[column.rows], None if parts is None or not constant_within(parts, units) else parts[column.rows]
    within = [] if part is None else [part]
    first = group([tooth, *within], len(tooth))[1]
    poolings = {
        "": [tooth],
        "left and right teeth": [jaw(tooth), dentition(tooth), tooth % 10],
        "the teeth of one type in a jaw": [jaw(tooth), dentition(tooth), tooth_type(tooth)],
    }
    for pooling, keys in poolings.items():
        codes, examples = group([*keys, *within], len(tooth))
        enough = (column.people(codes, len(examples)) >= FEWEST_PEOPLE)[codes]
        if enough.mean() >= _SHOWN:
            shown = first[enough[first]]
            return Cells(tooth[shown], None if part is None else part[shown], probing, pooling, codes[shown], codes)
    return None


def _parts(column: Column) -> tuple[Ints | None, bool]:
    """From a dental graph, or else from a level within the tooth whose labels are all surfaces or all sites."""
    model = column.model
    for graph in model.graphs:
        if graph.tooth is not None and graph.part is not None:
            return graph.part[graph.level.codes], graph.kind == "sites"
    for level in map(model.data.level, model.data.declared_levels):
        if model.data.tooth_column in list(level.keys)[:-1]:
            key: Factor = list(level.keys.values())[-1]
            for decode in (to_surface, to_site):
                with suppress(ChartError):
                    return decode(key.codes, key.labels)[level.codes], decode is to_site
    return None, False

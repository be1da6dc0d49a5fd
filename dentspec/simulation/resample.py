"""A design with another number of top-level units."""

from dataclasses import replace

import numpy as np

from dentspec.arrays import Ints, constant_within, group
from dentspec.data.archive import MAIN
from dentspec.data.cells import Cells
from dentspec.data.columns import Factor, Level
from dentspec.data.origin import Origin
from dentspec.data.table import check_size
from dentspec.errors import DentspecError, listing
from dentspec.model.model import BoundModel
from dentspec.simulation.design import Copied, Design
from dentspec.simulation.outcomes import inputs
from dentspec.simulation.tables import header, labelled, taken, with_columns

_MOST_STRATA = 12  # a covariate with more values is a measurement, which would break up the arms after it


def resampled(design: Design, units: int, rng: np.random.Generator) -> Design:
    """Each unit is used as often as any other, or once more, so the design keeps its balance as far as it can."""
    model = design.bind()
    top = _top(model)
    check_size(units / top.size * model.data.size, "`units` would make")
    times, extra = divmod(units, top.size)
    evenly = (rng.integers(top.size) + np.arange(extra) * top.size) // max(extra, 1)
    chosen = np.sort(np.append(np.tile(np.arange(top.size), times), _by_stratum(design, model, top, rng)[evenly]))
    copies, sizes = np.arange(units) - np.searchsorted(chosen, chosen), np.bincount(top.codes)
    of_unit = np.split(np.argsort(top.codes, kind="stable"), np.cumsum(sizes)[:-1])
    rows, copy = np.concatenate([of_unit[unit] for unit in chosen]), np.repeat(copies, sizes[chosen])
    table, renamed = taken(design.tables[MAIN], rows, "the resampled design"), {}
    for level in (top, *model.levels, *(variable.level for variable in model.variables)):
        # A level inside the top one needs new names too, unless `levels` says that it is identified by that.
        inside = level is top or (constant_within(top.codes, level.codes) and not top.keys.keys() & level.keys.keys())
        if inside and level is not model.data.row_level():
            name, key = next(iter(level.keys.items()))
            if header(table, name) is None or name in model.data.definitions:
                raise DentspecError(f"`units` cannot copy `{level.name}`, as `{name}` is not a column of the data")
            renamed[name] = _renamed(Factor(key.codes[level.codes[rows]], key.labels), copy, table.origin)
    copied = Copied(top.name, top.codes[rows], np.repeat(np.arange(units), sizes[chosen]))
    return replace(design, tables=design.tables | {MAIN: with_columns(table, renamed)}, copied=copied)


def _by_stratum(design: Design, model: BoundModel, top: Level, rng: np.random.Generator) -> Ints:
    """The units in order of their covariates, and otherwise at random. Even steps through them keep arms balanced."""
    data, keys = model.data, []
    for name in (name for line in model.relations for source in inputs(line) for name in source.names()):
        if data.has(name.name) and name.name not in design.outcomes.columns:
            column = data.column(name)
            values = column.codes if isinstance(column, Factor) else column.values
            if constant_within(values, top.codes) and len(np.unique(values)) <= min(_MOST_STRATA, top.size - 1):
                keys.append(values[top.first])
    return np.lexsort([rng.permutation(top.size), *reversed(keys)])


def _top(model: BoundModel) -> Level:
    data = model.data
    if data.declared_levels:
        return data.level(data.declared_levels[0])
    top = min([data.row_level(), *model.levels], key=lambda level: level.size)
    if crossed := [level.name for level in model.levels if not constant_within(top.codes, level.codes)]:
        message = f"`units` cannot tell which level to resample: {top.name} or {listing(crossed)}"
        raise DentspecError(message, hint=f"name it first on a `levels` line, as in `levels {crossed[0]}`")
    return top


def _renamed(identifier: Factor, copy: Ints, origin: Origin) -> Cells:
    """The copies of 17 are 17, 17_2, 17_3 and so on."""
    mark = "_"
    while any(mark in label for label in identifier.labels):
        mark += "_"
    codes, first = group((identifier.codes, copy), len(copy))
    labels = [identifier.labels[identifier.codes[row]] + f"{mark}{copy[row] + 1}" * bool(copy[row]) for row in first]
    return labelled(codes, labels, origin, ordered=False)

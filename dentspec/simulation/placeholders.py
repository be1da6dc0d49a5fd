"""Values for outcomes that nobody has recorded yet, so that a planned study binds as a finished one does.

They decide nothing that is drawn, except through default priors.
"""

import numpy as np

from dentspec.arrays import Floats
from dentspec.data.archive import Stored
from dentspec.data.cells import Cells
from dentspec.data.dataset import Dataset
from dentspec.errors import DentspecError, Span
from dentspec.expr import Name, Number
from dentspec.features.registry import FAMILIES
from dentspec.options import items, literal
from dentspec.simulation.outcomes import limit_columns, option
from dentspec.simulation.tables import header, labelled, numbers, with_columns
from dentspec.syntax.spec import Categories, Relation, Spec

NOWHERE = Span("", 1, 1, 1, "")


def filled(table: Stored, spec: Spec, data: Dataset) -> tuple[Stored, frozenset[str]]:
    """The table with placeholders, and the variables that needed them."""
    columns: dict[str, Cells] = {}
    unrecorded = set()
    for line in spec.all(Relation):
        ends = limit_columns(line, "between")
        for name in line.names if line.family.function in FAMILIES and (ends or not line.latent) else ():
            if all(_is_empty(table, column) for column in (name, *ends)):
                unrecorded.add(name.name)
                columns |= _columns(table, spec, data, line, name)
    return with_columns(table, columns), frozenset(unrecorded)


def scored(table: Stored, reading: Name) -> Stored:
    """A validation table that lists true states and no scores yet."""
    if not _is_empty(table, reading):
        return table
    return with_columns(table, {reading.name: numbers(np.ones(len(table.origin.numbers)), table.origin)})


def _is_empty(table: Stored, name: Name) -> bool:
    found = header(table, name.name)
    return found is None or bool(table.columns[found].spellings.blank.all())


def _columns(table: Stored, spec: Spec, data: Dataset, line: Relation, name: Name) -> dict[str, Cells]:
    per, kind = option(line, "per"), FAMILIES[line.family.function].kind
    level = data.row_level() if per is None or str(per) == "row" else data.level(per)
    if kind == "category":
        labels = _categories(spec, name)
        return {name.name: labelled(level.codes % len(labels), labels, table.origin)}
    # 0, 1, 1, 0, 1, 0, 0, 1 has no period, so it does not follow a crossed level, as 0, 1, 0, 1 does two examiners.
    values: dict[str, Floats] = {name.name: (turns := np.bitwise_count(level.codes) % 2.0)}
    if ends := limit_columns(line, "between"):
        values = {end.name: turns + 1 + place for place, end in enumerate(ends)}
    elif kind == "continuous":
        step = option(line, "floor") or option(line, "round")
        values[name.name] = (turns + 1) * (step.value if isinstance(step, Number) else 1)
        values |= {event.name: np.ones(len(turns)) for event in limit_columns(line, "event")}
    elif (trials := option(line, "trials")) and all(data.has(used.name) for used in trials.names()):
        column = data.evaluate(trials)
        values[name.name] = np.minimum(turns, getattr(column, "values", 1.0))
    return {key: numbers(each, table.origin) for key, each in values.items()}


def _categories(spec: Spec, name: Name) -> list[str]:
    lines = (line for line in spec.all(Categories) if line.name.name == name.name)
    for given in (given for line in lines for given in line.options if given.name == "levels"):
        return [literal(item) for item in items(given.value)]
    hint = f'list them, as in `factor {name}, levels = ("low", "high")`'
    raise DentspecError(f"`{name}` has no recorded value to take its categories from", name.span, hint)

"""What a likelihood is of. Modelled covariates and their readings are conditioned on; the rest are outcomes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Bools, Floats
from dentspec.bind.binder import bind
from dentspec.features.families.continuous import Continuous
from dentspec.features.misclassified.reading import Misclassified
from dentspec.graph.program import Program
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable
from dentspec.plan.given import for_likelihood


def outcomes(model: BoundModel) -> list[Variable]:
    given = _covariates(model)
    return [variable for variable in model.variables if variable.informed and variable.name not in given]


def limits(variable: Variable) -> tuple[Floats, Floats]:
    """What was recorded of each unit, in a form that families share. Equal limits are scored by a density."""
    family, values = variable.family, variable.values
    if not isinstance(family, Continuous):
        return values, values + 1
    (low, high), steps = family.recorded(), family.recording.steps
    if steps is None:
        return np.where((low <= 0) & (low < high) & (high > 0), -np.inf, low), high
    return steps.numbers * steps.size, np.where(steps.numbers == steps.top, np.inf, steps.numbers + 1) * steps.size


def is_recorded(variable: Variable) -> Bools:
    return ~np.isnan(limits(variable)[0])


def covariate_part(model: BoundModel) -> tuple[BoundModel, Program] | None:
    """The model of the covariates alone, whose likelihood must be divided out; None if it says nothing."""
    given = _covariates(model)
    if not any(variable.informed and variable.name in given for variable in model.variables):
        return None
    model = bind(model.spec, model.data)  # a copy, as its variables are changed
    plan, kept = for_likelihood(model), list[Variable]()
    for variable in reversed(model.variables):
        dependants = [dependant for dependant in variable.dependants if dependant in kept]
        if dependants or (variable.informed and variable.name in given):
            kept.insert(0, variable)
            if variable.family.kind == "continuous":  # a blank that nothing reads then needs no integral
                variable.dependants = dependants
    part = replace(model, variables=kept, quantities=[])
    return part, lower(part, replace(plan, summed=plan.summed & set(kept)))


def _covariates(model: BoundModel) -> set[str]:
    """The names that are used as covariates, all that those depend on, and readings of nothing else."""
    reads = {own.name: set(_names(model, line.family)) - {own.name} for line in model.relations for own in line.names}
    readings = {v.name: str(v.family.line.formula) for v in model.variables if isinstance(v.family, Misclassified)}
    found = {name for reader, names in reads.items() if reader not in readings for name in names}
    for variable in reversed(model.variables):
        if variable.name in found:
            found |= reads.get(variable.name, set())
    for line in model.relations:
        if found & (together := {name.name for name in line.names}):
            found |= together
    return found | {name for name, truth in readings.items() if truth in found and reads[name] & reads.keys() <= found}


def _names(model: BoundModel, source: syntax.Expr, opened: frozenset[str] = frozenset()) -> Iterator[str]:
    """Those that `source` reads, directly or through a `let`. The neighbors that `of` names are no covariate."""
    parts = source.children()
    if isinstance(source, syntax.Name):
        yield source.name
        modelled = any(variable.name == source.name for variable in model.variables)
        if source.name in model.data.definitions and source.name not in opened and not modelled:
            yield from _names(model, model.data.definitions[source.name], opened | {source.name})
    elif isinstance(source, syntax.Call):
        parts = (*source.arguments, *(o.value for o in source.options if o.name not in ("of", "truth", "between")))
    for part in parts:
        yield from _names(model, part, opened)

"""The levels that a spec names, and the rule that a value recorded once must count once."""

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Floats, constant_within
from dentspec.data.columns import Level
from dentspec.data.dataset import Dataset
from dentspec.errors import DentspecError, Mistakes
from dentspec.features.terms.groups import groupings
from dentspec.model.scope import Scope
from dentspec.model.variable import Variable
from dentspec.syntax.spec import Neighbors, Relation, Spec


def named_levels(spec: Spec, data: Dataset, mistakes: Mistakes) -> dict[syntax.Expr, Level]:
    """Those declared, grouped by, or given to `per` or `within`; finest first."""
    named: list[syntax.Expr] = [*data.declared_levels]
    for call in [*(line.family for line in spec.all(Relation)), *(line.graph for line in spec.all(Neighbors))]:
        named += [option.value for option in call.options if option.name in ("per", "within")]
        grouped = (part.right for part in call.walk() if isinstance(part, syntax.Binary) and "|" in part.operator)
        for right in grouped:
            with mistakes:
                named += groupings(right)
    distinct = {str(source): source for source in named if str(source) != "row"}.values()
    levels = {}
    for source in distinct:
        with mistakes:
            levels[source] = data.level(source)
    return dict(sorted(levels.items(), key=lambda pair: -pair[1].size))


def agrees_within(values: Floats, level: Level) -> bool:
    """Whether the rows of each unit that have a value all have the same one."""
    present = ~np.isnan(values)
    return constant_within(values[present], level.codes[present])


def check(scope: Scope, variable: Variable) -> None:
    relation = scope.relation(variable.name)
    if not variable.informed:
        if not variable.dependants:
            state = "is latent" if variable.latent else "has no recorded value"
            raise DentspecError(f"`{variable.name}` {state}, and nothing observed depends on it", variable.span)
    elif variable.known.sum() > 1 and not np.ptp(variable.values[variable.known]) and not _has_limits(variable):
        if variable.family.kind == "continuous":
            raise DentspecError(f"`{variable.name}` never varies, so it has no spread to estimate", variable.span)
    elif relation and not any(option.name == "per" for option in relation.family.options):
        for level in reversed(scope.levels()):
            recorded = variable.family.recorded()
            if level.size < scope.data.size and all(agrees_within(values, level) for values in recorded):
                message = (
                    f"`{variable.name}` is constant within each {level.name}, so its one value would count once a row"
                )
                hint = f"add `per = {level.name}`, or `per = row` if the rows really are separate"
                raise DentspecError(message, relation.family.span, hint)


def _has_limits(variable: Variable) -> bool:
    return any((~np.isnan(values) & ~variable.known).any() for values in variable.family.recorded())

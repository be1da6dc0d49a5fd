"""The part of a model that one outcome needs, bound to the rows to predict for."""

from dataclasses import dataclass

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Ints, group
from dentspec.bind.binder import Binder
from dentspec.data.columns import Column, Level, Numeric
from dentspec.data.comparisons import COMPARISONS
from dentspec.data.encoded import Encoded
from dentspec.dental.numbering import FACTORS
from dentspec.errors import DentspecError, Mistakes, suggest
from dentspec.features.autologistic.family import Autologistic
from dentspec.features.misclassified.reading import Misclassified
from dentspec.model.model import BoundModel
from dentspec.model.prior_book import PriorBook
from dentspec.model.variable import Variable
from dentspec.options import items
from dentspec.prediction.rows import Rows

_ABOUT_THE_RECORD = ("between", "event", "of")


@dataclass(frozen=True, eq=False)
class Bound:
    model: BoundModel
    variable: Variable
    effects: dict[str, Level]  # its group effects, by name
    unit: Ints  # for each of the rows, the unit of `variable` that stands for it
    has_field: bool


def outcomes(model: BoundModel, asked: str | None) -> list[str]:
    """By default, the variables that are no covariate, with a true state in place of its readings."""
    names = [variable.name for variable in model.variables if not variable.internal]
    if asked is not None:
        if asked not in names:
            raise DentspecError(f"the model has no variable `{asked}`", hint=suggest(asked, names, "it has"))
        return [asked]
    readings = {variable.name for variable in model.variables if isinstance(variable.family, Misclassified)}
    lines = [line for line in model.relations if line.names[0].name not in readings]
    read = {name for line in lines for name in covariates(model, line.names[0].name)}
    return [name for name in names if name not in read | readings] or [n for n in names if n in readings]


def bind_rows(rows: Rows, outcome: str, with_units: bool) -> Bound:
    """Rows that look the same to the model are bound once."""
    with_units = with_units or _shares_values(rows, outcome)
    whole = _bind(rows, rows.kept, outcome, with_units)
    if with_units or whole.has_field:
        return whole
    data = whole.model.data
    assert isinstance(data, Encoded)
    codes, first = group(data.served, data.size)
    distinct = _bind(rows, rows.kept[first], outcome, with_units) if len(first) < data.size else None
    return whole if distinct is None else Bound(distinct.model, distinct.variable, distinct.effects, codes, False)


def _bind(rows: Rows, kept: Ints, outcome: str, with_units: bool) -> Bound:
    model, scope = rows.model, rows.scope()
    lines = {name.name: (name, line) for line in model.relations for name in line.names}
    given = {name for name in lines if name != outcome and scope.has(name)}
    blank = (lines.keys() - given) | {
        str(part)
        for line in model.relations
        for option in line.family.options
        if option.name in _ABOUT_THE_RECORD
        for part in items(option.value)
    }
    has_field = _has_field(next(variable for variable in model.variables if variable.name == outcome), given)
    data = Encoded(scope, kept, rows.spec, model.data, blank, with_units or has_field)
    binder = Binder(model.spec, data, PriorBook(model.spec, model.data, Mistakes()))
    for name, (_, line) in lines.items():
        binder.relations[name] = line.model_copy(update={"latent": False}) if name in given else line
    # A covariate that every row has needs no model, nor the columns of that model.
    for name in given & covariates(model, outcome):
        if not _checked(data, model, lines[name][0]).blank.any():
            del binder.relations[name]
    variable = binder.variable(lines[outcome][0])
    assert variable is not None
    variables = list(binder.variables.values())
    part = BoundModel(rows.spec, data, model.relations, [], variables, binder.parameters, [], [], [], [])
    effects = {name: level for name, (level, _) in binder.effects.items()}
    return Bound(part, variable, effects, variable.level.codes, has_field)


def _checked(data: Encoded, model: BoundModel, name: syntax.Name) -> Column:
    """A modelled covariate's column. The fit has no column to compare a latent one's with."""
    column, variable = data.column(name), next((v for v in model.variables if v.name == name.name), None)
    if variable is None or not variable.latent:
        return column
    binary, wrong = variable.family.kind == "binary", ~column.blank
    if isinstance(column, Numeric):
        wrong &= binary & ~np.isin(column.values, (0, 1))
    if wrong.any():
        raise data.error(f"`{name}` must be {'0 or 1' if binary else 'a number'}", wrong, name.span)
    return column


def _shares_values(rows: Rows, outcome: str) -> bool:
    """Whether a covariate is blank on some fitted row, yet recorded on another row of its unit."""
    data, read = rows.model.data, covariates(rows.model, outcome)
    return rows.are_fitted and any(
        (data.column(syntax.Name(name=v.name, span=v.span)).blank & v.known[v.level.codes]).any()
        for v in rows.model.variables
        if v.name in read and data.has(v.name)
    )


def covariates(model: BoundModel, outcome: str) -> set[str]:
    """The names that the outcome's line reads, through any `let` and any other line."""
    below = _definitions(model)
    found = _reached(below[outcome], below) - {outcome}
    return {name for name in found if name in below or model.data.has(name)}


def step_of(model: BoundModel, outcome: str, column: str) -> syntax.Expr | None:
    """A comparison, factor or grouping through which the outcome depends on the column."""
    below, lets = _definitions(model), {name: [value] for name, value in model.data.definitions.items()}
    # The column's own definition is what a contrast replaces.
    names = sorted({outcome, *covariates(model, outcome)} & below.keys() - {column})
    parts = (part for name in names for source in below[name] for part in source.walk())
    return next((part for part in parts if column in _reached(_sorted_by(part), lets)), None)


def _sorted_by(part: syntax.Expr) -> list[syntax.Expr]:
    match part:
        case syntax.Binary(operator="|" | "||"):
            return [part.right]
        case syntax.Binary(operator=sign) if sign in COMPARISONS or sign == "in":
            return [part]
        case syntax.Call(function=function) if function == "factor" or function in FACTORS:
            return [part]
    return []


def _definitions(model: BoundModel) -> dict[str, list[syntax.Expr]]:
    """What each `let` and variable is calculated from."""
    below: dict[str, list[syntax.Expr]] = {name: [value] for name, value in model.data.definitions.items()}
    for line in model.relations:
        options = [option.value for option in line.family.options if option.name not in _ABOUT_THE_RECORD]
        below |= {name.name: [*line.family.arguments, *options] for name in line.names}
    return below


def _reached(sources: list[syntax.Expr], below: dict[str, list[syntax.Expr]]) -> set[str]:
    found, waiting = set[str](), list(sources)
    while waiting:
        names = {name.name for name in waiting.pop().names()} - found
        found |= names
        waiting += [source for name in names for source in below.get(name, ())]
    return found


def _has_field(variable: Variable, given: set[str]) -> bool:
    above = (parent for parent in variable.family.parents() if parent.name not in given)
    return isinstance(variable.family, Autologistic) or any(_has_field(parent, given) for parent in above)

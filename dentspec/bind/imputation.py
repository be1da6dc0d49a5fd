"""The `~` line that `impute x` stands for: `x` at its own level, given the covariates it appears beside."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Floats, constant_within
from dentspec.bind.units import agrees_within
from dentspec.data.columns import Column, Factor, Level
from dentspec.data.dataset import Dataset
from dentspec.errors import DentspecError, Mistakes
from dentspec.features.registry import TERMS, UNAVAILABLE
from dentspec.model.formula import bare, is_special, summands
from dentspec.syntax.spec import Impute, Relation, Spec

# A factor with more categories than this would give the imputation more coefficients than it can support.
_MOST_CATEGORIES = 12


def default_lines(spec: Spec, data: Dataset, levels: dict[syntax.Expr, Level], mistakes: Mistakes) -> list[Relation]:
    modelled = {name.name for relation in spec.all(Relation) for name in relation.names}
    wanted = []
    for statement, name in ((line, name) for line in spec.all(Impute) for name in line.names):
        with mistakes:
            values = _values(data.column(name))
            if np.isnan(values).all():
                raise DentspecError(f"`{name}` has no recorded value to impute its blanks from", name.span)
            per = next((source for source in reversed(levels) if agrees_within(values, levels[source])), None)
            wanted.append((levels[per] if per else data.row_level(), per, name, statement))
    lines, earlier = [], set[str]()
    # A finer covariate may depend on a coarser one, so the coarser come first.
    for level, per, name, statement in sorted(wanted, key=lambda entry: entry[0].size):
        families = (relation.family for relation in spec.all(Relation))
        formulas = [first for call in families if name.name in _columns(data, call) for first in call.arguments[:1]]
        if not formulas:
            mistakes.add(DentspecError(f"no formula uses `{name}`, so there is nothing to impute it for", name.span))
            continue
        later = modelled | {entry[2].name for entry in wanted} - earlier
        beside: dict[str, syntax.Expr] = {}
        for written in formulas:
            with suppress(DentspecError):  # a mistake in a formula is reported when its own line is bound
                beside |= {str(part): part for part in covariates(written)}
        formula: syntax.Expr = syntax.Number(span=name.span, value=1, spelling="1")
        for part in beside.values():
            with suppress(DentspecError):
                if not _columns(data, part) & later and _can_predict(data, part, level, earlier):
                    formula = syntax.Binary(span=name.span, operator="+", left=formula, right=part)
        option = syntax.Option(span=name.span, name="per", value=per or syntax.Name(span=name.span, name="row"))
        family = _family(data, name, [*formulas, *data.definitions.values()])
        call = syntax.Call(span=name.span, function=family, arguments=(formula,), options=(option,))
        lines.append(Relation(span=statement.span, folder=statement.folder, names=(name,), family=call))
        earlier.add(name.name)
    return lines


def _values(column: Column) -> Floats:
    return np.where(column.blank, np.nan, column.codes) if isinstance(column, Factor) else column.values


def _columns(data: Dataset, source: syntax.Expr) -> set[str]:
    """The names that `source` reads, directly or through a `let`."""
    found, pending = set[str](), [source]
    while pending:
        new = {name.name for name in pending.pop().names()} - found
        found |= new
        pending += [data.definitions[name] for name in new & data.definitions.keys()]
    return found


def covariates(formula: syntax.Expr) -> Iterator[syntax.Expr]:
    for part in (part for summand in summands(formula) for part in summand.parts):
        if isinstance(part, syntax.Call) and part.function == "select":
            yield from (inner for argument in part.arguments for inner in covariates(argument))
        elif not is_special(part, {*TERMS, *UNAVAILABLE}):
            yield part


def _can_predict(data: Dataset, part: syntax.Expr, level: Level, imputed: set[str]) -> bool:
    if str(part) == data.tooth_column:
        return False
    column = data.evaluate(bare(part))
    if isinstance(column, Factor) and len(column.labels) > _MOST_CATEGORIES:
        return False
    values = _values(column)
    return agrees_within(values, level) if _columns(data, part) & imputed else constant_within(values, level.codes)


def _family(data: Dataset, name: syntax.Name, uses: list[syntax.Expr]) -> str:
    column = data.column(name)
    if isinstance(column, Factor):
        return "categorical"
    values = column.values[~column.blank]
    if np.isin(values, (0, 1)).all():
        return "bernoulli"
    calls = (part for use in uses for part in use.walk() if isinstance(part, syntax.Call))
    logged = any(call.function in ("log", "sqrt") and name.name in _columns(data, call) for call in calls)
    return "lognormal" if logged and (values > 0).all() else "normal"

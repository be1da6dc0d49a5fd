"""Legal models that the data cannot support, or that suggest a slip. Each finding is a warning."""

import re
from collections.abc import Iterator

import numpy as np

from dentspec.arrays import Floats, constant_within
from dentspec.bind.aliasing import aliased
from dentspec.bind.separation import separation
from dentspec.data.columns import Numeric
from dentspec.data.labels import fold, quoted
from dentspec.errors import Caution, Span, counted, listing
from dentspec.expr import Call, Expr, Name
from dentspec.features.terms.fixed import Fixed
from dentspec.model.predictor import Predictor
from dentspec.model.scope import Scope
from dentspec.model.terms import GroupTerm
from dentspec.model.variable import Variable
from dentspec.syntax.spec import Categories, Join

_MISSING_CODES = (77, 88, 97, 98, 99, 777, 888, 998, 999, 7777, 8888, 9998, 9999, 77777, 99999, -9, -99, -999, -9999)
_BUGS_PRECISIONS = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10)
_IDENTIFIER = re.compile(r"(?i:(.*[_ .])?(id|seqn))|.*[a-z]I[Dd]")
_MANY_UNITS = 50  # a level with fewer, such as the year or the visit, may well have a trend too
_MANY_VALUES = 12


def lint(scope: Scope) -> list[Caution]:
    found = list(_lookalikes(scope))
    for variable in scope.variables.values():
        if variable.family.kind in ("count", "continuous"):
            found += _missing_codes(variable.name, variable.values, variable.span)
        for predictor in variable.family.predictors:
            fixed = [term for term in predictor.terms if isinstance(term, Fixed)]
            known = [term for term in fixed if not term.parents and not term.coefficient.fixed]
            found += [*aliased(predictor, known), *_group_variances(variable, predictor, known), *_precisions(fixed)]
            found += [
                *_identifiers(scope, known),
                *_codes_in_slopes(scope, known),
                *separation(variable, predictor, known),
            ]
    return list({caution.message: caution for caution in found}.values())


def _group_variances(variable: Variable, predictor: Predictor, terms: list[Fixed]) -> Iterator[Caution]:
    earlier: list[GroupTerm] = []
    for group in predictor.groups:
        if group.sd.stated:
            continue
        name, unit, codes = group.sd.name, group.level.name, group.level.codes[predictor.rows]
        units, remove = int(np.count_nonzero(np.bincount(codes))), "remove the term, or state a prior for it"
        if units <= 2:
            message = f"`{name}` is estimated from {counted(units, 'unit')}, so it is little more than its prior"
            yield Caution(message, group.span, f"use `factor({unit})` as a covariate instead")
        elif not group.can_absorb:
            continue
        elif units == len(codes) and variable.family.kind != "count":
            message = f"each {unit} has one value of `{variable.name}`, so `{name}` cannot be identified"
            yield Caution(message, group.span, remove)
        elif twin := next(
            (g for g in earlier if g.constant_within(group.level) and group.constant_within(g.level)), None
        ):
            message = f"`{unit}` and `{twin.level.name}` group the rows alike, so `{name}` cannot be identified"
            yield Caution(message, group.span, remove)
        elif factor := next((term for term in terms if _tells_apart(term, group, units)), None):
            message = f"`{factor.name}` already has a coefficient for each {unit}, so `{name}` cannot be identified"
            yield Caution(message, group.span, "remove one of the two terms")
        earlier.append(group)


def _tells_apart(term: Fixed, group: GroupTerm, units: int) -> bool:
    design = term.covariates
    return not design.amounts and len(design.cells) >= units and constant_within(group.level.codes, design.codes())


def _lookalikes(scope: Scope) -> Iterator[Caution]:
    """Labels that differ only in letter case or a full stop, where the spec has not said that they are different."""
    declared = {
        line.name.name for line in scope.spec.all(Categories) if [o.name for o in line.options] != ["reference"]
    }
    for name, factor in scope.data.factors_used().items():
        spellings: dict[str, list[str]] = {}
        for label in () if name.name in declared or all(map(str.isdigit, factor.labels)) else factor.labels:
            spellings.setdefault(fold(label).rstrip(".,;"), []).append(label)
        if alike := [" and ".join(quoted(labels)) for labels in spellings.values() if len(labels) > 1]:
            message = f"`{name}` has labels that look alike but count as different: {listing(alike, 3)}"
            yield Caution(message, name.span, f"if they mean the same, mend the file; if not, add `factor {name}`")


def _precisions(terms: list[Fixed]) -> Iterator[Caution]:
    for term in terms:
        for _, name, prior in term.coefficient.elements():
            sd = prior.constants[1] if prior.span and prior.name == "normal" and prior.constants else None
            if sd in _BUGS_PRECISIONS and sd < term.reach / 100:
                message = f"`{prior}` holds `{name}` all but fixed: its second argument is an sd, not a precision"
                yield Caution(message, prior.span, f"BUGS's dnorm(0, {sd:g}) is normal(0, {sd**-0.5:.4g})")
                return


def _identifiers(scope: Scope, terms: list[Fixed]) -> Iterator[Caution]:
    named = {name.name for name in scope.data.declared_levels}
    named |= {level.name for level in scope.levels() if level.size > _MANY_UNITS}
    keys = {key.name for join in scope.spec.all(Join) for key in join.keys}
    for term in terms:
        for amount in term.covariates.amounts:
            if amount.name in named | keys or _IDENTIFIER.fullmatch(amount.name):
                values = np.unique(amount.guess())
                enough = _MANY_UNITS if amount.name in keys - named else _MANY_VALUES
                if len(values) > enough and (values == np.floor(values)).all():
                    message = f"`{amount.name}` identifies units, and is used as a slope"
                    yield Caution(message, term.span, f"for an effect of each, write `(1 | {amount.name})`")


def _codes_in_slopes(scope: Scope, terms: list[Fixed]) -> Iterator[Caution]:
    for term in terms:
        for amount in term.covariates.amounts:
            if amount.source and (name := _transformed(amount.source)) and scope.data.has(name.name):
                column = scope.data.column(name)
                if isinstance(column, Numeric):
                    yield from _missing_codes(name.name, column.values, term.span)
            elif amount.name in amount.columns:
                yield from _missing_codes(amount.name, amount.columns[amount.name], term.span)


def _transformed(source: Expr) -> Name | None:
    """The column inside `log(depth)` or `scale(age)`, whose codes the function would hide."""
    match source:
        case Call(function="log" | "sqrt" | "center" | "scale", arguments=(inner,)):
            return inner if isinstance(inner, Name) else _transformed(inner)
    return None


def _missing_codes(name: str, values: Floats, span: Span) -> Iterator[Caution]:
    values = values[~np.isnan(values)]
    coded = np.isin(values, _MISSING_CODES)
    others = values[~coded]
    if len(others) and len(far := values[coded & (abs(values) > 2 * abs(others).max())]):
        codes = [f"{code:g}" for code in np.unique(far)]
        message = f"`{name}` is {' or '.join(codes)} in {counted(len(far), 'row')}, far from its other values"
        yield Caution(message, span, f"if that means not recorded, add `missing {', '.join(codes)} in {name}`")

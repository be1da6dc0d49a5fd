"""Legal models that the data cannot support, or that suggest a slip. Each finding is a warning."""

from collections.abc import Iterator

import numpy as np

from dentspec.arrays import Floats
from dentspec.errors import Caution, counted, listing
from dentspec.features.terms.fixed import Fixed
from dentspec.model.predictor import Predictor
from dentspec.model.scope import Scope
from dentspec.model.variable import Variable

_MOST_DESIGN_CELLS = 20_000_000
_MISSING_CODES = (99, 999, 9999, -99, -999, -9999, 88, 888, 777)
_BUGS_PRECISIONS = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


def lint(scope: Scope) -> list[Caution]:
    found: list[Caution] = []
    for variable in scope.variables.values():
        if variable.family.kind in ("count", "continuous"):
            found += _missing_code(variable.name, variable.values[variable.known], variable)
        for predictor in variable.family.predictors:
            fixed = [term for term in predictor.terms if isinstance(term, Fixed)]
            known = [term for term in fixed if not term.parents and not term.coefficient.fixed]
            found += [*_aliased(predictor, known), *_thin_levels(variable, predictor), *_precisions(fixed)]
            found += [*_slopes(scope, known), *_separation(variable, predictor, known)]
    return list({caution.message: caution for caution in found}.values())


def _columns(predictor: Predictor, term: Fixed) -> Iterator[tuple[str, Floats]]:
    for (_, name, prior), column in zip(term.coefficient.elements(), term.columns(), strict=True):
        if not prior.fixed:
            yield name, column[predictor.rows]


def _aliased(predictor: Predictor, terms: list[Fixed]) -> Iterator[Caution]:
    width = sum(len(term.covariates.cells) for term in terms)
    if not 0 < width * len(predictor.rows) <= _MOST_DESIGN_CELLS:
        return
    basis, redundant = np.empty((width, len(predictor.rows))), []
    rank = 0
    for term in terms:
        for name, column in _columns(predictor, term):
            rest = column - basis[:rank].T @ (basis[:rank] @ column)
            if (size := np.linalg.norm(rest)) <= 1e-10 * np.linalg.norm(column):
                redundant.append((term, f"`{name}`"))
            else:
                basis[rank], rank = rest / size, rank + 1
    if redundant:
        message = f"the data cannot tell {listing([name for _, name in redundant])} from the terms before it"
        hint = "the covariate is constant, repeats others, or has an empty category; only the prior speaks for it"
        yield Caution(message, redundant[0][0].span, hint)


def _thin_levels(variable: Variable, predictor: Predictor) -> Iterator[Caution]:
    for group in predictor.groups:
        if group.sd.stated:
            continue
        units, name = len(np.unique(group.level.codes[predictor.rows])), group.sd.name
        if units <= 2:
            message = f"`{name}` is estimated from {counted(units, 'unit')}, so it is little more than its prior"
            yield Caution(message, group.span, f"use `factor({group.level.name})` as a covariate instead")
        elif units == len(predictor.rows) and group.can_absorb and variable.family.kind != "count":
            message = f"each {group.level.name} has one value of `{variable.name}`, so `{name}` cannot be identified"
            yield Caution(message, group.span, "remove the term, or state a prior for it")


def _precisions(terms: list[Fixed]) -> Iterator[Caution]:
    for term in terms:
        for _, name, prior in term.coefficient.elements():
            sd = prior.constants[1] if prior.span and prior.name == "normal" and prior.constants else None
            if sd in _BUGS_PRECISIONS and sd < term.reach / 100:
                message = f"`{prior}` holds `{name}` all but fixed: its second argument is an sd, not a precision"
                yield Caution(message, prior.span, f"BUGS's dnorm(0, {sd:g}) is normal(0, {sd**-0.5:.4g})")
                return


def _slopes(scope: Scope, terms: list[Fixed]) -> Iterator[Caution]:
    identifiers = {name.name for name in scope.data.declared_levels} | {
        level.name for level in scope.levels() if level.size > 50
    }
    for term in terms:
        for amount in term.covariates.amounts:
            if amount.name in identifiers and len(np.unique(amount.guess())) > 12:
                message = f"`{amount.name}` identifies units, and is used as a slope"
                yield Caution(message, term.span, f"for an effect of each, write `(1 | {amount.name})`")
            elif amount.name in amount.columns:
                yield from _missing_code(amount.name, amount.columns[amount.name], term)


def _missing_code(name: str, values: Floats, place: Variable | Fixed) -> Iterator[Caution]:
    for code in {values.max(initial=0), values.min(initial=0)}.intersection(_MISSING_CODES):
        others = values[values != code]
        if len(others) and abs(others).max() < abs(code) / 2:
            message = f"`{name}` is {code:g} in {counted(len(values) - len(others), 'row')}, far from its other values"
            yield Caution(message, place.span, f"if that means not recorded, add `missing {code:g} in {name}`")


def _separation(variable: Variable, predictor: Predictor, terms: list[Fixed]) -> Iterator[Caution]:
    if variable.family.name != "bernoulli" or not variable.known.any():
        return
    positive = variable.of_rows(variable.values)[predictor.rows] == 1
    if positive.all() or not positive.any():
        yield Caution(
            f"`{variable.name}` is always {positive[0]:d}, so its estimates are set by the priors", variable.span
        )
        return
    for term in terms:
        for name, column in _columns(predictor, term) if len(term.covariates.cells) <= 50 else ():
            ones, zeros = column[positive], column[~positive]
            if np.ptp(column) and (ones.min() >= zeros.max() or zeros.min() >= ones.max()):
                message = f"the covariate of `{name}` separates the 0s of `{variable.name}` from the 1s"
                yield Caution(message, term.span, "the data put no bound on it, so its size is set by the prior")
                break

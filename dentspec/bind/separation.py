"""The lint for outcomes that covariates predict without error, so that the data put no bound on a coefficient."""

from collections.abc import Iterator

import numpy as np

from dentspec.arrays import Bools, Floats, Ints
from dentspec.errors import Caution, listing
from dentspec.features.families.binomial import Bernoulli
from dentspec.features.terms.fixed import Fixed
from dentspec.model.predictor import Predictor
from dentspec.model.variable import Variable

_MOST_COLUMNS = 50  # among more categories, some are all 0 by chance
_SAMPLE, _STEPS = 2000, 20
_HINT = "the data put no bound on its effect, so the size of that is set by the prior"


def separation(variable: Variable, predictor: Predictor, terms: list[Fixed]) -> Iterator[Caution]:
    family, rows = variable.family, predictor.rows
    applies = isinstance(family, Bernoulli) or family.kind == "count"
    if not (applies and variable.known.any() and predictor is family.predictors[0]):
        return
    values = variable.of_rows(variable.values)[rows]
    most = variable.of_rows(family.trials)[rows] if isinstance(family, Bernoulli) else np.inf
    ones, zeros = values > 0, values < most
    if not (ones.any() and zeros.any()):
        message = (
            f"`{variable.name}` is always {_extreme(variable, ones.any())}, so its estimates are set by the priors"
        )
        yield Caution(message, variable.span)
        return
    terms = [term for term in terms if len(term.covariates.cells) <= _MOST_COLUMNS]
    found = [caution for term in terms for caution in _by_one_term(variable, term, rows, ones, zeros)]
    yield from found
    if not found and family.kind == "binary" and _jointly(terms, rows[ones | zeros], ones[ones | zeros]):
        message = f"together, the covariates of `{variable.name}` separate its 0s from its 1s"
        yield Caution(message, variable.span, "the data put no bound on their effects; use fewer, or state priors")


def _extreme(variable: Variable, high: object) -> str:
    return "0" if not high else "1" if variable.family.kind == "binary" else "equal to its trials"


def _by_one_term(variable: Variable, term: Fixed, rows: Ints, ones: Bools, zeros: Bools) -> Iterator[Caution]:
    design = term.covariates
    if design.labels and not design.amounts:
        codes = design.codes()[rows]
        has_one, has_zero = (np.bincount(codes[side], minlength=len(design.cells)) > 0 for side in (ones, zeros))
        for high, cells in ((False, has_zero & ~has_one), (True, has_one & ~has_zero)):
            if cells.any():
                where = listing([design.labels[cell] for cell in np.flatnonzero(cells)])
                message = f"`{variable.name}` is always {_extreme(variable, high)} where `{term.name}` is {where}"
                yield Caution(message, term.span, f"{_HINT}; merge rare categories with `let`")
    elif any(_splits(column[rows][ones], column[rows][zeros]) for column in term.columns()):
        others = "the 1s" if variable.family.kind == "binary" else "its other values"
        yield Caution(f"`{term.name}` separates the 0s of `{variable.name}` from {others}", term.span, _HINT)


def _splits(a: Floats, b: Floats) -> bool:
    return bool((a.min() >= b.max() and a.max() > b.min()) or (b.min() >= a.max() and b.max() > a.min()))


def _jointly(terms: list[Fixed], rows: Ints, positive: Bools) -> bool:
    """Whether a logistic regression on some of the rows puts every row on its own side of 0."""
    if not 1 < sum(sum(term.covariates.free) for term in terms) <= _MOST_COLUMNS:
        return False
    signs, sample = np.where(positive, 1.0, -1.0), slice(None, None, -(-len(rows) // _SAMPLE))
    x = np.column_stack([column[rows[sample]] for term in terms for column in term.columns()]) * signs[sample, None]
    x /= (sizes := np.maximum(abs(x).max(axis=0), 1e-300))
    weights = np.zeros(x.shape[1])
    for _ in range(_STEPS):
        wrong = (1 - np.tanh(x @ weights / 2)) / 2
        weights += np.linalg.solve((x.T * wrong * (1 - wrong)) @ x + 1e-9 * np.eye(len(weights)), x.T @ wrong)
    if not (x @ weights > 0).all():
        return False
    columns = (column[rows] for term in terms for column in term.columns())
    return bool(np.all(signs * sum(w * (c / s) for w, s, c in zip(weights, sizes, columns, strict=True)) > 0))

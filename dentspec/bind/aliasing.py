"""The lint for coefficients whose covariates are constant, or are made up of those before them."""

from collections.abc import Iterator

import numpy as np

from dentspec.arrays import Floats
from dentspec.errors import Caution, listing
from dentspec.features.terms.fixed import Fixed
from dentspec.model.predictor import Predictor

_MOST_CELLS = 20_000_000  # of the matrix that is factorised
_SKETCHES = 3  # two rare categories could share a bucket of one, but hardly of all
_SPARE_BUCKETS = 200


def aliased(predictor: Predictor, terms: list[Fixed]) -> Iterator[Caution]:
    width = sum(len(term.covariates.cells) for term in terms)
    height = min(len(predictor.rows), _SKETCHES * (width + _SPARE_BUCKETS))
    if not 0 < width * height <= _MOST_CELLS:
        return
    basis, rank, redundant = np.empty((width, height)), 0, []
    for term, columns in zip(terms, _designs(predictor, terms, height), strict=True):
        for cell, name, prior in term.coefficient.elements():
            if prior.fixed:
                continue
            rest = columns[cell] - basis[:rank].T @ (basis[:rank] @ columns[cell])
            if (size := np.linalg.norm(rest)) <= 1e-10 * np.linalg.norm(columns[cell]):
                redundant.append((term, f"`{name}`"))
            else:
                basis[rank], rank = rest / size, rank + 1
    if redundant:
        message = f"the data cannot tell {listing([name for _, name in redundant])} from the terms before it"
        hint = "the covariate is constant, repeats others, or has an empty category; only the prior speaks for it"
        yield Caution(message, redundant[0][0].span, hint)


def _designs(predictor: Predictor, terms: list[Fixed], height: int) -> Iterator[Floats]:
    """Each term's columns, `height` long. More rows than that are added up at random, which keeps any dependence."""
    rows, rng = predictor.rows, np.random.default_rng(0)
    if len(rows) == height:
        buckets, weights = np.arange(height)[None], np.ones((1, height))
    else:
        shape, each = (_SKETCHES, len(rows)), height // _SKETCHES
        buckets, weights = rng.integers(each, size=shape) + each * np.arange(_SKETCHES)[:, None], rng.normal(size=shape)
    for term in terms:
        design = term.covariates
        places, values = design.codes()[rows] * height + buckets, design.values()[rows] * weights
        yield np.bincount(places.ravel(), values.ravel(), len(design.cells) * height).reshape(-1, height) * 1.0

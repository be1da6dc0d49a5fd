"""Default priors for coefficients whose columns are nearly combinations of each other.

In `year * arm`, the coefficient of `arm` is its effect in the year 0, and may be huge while every fitted value is
ordinary. So a term that shares a column with another is scaled by what is left of it once the others are fitted.
"""

from collections.abc import Callable, Sequence

import numpy as np

from dentspec.arrays import Floats
from dentspec.features.terms.fixed import PRIOR_REACH, Fixed
from dentspec.model.predictor import Predictor

_MOST_ROWS, _MOST_COLUMNS = 20_000, 200


def widen_related(predictor: Predictor, terms: Sequence[Fixed], columns_of: Callable[[Fixed], set[str]]) -> None:
    families: list[list[Fixed]] = []
    for term in terms:
        related = [f for f in families if any(columns_of(term) & columns_of(other) for other in f)]
        families = [f for f in families if f not in related] + [[*(t for f in related for t in f), term]]
    rows = predictor.rows[:: 1 + len(predictor.rows) // _MOST_ROWS]
    for family in families:
        measured = any(not np.isin(term.covariates.values(), (0, 1)).all() for term in family)
        known = not any(parent.latent for term in family for parent in term.parents)
        owners = [term for term in family for free in term.covariates.free if free]
        if len(family) > 1 and measured and known and len(owners) <= _MOST_COLUMNS < len(rows) * _MOST_COLUMNS:
            matrix = np.column_stack([column[rows] for term in family for column in term.columns()])
            for term, left in zip(owners, _unexplained(matrix - matrix.mean(axis=0)), strict=True):
                if left:
                    term.reach = max(term.reach, PRIOR_REACH * predictor.slope_spread / left)


def _unexplained(matrix: Floats) -> Floats:
    """The root mean square of what the other columns leave of each; for a redundant one, of its own part."""
    sizes = np.sqrt((matrix**2).mean(axis=0))
    inverse = np.linalg.pinv(matrix / np.where(sizes > 0, sizes, 1), rcond=1e-10)
    spreads = np.sqrt(len(matrix) * (inverse**2).sum(axis=1))
    return np.asarray(np.divide(sizes, spreads, out=np.zeros(len(sizes)), where=spreads > 0))

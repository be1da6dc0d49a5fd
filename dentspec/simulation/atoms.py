"""The atoms and weights of Dirichlet processes, where a truth states them. Otherwise they are drawn, as effects are."""

from typing import Any

import numpy as np

from dentspec.arrays import Floats
from dentspec.engines.joint import Values
from dentspec.errors import DentspecError
from dentspec.expr import labelled
from dentspec.features.terms.dirichlet import Dirichlet
from dentspec.model.model import BoundModel

_ALL_BUT = 1e-300  # of the stick, which an atom takes if it is the last with any weight


def stated_atoms(model: BoundModel, entries: dict[str, Any]) -> Values:
    """Takes `y.atoms(bias)[B]` and `y.weights(bias)[B]` out of `entries`."""
    values: Values = {}
    for predictor in model.predictors:
        for term in (term for term in predictor.terms if isinstance(term, Dirichlet)):
            stem = f"{predictor.owner}.{predictor.prefix}"
            atoms, breaks = (
                np.full((term.processes, term.size), np.nan),
                np.full((term.processes, term.size - 1), np.nan),
            )
            for process, label in enumerate(term.by.labels[: term.processes]):
                bases = (f"{stem}{word}({term.name})" for word in ("atoms", "weights"))
                names = [labelled(base, label) if term.by_name else base for base in bases]
                if any(name in entries for name in names):
                    atoms[process], weights = _padded(names, [entries.pop(name, None) for name in names], term.size)
                    left = np.maximum(weights[::-1].cumsum()[::-1], _ALL_BUT)
                    breaks[process] = np.log(left[:-1] / left[1:])
            values |= {term.atoms.name: atoms, f"{stem}breaks({term.name})": breaks}
    return values


def _padded(names: list[str], lists: list[Any], size: int) -> tuple[Floats, Floats]:
    message = f"`{names[0]}` and `{names[1]}` must be two lists of as many numbers, at most {size}"
    try:
        both = np.array(lists, dtype=float).reshape(2, -1)
    except (TypeError, ValueError):
        raise DentspecError(message) from None
    if not 0 < both.shape[1] <= size or not np.isfinite(both).all():
        raise DentspecError(message)
    if (both[1] < 0).any() or abs(both[1].sum() - 1) > 0.011:
        raise DentspecError(f"`{names[1]}` must be shares that add up to 1")
    atoms, weights = np.pad(both, ((0, 0), (0, size - both.shape[1])))
    return atoms, weights

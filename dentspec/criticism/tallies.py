"""Every measure in each of some posterior draws. Only the measures are kept, so memory does not grow with the draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from threadpoolctl import threadpool_limits

from dentspec.arrays import Floats
from dentspec.criticism import survival
from dentspec.criticism.column import columns
from dentspec.criticism.forecasts import Draw, Forecaster
from dentspec.criticism.measures import Measure, Pair, measures
from dentspec.features.autologistic.family import Autologistic
from dentspec.results.record import Record

DRAWS = 200
_MANY_ROWS, _MANY_PARAMETERS = 50_000, 100  # past either, half as many draws are used


@dataclass(frozen=True, eq=False)
class Tally:
    measure: Measure
    observed: Floats  # by draw
    replicated: Floats


_KEPT: WeakKeyDictionary[Record, list[Tally]] = WeakKeyDictionary()


def tallies(fit: Record, *kinds: str) -> list[Tally]:
    """Those of some kinds. A fit that kept no data, or did not use them, has none."""
    if not fit.replayable or fit.prior_only:
        return []
    if fit not in _KEPT:
        wanted = [each for column in columns(fit.model) for each in (*measures(column), *survival.measures(column))]
        _KEPT[fit] = tally(fit, wanted)
    return [each for each in _KEPT[fit] if each.measure.kind in kinds]


def _affordable(fit: Record) -> int:
    pseudo = [v.family for v in fit.model.variables if isinstance(v.family, Autologistic) and v.family.pseudo]
    if any(term.amount.graph.tooth is None for family in pseudo for term in family.neighbors):
        return DRAWS // 4  # unlike a mouth, such a graph may need a long run of Gibbs sampling for each replicate
    large = fit.model.data.size > _MANY_ROWS or len(fit.joint.parameters) > _MANY_PARAMETERS
    return DRAWS // 2 if large else DRAWS


def tally(fit: Record, wanted: Sequence[Measure]) -> list[Tally]:
    draws = fit.joint.thinned(_affordable(fit))
    forecaster, rng = Forecaster(fit.model), np.random.default_rng(0)
    found: dict[Measure, list[Pair]] = {measure: [] for measure in wanted}
    with threadpool_limits(1), np.errstate(all="ignore"):  # threads only slow these small products
        for number in range(len(draws)):
            draw = Draw(forecaster, draws[number], rng)
            forecasts = {column: draw.forecast(column.variable) for column in dict.fromkeys(m.column for m in wanted)}
            for measure, pairs in found.items():
                pairs.append(measure.compute(forecasts[measure.column], rng))
    return [Tally(measure, *np.array(pairs, dtype=float).swapaxes(0, 1)) for measure, pairs in found.items()]

"""What to work out, in each draw, from a variable's data and from their replicate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special, stats

from dentspec.arrays import Floats, Ints
from dentspec.criticism import bins, chart
from dentspec.criticism.column import Column, is_imputed
from dentspec.criticism.forecasts import Forecast

type Pair = tuple[Floats, Floats]  # of the data, and of the replicate

RESIDUAL_PLACES = special.ndtr(np.linspace(-2.5, 2.5, 21))
_RISK_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Measure:
    kind: str
    column: Column
    compute: Callable[[Forecast, np.random.Generator], Pair]
    about: str = ""  # the level, graph or factor
    labels: tuple[str, ...] = ()  # of its classes


def measures(column: Column) -> Iterator[Measure]:
    kind, steps = column.variable.family.kind, column.steps
    if kind in ("count", "continuous"):
        yield Measure("residuals", column, partial(_residuals, column))
    if column.censored:
        return
    if kind == "category":
        yield _frequencies(column, bins.of_categories(column.variable.labels))
        return
    yield Measure("chi-square", column, partial(_chi_square, column))
    if cells := chart.cells(column):
        yield _plain("mouth", column, cells.means)
    if kind == "binary":
        yield from _binary(column)
    elif kind == "count":
        yield _frequencies(column, bins.of_steps(column.values, 1, 0))
        yield _plain("zeros", column, lambda values: np.array(np.sum(values == 0)))
    elif steps:
        least = 0 if column.variable.family.support[0] == 0 else -np.inf
        yield _frequencies(column, bins.of_steps(column.values, steps.size, least))
    else:
        yield _frequencies(column, bins.of_measurements(column.values), "histogram")


def _plain(
    kind: str, column: Column, of: Callable[[Floats], Floats], about: str = "", labels: tuple[str, ...] = ()
) -> Measure:
    """A statistic of the values alone."""
    observed = of(column.values)
    return Measure(
        kind, column, lambda forecast, _: (observed, of(column.as_recorded(forecast.replicate))), about, labels
    )


def _frequencies(column: Column, classes: bins.Bins, kind: str = "frequencies") -> Measure:
    return _plain(kind, column, classes.count, labels=classes.labels)


def _binary(column: Column) -> Iterator[Measure]:
    yield Measure("calibration", column, partial(_calibration, column))
    if (level := column.top_level) and not is_imputed(column.variable):
        totals = partial(np.bincount, np.unique(level.codes[column.rows], return_inverse=True)[1])
        classes = bins.of_steps(totals(column.values) * 1.0, 1, 0)
        yield _plain("totals", column, lambda values: classes.count(totals(values) * 1.0), level.name, classes.labels)
        yield _plain("spread", column, lambda values: np.array(totals(values).std()), level.name)
    for graph in column.model.graphs:
        sites = graph.level.codes[column.rows]
        if graph.level.size == column.variable.level.size and len(np.unique(sites)) == len(sites):
            place = np.full(graph.level.size, -1)
            place[sites] = np.arange(len(sites))
            if len(edges := place[graph.edges][(place[graph.edges] >= 0).all(axis=1)]):
                yield _plain("pairs", column, partial(_positive_pairs, edges), graph.name)


def _positive_pairs(edges: Ints, values: Floats) -> Floats:
    return np.array(np.sum(values[edges[:, 0]] * values[edges[:, 1]]))


def _chi_square(column: Column, forecast: Forecast, _: np.random.Generator) -> Pair:
    mean, variance = (moment[column.present] for moment in forecast.moments)
    if steps := column.steps:
        mean, variance = mean + (steps.below - 0.5) * steps.size, variance + steps.size**2 / 12
    kept = forecast.usable[column.present] & (variance != 0)
    variance = np.where(np.isfinite(variance), variance, np.nan)
    observed, replicated = (
        np.sum((values - mean)[kept] ** 2 / variance[kept])
        for values in (column.values, column.as_recorded(forecast.replicate))
    )
    return np.asarray(observed), np.asarray(replicated)


def _calibration(column: Column, forecast: Forecast, _: np.random.Generator) -> Pair:
    """For each tenth of the units by this draw's risk: their positives, those expected, the variance, and the size.

    Grouping by the posterior mean risk instead would sort the units partly by their own outcomes.
    """
    kept = forecast.usable[column.present]
    risk, variance = (moment[column.present][kept] for moment in forecast.moments)
    tenth = ((stats.rankdata(risk) - 0.5) * _RISK_GROUPS // len(risk)).astype(np.int64)
    sums = partial(np.bincount, tenth, minlength=_RISK_GROUPS)
    shared = [sums(risk), sums(variance), sums()]
    replicate = column.as_recorded(forecast.replicate)
    return np.array([sums(column.values[kept]), *shared]), np.array([sums(replicate[kept]), *shared])


def _residuals(column: Column, forecast: Forecast, rng: np.random.Generator) -> Pair:
    """Quantiles of where each value lies in its own distribution: anywhere, at random, between its limits."""
    limits = np.zeros((2, len(column.present)))
    limits[:, column.present] = column.limits
    low, high = forecast.average("cdf", limits)[:, column.present & forecast.usable]
    inside, uniform = rng.random((2, len(low)))
    if not len(low):
        return RESIDUAL_PLACES * np.nan, RESIDUAL_PLACES * np.nan
    observed, replicated = np.quantile([low + inside * (high - low), uniform], RESIDUAL_PLACES, axis=1).T
    return observed, replicated

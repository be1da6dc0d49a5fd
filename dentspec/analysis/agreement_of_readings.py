"""Whether pairs of readings agree as often as they would if their errors were independent given the truth."""

from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd

from dentspec.analysis.estimates import Estimates
from dentspec.analysis.findings import Findings, Fitted
from dentspec.arrays import Floats
from dentspec.errors import Caution, listing
from dentspec.features.misclassified.panel import Panel, panels
from dentspec.features.misclassified.reading import Misclassified

_FALSE_ALARMS = 0.005  # for each true state, over all its pairs
# Fitting the rates removes some of a pair's variance. Where under this share is left, the rest is sampling noise.
_LEAST_FREEDOM = 0.02
_FEWEST_PAIRS_OFF = 6  # below which the normal approximation fails
_COLUMNS = ["truth", "first", "second", "pairs", "observed", "expected", "z"]


@dataclass(frozen=True, eq=False)
class _Totals:
    """One reading, added up within each unit of the truth."""

    name: str
    count: Floats
    positive: Floats
    residual: Floats  # state by unit
    variance: Floats


def analyse(fitted: Fitted) -> Findings:
    findings, rows = Findings(), []
    for panel in panels(fitted.model.variables):
        if len(panel.readings) >= 3 and (pairs := _pairs(Estimates(fitted), panel)):
            rows += pairs
            findings.cautions += _cautions(panel, pd.DataFrame(pairs, columns=_COLUMNS))
    if rows:
        findings.tables["agreement_of_readings"] = pd.DataFrame(rows, columns=_COLUMNS)
    return findings


def _pairs(estimates: Estimates, panel: Panel) -> list[tuple[str | float, ...]]:
    """A score test: the excess agreement is twice the covariance of the two readings within the true states."""
    chance = estimates.chance(panel.truth)
    states = np.array([1 - chance, chance])
    readings = [_totals(estimates, panel, reading) for reading in panel.readings]
    # What fitting the prevalence and the rates can absorb is no evidence, and no noise either.
    scores = np.vstack([chance - chance.mean(), *(states * reading.residual for reading in readings)])
    inverse, rows = np.linalg.pinv(scores @ scores.T, hermitian=True), list[tuple[str | float, ...]]()
    for a, b in combinations(readings, 2):
        if not (pairs := float(a.count @ b.count)):
            continue
        agreeing = a.positive @ b.positive + (a.count - a.positive) @ (b.count - b.positive)
        covariance = (states * a.residual * b.residual).sum(axis=0)
        left = covariance - (scores @ covariance) @ inverse @ scores
        least = max(_LEAST_FREEDOM * float((states * a.variance * b.variance).sum()), 1e-9)
        z = left.sum() / np.sqrt(max(left @ left, least))
        expected = np.clip((agreeing - 2 * covariance.sum()) / pairs, 0, 1)
        rows.append((panel.truth.name, a.name, b.name, pairs, agreeing / pairs, expected, z))
    return rows


def _totals(estimates: Estimates, panel: Panel, reading: Misclassified) -> _Totals:
    variable, level = reading.variable, panel.truth.level
    rows, seen = variable.level.first[variable.known], variable.values[variable.known]
    sensitivity, specificity = (estimates.rate(rate)[rows] for rate in reading.rates)

    def total(values: Floats) -> Floats:
        return np.asarray(np.bincount(level.codes[rows], values, level.size), dtype=float)

    positive = (1 - specificity, sensitivity)
    residual, variance = np.array([(total(seen - p), total(p * (1 - p))) for p in positive]).swapaxes(0, 1)
    return _Totals(variable.name, total(np.ones(len(rows))), total(seen), residual, variance)


def _cautions(panel: Panel, table: pd.DataFrame) -> list[Caution]:
    limit = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / len(table))
    off = table[(table.z.abs() > limit) & ((table.observed - table.expected).abs() * table.pairs >= _FEWEST_PAIRS_OFF)]
    if off.empty:
        return []
    worst = [
        f"`{row.first}` and `{row.second}` agree in {row.observed:.1%} against an expected {row.expected:.1%}"
        for row in off.sort_values("z", ascending=False).itertuples()
    ]
    message = (
        f"the readings of `{panel.truth.name}` do not err independently, as the model assumes, so their error rates "
        f"and its prevalence may be biased: {listing(worst, 3)}"
    )
    hint = (
        "if some cases are harder for every reader, put what makes them so in `sensitivity = ...` and "
        "`specificity = ...`; or leave out one of two readings that share a source, which need not be those named"
    )
    return [Caution(message, panel.truth.span, hint)]

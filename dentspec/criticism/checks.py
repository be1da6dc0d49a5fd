"""The table of posterior predictive checks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dentspec.arrays import Floats
from dentspec.criticism.measures import RESIDUAL_PLACES
from dentspec.criticism.tallies import Tally, tallies
from dentspec.results.record import Record

LOW, HIGH = 0.05, 0.95
_TYPES = {"check": "str", "subject": "str", "value": "float64", "flagged": "bool", "explanation": "str"}


@dataclass(frozen=True)
class _Check:
    """`{about}` in a text is the level or graph. Without `smaller`, only a large statistic counts against the model."""

    name: str
    what: str
    larger: str  # what it means if the data's statistic is larger than the replicates'
    smaller: str = ""
    distance: Callable[[Floats, Tally], Floats] | None = None  # from a measure to one number for each draw


def _miscalibration(sums: Floats, _: Tally) -> Floats:
    positives, expected, variance, _size = sums.swapaxes(0, 1)
    return np.asarray(((positives - expected) ** 2 / np.where(variance > 0, variance, np.inf)).sum(axis=1))


def _from_expected(frequencies: Floats, tally: Tally) -> Floats:
    return np.asarray(((np.sqrt(frequencies) - np.sqrt(tally.replicated.mean(axis=0))) ** 2).sum(axis=1))


def _from_uniform(quantiles: Floats, _: Tally) -> Floats:
    return np.asarray(((quantiles - RESIDUAL_PLACES) ** 2 / (RESIDUAL_PLACES * (1 - RESIDUAL_PLACES))).sum(axis=1))


_CHECKS = {
    "chi-square": _Check(
        "chi-square",
        "The sum of squared standardised residuals",
        "The data vary more than the model allows",
        "The data vary less than the model expects",
    ),
    "calibration": _Check(
        "calibration",
        "The gap between observed and expected positives, over tenths of the predicted risk,",
        "The predicted risks are off for some units; a term may be missing or not linear",
        distance=_miscalibration,
    ),
    "spread": _Check(
        "positives per {about}",
        "The sd of the number of positives per {about}",
        "Positives cluster by {about} more than the model allows; a group effect may be missing",
        "Positives are spread more evenly than the model expects",
    ),
    "pairs": _Check(
        "positive pairs in {about}",
        "The number of neighboring pairs that are both positive",
        "Neighbors are more alike than the model allows",
        "Neighbors are less alike than the model expects",
    ),
    "zeros": _Check("zeros", "The number of zeros", "The model gives too few zeros", "The model gives too many zeros"),
    "frequencies": _Check(
        "frequencies",
        "The gap between the observed and expected frequencies of each value",
        "The model gives some values too often and others too seldom",
        distance=_from_expected,
    ),
    "residuals": _Check(
        "residuals",
        "The distance of the quantile residuals from their expected distribution",
        "The family has the wrong shape for these data",
        distance=_from_uniform,
    ),
}


def checks(fit: Record) -> pd.DataFrame:
    """`value` is a posterior predictive p-value. A fit that kept no data, or did not use them, has no rows."""
    rows = (_row(tally, _CHECKS[tally.measure.kind]) for tally in tallies(fit, *_CHECKS))
    return pd.DataFrame([row for row in rows if row], columns=list(_TYPES)).astype(_TYPES)


def p_value(observed: Floats, replicated: Floats) -> float:
    """Pr(replicated > observed). A tie counts half, so a count that is nearly always 0 is not flagged for being 0."""
    tied = np.isclose(observed, replicated, rtol=1e-9, atol=0)
    return float(np.mean(np.where(tied, 0.5, replicated > observed)))


def _row(tally: Tally, check: _Check) -> tuple[str, str, float, bool, str] | None:
    observed, replicated = (
        check.distance(x, tally) if check.distance else x for x in (tally.observed, tally.replicated)
    )
    if np.isnan(observed).any() or np.isnan(replicated).any():  # as where there is no variance
        return None
    p, about = p_value(observed, replicated), tally.measure.about
    finding = check.larger if p < LOW else check.smaller if p > HIGH else ""
    low, high = map(_number, np.quantile(replicated, [0.025, 0.975]))
    figures = f"is {_number(np.median(observed))} in the data, and {low} to {high} in 95% of replicates."
    text = f"{finding}. {check.what} {figures}" if finding else f"{check.what} {figures}"
    if p > HIGH and not finding:
        text += " Only a small p-value counts against the model here."
    return check.name.format(about=about), tally.measure.column.name, p, bool(finding), text.format(about=about)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"

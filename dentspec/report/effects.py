"""The coefficients as odds, rate or hazard ratios."""

import numpy as np
import pandas as pd

from dentspec.analysis.missing_teeth import among
from dentspec.analysis.ratios import coefficients
from dentspec.figures.elements import elements
from dentspec.results.record import Record

_TEXTS = ("parameter", "outcome", "measure", "conditional_on", "among")
_NUMBERS = (
    "ratio",
    "ratio_q2.5",
    "ratio_q97.5",
    "ratio_mean",
    "mean",
    "sd",
    "q2.5",
    "q97.5",
    "p_positive",
    "inclusion",
)


def effects(fit: Record) -> pd.DataFrame:
    found = coefficients(fit.model)
    summary, draws, rows = fit.summary(), {element.name: element.draws for element in elements(fit)}, []
    for name, own in found.items():
        with np.errstate(over="ignore"):
            ratios = [*np.exp(summary.loc[name][["median", "q2.5", "q97.5"]]), np.exp(draws[name]).mean()]
        rows.append(
            [
                *(name, own.outcome, own.measure, own.conditional_on, among(fit.tables)),
                *(ratios if own.measure else [np.nan] * len(ratios)),
                *summary.loc[name][["mean", "sd", "q2.5", "q97.5"]],
                (draws[name] > 0).mean(),
                draws[own.indicator].mean() if own.indicator else np.nan,
            ]
        )
    types = dict.fromkeys(_TEXTS, "str") | dict.fromkeys(_NUMBERS, "float64")
    return pd.DataFrame(rows, columns=list(types)).astype(types).set_index("parameter")

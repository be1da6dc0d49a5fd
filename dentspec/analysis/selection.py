"""What `select` found: inclusion probabilities, effects with and without the doubt about inclusion, and models."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dentspec.analysis.findings import Findings, Fitted
from dentspec.arrays import Floats
from dentspec.features.terms.selection import Selected

INCLUSION, AVERAGED = "inclusion", "effects_averaged"
_MOST_MODELS = 10  # for each outcome

type _Row = dict[str, str | float]


def analyse(fitted: Fitted) -> Findings:
    outcomes = {
        f"{predictor.owner}.{predictor.prefix}".removesuffix("."): terms
        for predictor in fitted.model.predictors
        if (terms := [term for term in predictor.terms if isinstance(term, Selected)])
    }
    if not outcomes:
        return Findings()
    errors = {o.name: a.diagnostics.mcse for o, a in zip(fitted.program.outputs, fitted.run.assessments, strict=True)}
    rows: dict[str, list[_Row]] = {INCLUSION: [], AVERAGED: [], "effects_if_included": [], "top_models": []}
    for outcome, terms in outcomes.items():
        for term in terms:
            key: _Row = {"outcome": outcome, "term": term.name}
            included = fitted.draws(term.indicator.name) == 1
            rows[INCLUSION].append(key | {"probability": included.mean(), "mcse": float(errors[term.indicator.name])})
            for effect in term.effects:
                named, draws = key | {"parameter": effect.name}, fitted.draws(effect.name)
                rows[AVERAGED].append(named | _described(draws))
                rows["effects_if_included"].append(
                    named | _described(draws[included]) | {"draws": float(included.sum())}
                )
        rows["top_models"] += _models(fitted, outcome, terms)
    return Findings(tables={name: pd.DataFrame(table) for name, table in rows.items()})


def _described(draws: Floats) -> dict[str, float]:
    names = ("mean", "sd", "q2.5", "median", "q97.5")
    if len(draws) < 2:
        return dict.fromkeys(names, np.nan)
    return dict(zip(names, (draws.mean(), draws.std(ddof=1), *np.quantile(draws, (0.025, 0.5, 0.975))), strict=True))


def _models(fitted: Fitted, outcome: str, terms: Sequence[Selected]) -> Iterator[_Row]:
    included = np.column_stack([fitted.draws(term.indicator.name) == 1 for term in terms])
    models, counts = np.unique(included, axis=0, return_counts=True)
    for model in np.argsort(-counts, kind="stable")[:_MOST_MODELS]:
        names = " + ".join(term.name for term, present in zip(terms, models[model], strict=True) if present)
        yield {"outcome": outcome, "terms": names or "(none)", "probability": counts[model] / len(included)}

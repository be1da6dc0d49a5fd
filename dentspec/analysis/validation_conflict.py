"""Error rates from the validation data alone, beside the joint ones that a wrong main model can pull away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dentspec.analysis.estimates import Estimates
from dentspec.analysis.findings import Findings, Fitted
from dentspec.arrays import Floats, Ints
from dentspec.engines.diagnostics import diagnose
from dentspec.errors import Caution, listing
from dentspec.features.misclassified.panel import panels
from dentspec.features.misclassified.rates import PlainRate, Rate, beta_like
from dentspec.features.misclassified.reading import Misclassified
from dentspec.model.variable import Variable
from dentspec.results.summary import estimate

_CONFLICT = 3.0  # standard errors
# In sds of the validation-only rate. Main data can tilt it this far while adding too little to judge their variance.
_LEAST_GAP = 2.0
_SELECTED = 2.0
_COLUMNS = ["parameter", "readings", "validation_only", "validation_only_sd", "joint", "joint_sd", "z"]

type _Row = tuple[str, float, float, float, float, float, float]


def analyse(fitted: Fitted) -> Findings:
    findings, table, estimates = Findings(), list[_Row](), Estimates(fitted)
    for panel in panels(fitted.model.variables):
        for reading in panel.readings:
            if reading.cut or not panel.verified:
                continue
            rows, truth, seen = _verified(reading, panel.truth)
            own = [
                row
                for state, rate in zip((1, 0), reading.rates, strict=True)
                for row in _compare(estimates, rate, rows[truth == state], 1.0 * (seen[truth == state] == state))
            ]
            table += own
            if far := [_in_words(row) for row in own if abs(row[-1]) > _CONFLICT]:
                message = (
                    f"the main data pull the error rates away from what the validation data say: {listing(far, 3)}. "
                    "Either the main model is wrong, or the validation data are unlike the study"
                )
                cut = "; `cut = true` takes the rates from the validation data alone" if reading.validation else ""
                findings.cautions.append(Caution(message, reading.variable.span, f"check the main model{cut}"))
    if table:
        findings.tables["validation"] = pd.DataFrame(table, columns=_COLUMNS)
    return findings


def _in_words(row: _Row) -> str:
    name, _, alone, sd, joint, _, _ = row
    return f"`{name}` is {estimate(joint, sd)} jointly and {estimate(alone, sd)} alone"


def _verified(reading: Misclassified, truth: Variable) -> tuple[Ints, Floats, Floats]:
    """The row, truth and reading of each validation reading."""
    if table := reading.validation:
        return table.rows, table.truth, table.reading
    variable = reading.variable
    rows, seen = variable.level.first[variable.known], variable.values[variable.known]
    true = truth.values[truth.level.codes[rows]]
    verified = ~np.isnan(true)
    # Rows that were verified because of their reading give biased rates alone, and right ones jointly.
    if seen.size and seen.std() and verified.std():
        verified &= abs(np.corrcoef(seen, verified)[0, 1]) * np.sqrt(len(seen)) < _SELECTED
    return rows[verified], true[verified], seen[verified]


def _compare(estimates: Estimates, rate: Rate, rows: Ints, right: Floats) -> Iterator[_Row]:
    if not isinstance(rate, PlainRate):
        if len(rows):
            name = rate.predictors[0].name.rpartition(".")[0]
            at_means = np.full((1, 1), estimates.rate(rate)[rows].mean())
            yield _row(name, float(len(rows)), right.sum() + 1, (1 - right).sum() + 1, at_means)
        return
    counts, rights = (np.bincount(rate.groups[rows], w, len(rate.parameter.priors)) for w in (None, right))
    for cell, name, prior in rate.parameter.elements():
        if counts[cell] and not prior.fixed:
            (a, b), draws = beta_like(prior), estimates.draws[name]
            wrong = counts[cell] - rights[cell]
            yield _row(name, float(counts[cell]), a + rights[cell], b + wrong, draws)


def _row(name: str, count: float, right: float, wrong: float, draws: Floats) -> _Row:
    """On the arcsine scale a beta is near normal, with a variance that does not depend on its mean."""
    alone, size, joint = right / (right + wrong), right + wrong + 1, float(draws.mean())
    gap = 2 * (np.arcsin(np.sqrt(joint)) - np.arcsin(np.sqrt(alone))) * np.sqrt(size)
    scaled = 2 * np.arcsin(np.sqrt(draws)) * np.sqrt(size)
    # The joint fit holds the validation data, so their variances subtract. That difference is small beside its Monte
    # Carlo error, so the joint variance is taken two standard errors low; and the error of the joint mean adds to it.
    effective = np.nan_to_num(diagnose(scaled).ess_bulk, nan=1.0)
    shared = scaled.var() * max(1 - 2 * np.sqrt(2 / effective), 0)
    z = gap / np.sqrt(max(1 - shared, (_LEAST_GAP / _CONFLICT) ** 2) + scaled.var() / effective)
    return name, count, alone, np.sqrt(alone * (1 - alone) / size), joint, draws.std() or np.nan, z

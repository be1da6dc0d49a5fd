"""Teeth are seldom lost at random, so results describe the remaining ones. This says how much that may matter."""

from collections.abc import Container

import numpy as np
import pandas as pd

from dentspec import expr as syntax
from dentspec.analysis.findings import Findings, Fitted
from dentspec.arrays import Bools, Floats, Ints, constant_within
from dentspec.data.columns import Level
from dentspec.dental.numbering import ARCH_LENGTH, arch_position, dentition, jaw
from dentspec.errors import Caution
from dentspec.model.model import BoundModel

_TABLE, _AMONG = "missing_teeth", "remaining teeth"
_PLACES = 2 * ARCH_LENGTH
_PRIMARY_PLACES = 5  # in a quadrant
# A place that is recorded in fewer of the mouths, such as a stray third molar, is not part of the examination.
_EXAMINED = 0.1
_COLUMNS = ["outcome", "level", "mouths", "with_missing_teeth", "mean_share_missing", "correlation"]


def analyse(fitted: Fitted) -> Findings:
    model, findings, rows = fitted.model, Findings(), []
    outcomes = [variable for variable in model.variables if variable.informed and not variable.dependants]
    if model.data.tooth_column is None or not outcomes:
        return findings
    tooth = syntax.Name(span=outcomes[0].span, name=model.data.tooth_column)
    if model.data.evaluate(tooth).blank.any():
        return findings
    fdi = model.data.fdi(tooth)
    places = jaw(fdi) * ARCH_LENGTH + arch_position(fdi)
    if (mouth := _mouths(model, tooth, places)) is None:
        return findings
    for outcome in outcomes:
        if constant_within(outcome.level.codes, mouth.codes):
            continue
        recorded = np.any([~np.isnan(values) for values in outcome.family.recorded()], axis=0)[outcome.level.codes]
        shares = _missing_shares(mouth, places, dentition(fdi) == 0, recorded)
        if np.ptp(shares) == 0:
            continue
        codes = mouth.codes[recorded]
        counts, totals = (np.bincount(codes, w, mouth.size) for w in (None, outcome.of_rows(outcome.guess)[recorded]))
        means, seen = totals[counts > 0] / counts[counts > 0], shares[counts > 0]
        comparable = outcome.family.kind != "category" and len(seen) > 2 and np.ptp(seen) > 0 and np.ptp(means) > 0
        correlation = np.corrcoef(seen, means)[0, 1] if comparable else np.nan
        rows.append(
            (outcome.name, mouth.name, float(mouth.size), float((shares > 0).sum()), shares.mean(), correlation)
        )
    if rows:
        findings.tables[_TABLE] = pd.DataFrame(rows, columns=_COLUMNS)
        name, _, mouths, lacking, share, correlation = max(rows, key=lambda row: abs(np.nan_to_num(row[-1])))
        message = (
            f"these results are among {_AMONG}: {lacking:,.0f} of {mouths:,.0f} mouths have absent or blank "
            f"teeth, {share:.1%} of all teeth"
        )
        if not np.isnan(correlation):
            message += f". A mouth's share of them correlates {correlation:.2f} with its mean `{name}`"
        hint = "if the worst teeth are the ones lost, the results understate disease and its causes"
        findings.cautions.append(Caution(message, next(v.span for v in outcomes if v.name == name), hint))
    return findings


def among(tables: Container[str]) -> str:
    """What the results of a fit with these tables are restricted to, if anything."""
    return _AMONG if _TABLE in tables else ""


def _mouths(model: BoundModel, tooth: syntax.Name, places: Ints) -> Level | None:
    """The coarsest level that tells teeth apart as well as any does: a child, but neither a school nor a quadrant."""
    outer = set(model.data.level(tooth).keys) - {tooth.name}
    levels = [level for level in model.levels if not outer or set(level.keys) <= outer]
    teeth = {level: int(_chart(level, places).sum()) for level in levels if tooth.name not in level.keys}
    several = [level for level, count in teeth.items() if count > level.size]
    return max(several, key=lambda level: (teeth[level], -level.size), default=None)


def _chart(mouth: Level, places: Ints, rows: Bools | slice = slice(None)) -> Bools:
    chart = np.zeros((mouth.size, _PLACES), dtype=bool)
    chart[mouth.codes[rows], places[rows]] = True
    return chart


def _missing_shares(mouth: Level, places: Ints, primary: Bools, recorded: Bools) -> Floats:
    """A primary tooth and its successor share a place. In a child, an absent molar has yet to erupt."""
    present = _chart(mouth, places, recorded)
    depth = abs(np.arange(_PLACES) % ARCH_LENGTH - (ARCH_LENGTH - 1) / 2)
    growing = _chart(mouth, places, primary).any(axis=1, keepdims=True)
    growing |= growing.mean() > 0.5  # a study of children, in which the oldest have no primary teeth left
    expected = (present.mean(axis=0) >= _EXAMINED) & ~(growing & (depth > _PRIMARY_PLACES) & ~present)
    return np.asarray((expected & ~present).sum(axis=1) / np.maximum(expected.sum(axis=1), 1))

"""How well examiners agree with each other, with themselves and with the truth: by the model, and as recorded."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from dentspec.analysis import snapshots
from dentspec.analysis.agreement_indices import INDICES, indices, pair_tables
from dentspec.analysis.findings import Findings, Fitted
from dentspec.arrays import Floats, Ints, constant_within, group
from dentspec.engines.names import unused
from dentspec.errors import Caution
from dentspec.features.families.measurement import Reading
from dentspec.features.families.normal import Normal
from dentspec.features.families.recording import Steps
from dentspec.graph.expr import compute
from dentspec.model.priors import POSITIVE

_WIDEST = 1500  # examiners times steps; a draw's tables hold the square of it
_PRODUCTS_PER_DRAW = 200_000_000  # past this, each draw takes a sample of the units
_FEWEST_UNITS = 200
_TAIL = 8  # sds; smaller probabilities change nothing, and their products are subnormal and slow
_NUMBERS = ("mean", "q2.5", "q97.5", "observed", "observed_pairs")


def analyse(fitted: Fitted) -> Findings:
    findings = Findings()
    for variable in fitted.model.variables:
        family = variable.family
        if not (isinstance(family, Normal) and (reading := family.reading) and (steps := family.recording.steps)):
            continue
        if not variable.informed:
            continue
        numbers = _range(steps, family.support == POSITIVE)
        if not snapshots.has_snapshots(fitted):
            message = f"`{variable.name}` has no table of agreement: {snapshots.NONE_KEPT}"
            findings.cautions.append(Caution(message, variable.span))
        elif len(numbers) * len(reading.examiner.labels) > _WIDEST:
            message = f"`{variable.name}` has too many examiners and steps for a table of agreement"
            findings.cautions.append(Caution(message, variable.span, f"their product can be at most {_WIDEST:,}"))
        else:
            findings.tables[f"{variable.name}.agreement"] = _table(fitted, family, reading, steps, numbers)
    return findings


def _range(steps: Steps, positive: bool) -> range:
    """The recorded steps, and on each side as many as a repeated reading is likely to reach."""
    low, high = int(np.nanmin(steps.numbers)), int(np.nanmax(steps.numbers))
    margin = max(3, (high - low) // 2)
    return range(max(low - margin, 0) if positive else low - margin, int(min(high + margin, steps.top)) + 1)


def _table(fitted: Fitted, family: Normal, reading: Reading, steps: Steps, numbers: range) -> pd.DataFrame:
    from threadpoolctl import threadpool_limits

    cuts = (np.array(numbers[1:]) - steps.below) * steps.size
    predicted = _predicted(fitted, family, reading, np.log(cuts) if family.support == POSITIVE else cuts)
    with threadpool_limits(1):  # on a busy machine, threads make these small products ten times slower
        draws = np.array([indices(tables) for tables in predicted])
    tables = _recorded(family, reading, steps, numbers)
    observed, examiners = indices(tables), reading.examiner.labels
    names, truth = (*examiners, unused(f"true {reading.truth.parents[0].name}", examiners)), len(examiners)
    pairs = [*combinations_with_replacement(range(truth), 2), *((examiner, truth) for examiner in range(truth))]
    rows = []
    for a, b in pairs:
        count = np.nan if b == truth else tables[a, b].sum() / (2 if a == b else 1)
        for place, index in enumerate(INDICES):
            raw = {"observed": np.nan if b == truth else observed[a, b, place], "observed_pairs": count}
            estimate = snapshots.interval(draws[:, a, b, place])
            rows.append({"first": names[a], "second": names[b], "index": index} | estimate | raw)
    return pd.DataFrame(rows).astype(dict.fromkeys(_NUMBERS, float))


def _recorded(family: Normal, reading: Reading, steps: Steps, numbers: range) -> Floats:
    """Counts of every ordered pair of two readings of one unit, for each two examiners."""
    present, sites = ~np.isnan(steps.numbers), reading.truth.parents[0].level
    rows, places = family.variable.level.first[present], steps.numbers[present].astype(np.int64) - numbers.start
    counts = np.zeros((sites.size, len(reading.examiner.labels), len(numbers)))
    np.add.at(counts, (sites.codes[rows], reading.examiner.codes[rows], places), 1)
    tables = pair_tables(counts).copy()
    for examiner, totals in enumerate(counts.sum(axis=0)):
        tables[examiner, examiner] -= np.diag(totals)  # no reading is paired with itself
    return tables


def _predicted(fitted: Fitted, family: Normal, reading: Reading, cuts: Floats) -> Iterator[Floats]:
    """For each draw, the expected table of two new readings of a unit, for each two readers. The truth is last."""
    from scipy.special import ndtr

    (latent,), rng = reading.truth.parents, np.random.default_rng(0)
    truths = compute(reading.truth.amount.formula, lambda _: snapshots.values_of(fitted, latent.name))
    parts = [(snapshots.effects(fitted, term), term.membership.level.codes) for term in reading.processes]
    if reading.others:
        parts.append((snapshots.values_of(fitted, reading.bias_name), reading.patterns()[0]))
    sigmas = snapshots.values_of(fitted, family.sigma.name)
    sigma_codes = family.sigma_by.codes if family.sigma_by else np.zeros_like(latent.level.codes)
    order, first, count = _like_rows(reading)
    most = max(_PRODUCTS_PER_DRAW // (first.shape[1] * (len(cuts) + 1)) ** 2, _FEWEST_UNITS)
    repeats, own = _repeats(reading), np.arange(first.shape[1])
    for draw, truth in enumerate(truths):
        units = rng.permutation(len(truth))[:most]
        rows = order[first[units] + rng.integers(count[units])]
        rows = np.stack([rows, repeats[rows]])
        centres = truth[units, None] + sum(values[draw, codes[rows]] for values, codes in parts)
        below = ndtr(((cuts - centres[..., None]) / sigmas[draw, sigma_codes[rows], None]).clip(-_TAIL, _TAIL))
        once, again = np.diff(below, prepend=0, append=1)
        exactly = np.diff(1.0 * (truth[units, None, None] < cuts), prepend=0, append=1)
        tables = pair_tables(np.concatenate([once, exactly], axis=1))
        repeated = once.transpose(1, 2, 0) @ again.swapaxes(0, 1)
        tables[own, own] = repeated + repeated.swapaxes(1, 2)
        yield tables


def _repeats(reading: Reading) -> Ints:
    """For each row, the examiner's next reading of that unit, or else the first. Its bias may differ, by occasion."""
    codes, first = group((reading.truth.parents[0].level.codes, reading.examiner.codes), len(reading.examiner.codes))
    order, repeats = np.argsort(codes, kind="stable"), first[codes]
    follows = np.diff(codes[order]) == 0
    repeats[order[:-1][follows]] = order[1:][follows]
    return repeats


def _like_rows(reading: Reading) -> tuple[Ints, Ints, Ints]:
    """For each unit and examiner, a range in a list of rows: those that show how the examiner would read the unit.

    They are the examiner's own readings of it; failing that, of units with the same covariates; failing that, all.
    """
    sites, examiner = reading.truth.parents[0].level, reading.examiner
    inputs = (values for term in reading.others for values in term.inputs())
    alike, _ = group((values for values in inputs if constant_within(values, sites.codes)), len(sites.codes))
    readers, orders = len(examiner.labels), []
    first, count = np.zeros((2, sites.size, readers), dtype=np.int64)
    for tier, codes in enumerate((sites.codes, alike, np.zeros_like(alike))):
        keys, wanted = codes * readers + examiner.codes, codes[sites.first, None] * readers + np.arange(readers)
        orders.append(np.argsort(keys, kind="stable"))
        start, stop = np.searchsorted(keys[orders[-1]], [wanted, wanted + 1])
        first, count = np.where(count, first, tier * len(keys) + start), np.where(count, count, stop - start)
    return np.concatenate(orders), first, count

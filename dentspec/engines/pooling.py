"""Pooling the fits of a cut model. Their posteriors differ on purpose, so each is judged alone."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from dentspec.arrays import Array
from dentspec.engines.diagnostics import Diagnostics, diagnose
from dentspec.engines.driver import Part
from dentspec.engines.rule import Assessment
from dentspec.engines.settings import Settings
from dentspec.engines.traces import Draws
from dentspec.engines.units import spread

_LEAST_ESS = 100  # below it, neither R-hat nor the ESS itself can be trusted


def share_of(settings: Settings, fits: int) -> Settings:
    """The settings of each fit. Its share is doubled, since thinning the fits to one length can cost half."""
    return replace(settings, ess=min(settings.ess, max(_LEAST_ESS, ceil(2 * settings.ess / fits))))


def equalised(parts: Sequence[Part]) -> list[Part]:
    """The parts, evenly thinned to the same numbers of draws and of snapshots."""
    if len(parts) == 1:
        return list(parts)
    length = min(part.draws.outputs.shape[1] for part in parts)
    snapshots = min((values.shape[1] for part in parts for values in part.draws.snapshots.values()), default=length)
    return [
        replace(
            part,
            draws=replace(
                part.draws,
                outputs=_thinned(part.draws.outputs, length),
                stats={name: _thinned(values, length) for name, values in part.draws.stats.items()},
                snapshots={name: _thinned(values, snapshots) for name, values in part.draws.snapshots.items()},
                snapshot_outputs=_thinned(part.draws.snapshot_outputs, snapshots),
            ),
        )
        for part in parts
    ]


def pooled_draws(parts: Sequence[Part]) -> Draws:
    """Each chain holds its draws of the first fit, then of the second, and so on. Only a lone fit keeps snapshots."""
    each = [part.draws for part in parts]
    return Draws(
        np.concatenate([draws.outputs for draws in each], axis=1),
        {name: np.concatenate([draws.stats[name] for draws in each], axis=1) for name in each[0].stats},
        snapshots=each[0].snapshots if len(each) == 1 else {},
        snapshots_thinned=any(draws.snapshots_thinned for draws in each),
        warmup=max(draws.warmup for draws in each),
        thin=max(draws.thin for draws in each),
        divergences=sum(draws.divergences for draws in each),
        snapshot_outputs=np.concatenate([draws.snapshot_outputs for draws in each], axis=1),
    )


def pooled_assessments(parts: Sequence[Part]) -> list[Assessment]:
    if len(parts) == 1:
        return parts[0].assessments
    return [_pooled_assessment(parts, output) for output in range(len(parts[0].assessments))]


def _pooled_assessment(parts: Sequence[Part], output: int) -> Assessment:
    fits, judged = len(parts), [part.assessments[output] for part in parts]
    draws = [part.draws.outputs[:, :, output] for part in parts]
    errors, bulk, tail, _ = np.array([diagnose(values) for values in draws]).T
    with np.errstate(all="ignore"):
        # The fits are themselves a sample, so the spread of their means is Monte Carlo error too.
        variance = np.maximum(np.mean(errors**2), np.var([values.mean() for values in draws], ddof=1))
    diagnostics = Diagnostics(
        float(np.sqrt(variance / fits)),
        _pooled_ess(bulk),
        _pooled_ess(tail),
        float(np.fmax.reduce([assessment.diagnostics.r_hat for assessment in judged])),
    )
    return Assessment(diagnostics, tuple(dict.fromkeys(fault for each in judged for fault in each.faults)))


def _pooled_ess(sizes: Array) -> float:
    """Of an equally weighted mean over the fits in which the parameter varies."""
    known = sizes[~np.isnan(sizes)]
    return float(len(sizes) / np.mean(1 / known)) if known.size else np.nan


def _thinned(values: Array, length: int) -> Array:
    return values[:, spread(values.shape[1], length)]

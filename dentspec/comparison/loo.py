"""Leaving units out: by Pareto-smoothed importance sampling, or by fitting again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import special

from dentspec.arrays import Floats, Ints
from dentspec.comparison.likelihood import UnitLikelihood
from dentspec.comparison.refits import refit, without
from dentspec.comparison.scores import Elpd
from dentspec.comparison.units import Units
from dentspec.errors import DentspecError

_CHUNK = 2000  # units
_FEWEST_DRAWS = 100
_JITTER = 1e-9  # ArviZ refuses a tail of equal weights, as a unit has that no parameter bears on


@dataclass(frozen=True, eq=False)
class Averages:
    """Over the draws, for each unit."""

    mean_log: Floats
    log_mean: Floats
    psis: Elpd


def averages(likelihood: UnitLikelihood, units: Units) -> Averages:
    candidate, draws = likelihood.candidate, len(likelihood.draws)
    if draws < _FEWEST_DRAWS:
        raise DentspecError(f"{candidate.name} has {draws} draws, and needs {_FEWEST_DRAWS}", hint="fit it for longer")
    table, rng, parts = likelihood.over(likelihood.draws), np.random.default_rng(0), []
    if not np.isfinite(table).all():
        label = units.labels[int(np.isfinite(table).all(axis=(0, 1)).argmin())]
        message = f"in some draws of {candidate.name}, the likelihood of {units.name} {label} is too small to compute"
        raise DentspecError(message, hint="see that the fit has converged, and look for an outlier there")
    for start in range(0, table.shape[-1], _CHUNK):
        chunk = table[..., start : start + _CHUNK].transpose(2, 0, 1)
        chunk = chunk + _JITTER * rng.random(chunk.shape)
        efficiency = min(float(np.median(array_stats.ess(chunk[:: len(chunk) // 20 + 1], method="mean"))) / draws, 1.0)
        elpd, k, p = array_stats.loo(chunk, r_eff=efficiency)
        parts.append([elpd, p, k, chunk.mean(axis=(1, 2))])
    elpd, p, k, mean_log = np.concatenate(parts, axis=1)
    index = pd.Index(units.labels, name=units.name)
    pointwise = pd.DataFrame({"elpd": elpd, "p": p, "pareto_k": k, "fold": np.nan}, index=index)
    good_k = min(1 - 1 / float(np.log10(draws)), 0.7)
    psis = Elpd(units.name, "psis", pointwise, good_k, likelihood.error, candidate.record.converged)
    return Averages(mean_log, elpd + p, psis)


def random_folds(units: int, folds: int, seed: int) -> list[Ints]:
    return np.array_split(np.random.default_rng(seed).permutation(units), min(folds, units))


def refitted(likelihood: UnitLikelihood, units: Units, psis: Elpd, folds: Sequence[Ints], seed: int) -> Elpd:
    """`psis`, with the units of each fold predicted from a fit without their outcomes."""
    candidate, converged, variance = likelihood.candidate, psis.converged, 0.0
    elpd, fold_of = psis.pointwise["elpd"].to_numpy(copy=True), np.full(len(units.scored), np.nan)
    for number, fold in enumerate(folds, 1):
        rows = np.isin(likelihood.unit, units.scored[fold])
        model = without(candidate.name, candidate.model, {variable.name: rows for variable in candidate.outcomes})
        run = refit(candidate, model, seed)
        table = likelihood.over(run.joint)[..., fold].reshape(-1, len(fold))
        elpd[fold], fold_of[fold] = special.logsumexp(table, axis=0) - np.log(len(table)), number
        variance += float(np.exp(table - elpd[fold]).sum(axis=1).var()) / len(table)
        converged &= run.converged
    pointwise = psis.pointwise.assign(p=psis.pointwise["p"] + psis.pointwise["elpd"] - elpd, elpd=elpd, fold=fold_of)
    if np.isnan(fold_of).any():
        return replace(psis, pointwise=pointwise, error=psis.error + variance**0.5, converged=converged)
    error = likelihood.shortfall + variance**0.5
    return replace(psis, method="kfold", pointwise=pointwise, error=error, converged=converged)

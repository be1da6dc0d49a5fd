"""R-hat, effective sample size and Monte Carlo error, after Vehtari and others (2021), Bayesian Analysis 16(2).

They agree with ArviZ's, whose import alone would take longer than a small fit. Draws are chain by draw.
"""

from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from dentspec.arrays import Array, Floats

FEWEST_DRAWS = 4
_TAILS = (0.05, 0.95)


class Diagnostics(NamedTuple):
    mcse: float = np.nan
    ess_bulk: float = np.nan
    ess_tail: float = np.nan
    r_hat: float = np.nan


def diagnose(draws: Floats) -> Diagnostics:
    """All are NaN where they mean nothing: for too few draws, non-finite draws or a constant."""
    if draws.shape[1] < FEWEST_DRAWS or not np.isfinite(draws).all():
        return Diagnostics()
    if draws.min() == draws.max():
        return Diagnostics(mcse=0.0)
    with np.errstate(all="ignore"):
        halves = _split(draws)
        scores = _normal_scores(halves)
        folded = _normal_scores(np.abs(halves - np.median(halves)))
        return Diagnostics(
            mcse=float(draws.std(ddof=1) / np.sqrt(_ess(halves))),
            ess_bulk=_ess(scores),
            ess_tail=min(_ess((halves <= limit).astype(float)) for limit in np.quantile(draws, _TAILS)),
            r_hat=float(np.fmax(_r_hat(scores), _r_hat(folded))),
        )


def _split(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.vstack((draws[:, :half], draws[:, -half:]))


def _normal_scores(draws: Floats) -> Floats:
    _, which, ties = np.unique(draws, return_inverse=True, return_counts=True)
    twice_rank = 2 * np.cumsum(ties) - ties + 1  # tied draws share their mean rank
    scores: Floats = _score_table(draws.size)[twice_rank - 2][which]
    return scores.reshape(draws.shape)


@lru_cache(maxsize=1)
def _score_table(size: int) -> Floats:
    """The normal score of each rank 1, 1.5, 2, ... `size`."""
    shares = (np.arange(2, size + 1) / 2 - 3 / 8) / (size + 1 / 4)
    lower = np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), float)
    return np.concatenate((lower, [0.0], -lower[::-1]))


def _r_hat(draws: Floats) -> float:
    length = draws.shape[1]
    between, within = draws.mean(axis=1).var(ddof=1), draws.var(axis=1, ddof=1).mean()
    return float(np.sqrt(between / within + (length - 1) / length))


def _ess(draws: Floats) -> float:
    """Sums the autocorrelations in pairs for as long as the pairs stay positive, forcing them to fall (Geyer)."""
    if draws.min() == draws.max():
        return float(draws.size)
    rho = _autocorrelation(draws)
    count = max(1, (len(rho) - 1) // 2)
    pairs = rho[: 2 * count].reshape(count, 2).sum(axis=1)
    last = int(np.argmax(pairs <= 0)) if (pairs <= 0).any() else count - 1
    remainder = rho[2 * last] if pairs[last] >= 0 else max(rho[2 * last], 0)
    sweeps_per_draw = 2 * np.minimum.accumulate(pairs[:last]).sum() + remainder - 1
    return float(draws.size / max(sweeps_per_draw, 1 / np.log10(draws.size)))


def _autocorrelation(draws: Floats) -> Array:
    length, means = draws.shape[1], draws.mean(axis=1, keepdims=True)
    padded = 1 << (2 * length - 1).bit_length()
    power = (np.abs(np.fft.rfft(draws - means, padded)) ** 2).mean(axis=0)
    covariance = np.fft.irfft(power, padded)[:length] / length
    rho: Array = 1 - (covariance[0] * length / (length - 1) - covariance) / (covariance[0] + means.var(ddof=1))
    rho[0] = 1
    return rho

"""Stated priors that are far from the data, as when `*.Intercept` reaches an imputation model."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from dentspec.analysis.estimates import Estimates
from dentspec.analysis.findings import Findings, Fitted
from dentspec.analysis.regressions import of_predictor
from dentspec.arrays import Floats
from dentspec.errors import Caution, Span, listing
from dentspec.graph.bounds import Bounds
from dentspec.model.priors import SHAPES, Prior
from dentspec.model.variable import Variable

_FAR = 3.3  # standard deviations, which leaves about `_TAIL` outside
_TAIL = 0.001
_SAMPLE, _MOST_ROWS = 10_000, 2000
_ENOUGH_DRAWS = 100  # to judge a posterior's shape by


def analyse(fitted: Fitted) -> Findings:
    estimates, model = Estimates(fitted), fitted.model
    alone = {name: found for variable in model.variables for name, found in _least_squares(estimates, variable)}
    conflicts: dict[tuple[Span, str], list[str]] = {}
    for parameter in model.parameters:
        for _, name, prior in parameter.elements():
            if prior.span is None or prior.fixed or not prior.constants or name not in estimates.draws:
                continue
            draws = estimates.draws[name]
            if name in alone and _far_from_estimate(prior, *alone[name]):
                finding = f"the data alone put `{name}` near {alone[name][0]:.3g}, and the fit at {draws.mean():.3g}"
            elif prior.name == "uniform" and _piles_up(prior, draws**prior.power, parameter.support):
                finding = f"`{name}` piles up against its limit, at {draws.mean():.3g}"
            elif prior.name != "uniform" and _in_tail(prior, draws**prior.power, parameter.support):
                finding = f"the data pull `{name}` out to {draws.mean():.3g}"
            else:
                continue
            conflicts.setdefault((prior.span, str(prior)), []).append(finding)
    hint = "check the units, and that a `*` reaches only what you mean it to; `dentspec check` lists every prior"
    return Findings(
        [
            Caution(f"the prior {prior} conflicts with the data: {listing(found, 3)}", span, hint)
            for (span, prior), found in conflicts.items()
        ]
    )


def _least_squares(estimates: Estimates, variable: Variable) -> Iterator[tuple[str, tuple[float, float]]]:
    """Estimates and standard errors with no prior. A wrong prior can win unseen here, because sigma grows to fit."""
    if variable.family.name not in ("normal", "lognormal"):
        return
    predictor, rows = variable.family.predictors[0], variable.level.first[variable.known]
    parameters = (term.coefficient for term in predictor.terms if term.coefficient)
    if not any(prior.span for parameter in parameters for _, _, prior in parameter.elements()):
        return
    for parent in variable.family.parents():
        rows = rows[parent.known[parent.level.codes[rows]]]
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    regression, values = of_predictor(estimates, predictor, rows, [{}]), variable.values[variable.level.codes[rows]]
    if len(rows) < len(regression.coefficients) + 10 or (variable.family.name == "lognormal" and values.min() <= 0):
        return
    matrix, offset = regression.matrix()[0], regression.offset[0]
    if np.linalg.matrix_rank(matrix) < matrix.shape[1]:
        return
    for group in predictor.groups:
        offset = offset - np.asarray(estimates.term(predictor, group))[rows]
    values = (np.log(values) if variable.family.name == "lognormal" else values) - offset
    inverse = np.linalg.pinv(matrix)
    fit = inverse @ values
    # At worst, a group of rows says no more than one row.
    clustering = max([1, *(len(rows) / group.level.size for group in predictor.groups)])
    errors = np.std(values - matrix @ fit) * np.sqrt(clustering * (inverse**2).sum(axis=1))
    yield from zip((c.name for c in regression.coefficients), zip(fit, errors, strict=True), strict=True)


def _far_from_estimate(prior: Prior, estimate: float, error: float) -> bool:
    moments = prior.moments() if prior.name in ("normal", "logistic") else None
    return moments is not None and abs(estimate - moments[0]) > _FAR * float(np.hypot(moments[1], error))


def _piles_up(prior: Prior, draws: Floats, support: Bounds) -> bool:
    """Whether the posterior is narrow and highest at a limit that only the prior sets."""
    (low, high), mean, sd = prior.support, draws.mean(), draws.std()
    gaps = [abs(mean - limit) for limit in (low, high) if limit not in support]
    return bool(draws.size >= _ENOUGH_DRAWS and sd < 0.1 * (high - low) and min(gaps, default=np.inf) < 1.25 * sd)


def _in_tail(prior: Prior, draws: Floats, support: Bounds) -> bool:
    if prior.name == "normal" and (moments := prior.moments()):
        # The prior's variance less the posterior's is how far data that agree with it would move the mean.
        mean, sd = moments
        return bool(abs(draws.mean() - mean) > _FAR * np.sqrt(max(sd**2 - draws.var(), sd**2 / 4)))
    lowest, highest = _plausible(prior.name, prior.constants, support)
    return not lowest <= np.median(draws) <= highest


@lru_cache(64)
def _plausible(name: str, constants: tuple[float, ...], support: Bounds) -> Bounds:
    """All but the far tails. The end of a prior that stays high up to its edge, like beta(1, 1), is no tail."""
    with np.errstate(all="ignore"):
        sample = SHAPES[name].draw(np.random.default_rng(0), _SAMPLE, *constants)
        sample = abs(sample) if name.startswith("half_") else sample
        sample = np.sort(sample[(sample >= support[0]) & (sample <= support[1])])
        if not sample.size:
            return support
        lowest, low, middle, high, highest = sample[
            (np.array([_TAIL / 2, 0.16, 0.5, 0.84, 1 - _TAIL / 2]) * sample.size).astype(int)
        ]
        if high > 1e3 * low > -1:  # vague over orders of magnitude, like gamma(0.001, 0.001)
            return support
        return min(lowest, middle - 2 * (middle - low)), max(highest, middle + 2 * (high - middle))

"""Chains start near the posterior, however awkward the data."""

import numpy as np
import pandas as pd
import pytest
from support import models, oracles

from dentspec.plan.pilot import rough_fit


def awkward_table(size=400):
    rng = np.random.default_rng(0)
    x, clinic, exposure = rng.normal(size=size), np.arange(size) % 20, np.exp(rng.uniform(8, 16, size))
    effect = rng.normal(0, 0.5, 20)[clinic]
    count = rng.poisson(np.exp(1 + 0.5 * x + effect))
    return pd.DataFrame(
        {
            **{"x": x, "big": 1e9 * x, "tiny": 1e-9 * x, "far": 1e6 + x, "twin": x + rng.normal(0, 0.01, size)},
            **{"clinic": clinic, "arm": np.array(list("abcd"))[clinic % 4], "exposure": exposure},
            **{"split": (x > 0).astype(int), "zero": 0, "one": 1, "count": count},
            "partial": pd.Series(count).mask(clinic < 5),
            "none_in_b": np.where(clinic % 4 == 1, 0, count),
            "events": rng.poisson(exposure * np.exp(-11 + 0.5 * x)),
            "huge": rng.poisson(np.exp(12 + 2 * x)),
            "cost": 1e8 + 1e5 * (x + effect + rng.normal(size=size)),
            "days": 1e4 * rng.weibull(8, size) * np.exp(-x / 8),
        }
    )


FRAME = awkward_table()
VAGUE = "\nprior *.coefficients ~ normal(0, 100)"
# Each spec, and the slope that its data were simulated with.
SLOPES = {
    "count ~ poisson(big + (1 | clinic))": 0.5e-9,
    "count ~ poisson(tiny + (1 | clinic))": 0.5e9,
    "count ~ poisson(far + (1 | clinic))": 0.5,
    "partial ~ poisson(x + (1 | clinic))": 0.5,
    "events ~ poisson(x + offset(log(exposure)))": 0.5,
    "huge ~ poisson(x)": 2,
    "cost ~ normal(big + (1 | clinic))": 1e-4,
    "days ~ weibull(x)": 1,
}
UNBOUNDED = [
    "split ~ bernoulli(x + (1 | clinic))" + VAGUE,
    "split ~ bernoulli(x + twin, link = cloglog)" + VAGUE,
    "split ~ bernoulli(x, link = probit)" + VAGUE,
    "one ~ bernoulli(x + twin, link = cloglog)" + VAGUE,
    "zero ~ bernoulli(x + (1 | clinic), per = row)" + VAGUE,
    "zero ~ poisson(x + twin + (1 | clinic), per = row)" + VAGUE,
    "zero ~ negative_binomial(x)",
    "none_in_b ~ poisson(arm + x)" + VAGUE,
    "count ~ poisson(big)" + VAGUE,
]


@pytest.mark.parametrize("text", SLOPES)
def test_the_rough_fit_finds_the_slope(text):
    (predictor, *_) = models.bound(text, FRAME).predictors
    slope = next(e for e in rough_fit(predictor) if e.term is not predictor.intercept and e.term.coefficient)
    assert abs(slope.effects[0] - SLOPES[text]) < 5 / np.sqrt(slope.information[0])


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("text", [*SLOPES, *UNBOUNDED])
def test_jags_finds_every_start_plausible(text, plain):
    program = models.program(text, plain=plain, frame=FRAME)
    densities = np.array(oracles.jags_log_density(program.graph, models.points(program, 4)))
    assert np.ptp(densities) < 5 * len(FRAME)

"""The code that JAGS runs, and the pointwise log-likelihood, against SciPy: every family and kind of censoring."""

import numpy as np
import pytest
from scipy import special, stats
from support.models import points, program, table
from support.oracles import jags_log_density
from support.reported import Reported

from dentspec.evaluate.density import pointwise_log_likelihood
from dentspec.evaluate.forward import draw

DATA = table()
LINKS = {"logit": special.expit, "probit": stats.norm.cdf, "cloglog": lambda eta: -np.expm1(-np.exp(eta))}
CONTINUOUS = {
    "normal": ("sigma", lambda eta, sigma: stats.norm(eta, sigma)),
    "lognormal": ("sigma", lambda eta, sigma: stats.lognorm(sigma, scale=np.exp(eta))),
    "weibull": ("shape", lambda eta, shape: stats.weibull_min(shape, scale=np.exp(-eta / shape))),
}


def between(law, low, high):
    low, high = np.nan_to_num(low, nan=-np.inf), np.where(np.isnan(high), np.inf, high)
    with np.errstate(divide="ignore"):
        return np.where(low == high, law.logpdf(low), np.log(law.sf(low) - law.sf(high)))


RECORDINGS = {
    "exact": ("time", "", lambda law: law.logpdf(DATA.time)),
    "event": ("time", ", event = event", lambda law: between(law, DATA.time, DATA.time.where(DATA.event == 1))),
    "all kinds": ("t", ", between = (left, right)", lambda law: between(law, DATA.left, DATA.right)),
    "floor": ("mm", ", floor = 1, top = 5", lambda law: between(law, DATA.mm, (DATA.mm + 1).where(DATA.mm < 5))),
    "round": ("mm", ", round = 1", lambda law: between(law, DATA.mm - 0.5, DATA.mm + 0.5)),
}

# The variable, its line, its own parameter, and each row's log-likelihood given the predictor and that parameter.
CASES = {
    "poisson": ("count", "poisson(x)", None, lambda eta, _: stats.poisson.logpmf(DATA["count"], np.exp(eta))),
    "negative_binomial": (
        "count",
        "negative_binomial(x)",
        "shape",
        lambda eta, shape: stats.nbinom.logpmf(DATA["count"], shape, shape / (shape + np.exp(eta))),
    ),
}
for link, inverse in LINKS.items():
    CASES[f"bernoulli, {link}"] = (
        "also",
        f"bernoulli(x, link = {link})",
        None,
        lambda eta, _, inverse=inverse: np.nan_to_num(stats.bernoulli.logpmf(DATA.also, inverse(eta))),
    )
    CASES[f"binomial, {link}"] = (
        "r",
        f"binomial(x, trials = n, link = {link})",
        None,
        lambda eta, _, inverse=inverse: stats.binom.logpmf(DATA.r, DATA.n, inverse(eta)),
    )
for family, (own, law) in CONTINUOUS.items():
    for recording, (column, options, of_law) in RECORDINGS.items():
        CASES[f"{family}, {recording}"] = (
            column,
            f"{family}(x{options})",
            own,
            lambda eta, value, law=law, of_law=of_law: of_law(law(eta, value)),
        )


def spec(case):
    name, line, own, _ = CASES[case]
    return f"{name} ~ {line}\nprior *.coefficients ~ normal(1, 3)" + (f"\nprior *.{own} ~ gamma(2, 3)" if own else "")


def expected(case, values):
    """Each row's log-likelihood, and the log prior."""
    name, _, own, rows = CASES[case]
    intercept, slope, value = values[f"{name}.Intercept"], values[f"{name}.x"], values.get(f"{name}.{own}")
    prior = stats.norm.logpdf([intercept, slope], 1, 3).sum() + (
        stats.gamma.logpdf(value, 2, scale=1 / 3) if own else 0
    )
    return rows(intercept + slope * DATA.x.to_numpy(), value), prior


@pytest.mark.parametrize("case", CASES)
def test_the_jags_log_density_is_scipys(case):
    reported = Reported(program(spec(case)))
    at = points(reported.program)
    wanted = [rows.sum() + prior for rows, prior in (expected(case, reported.named(point)) for point in at)]
    volumes = [np.linalg.slogdet(reported.jacobian(reported.flat(point)))[1] for point in at]
    found = np.subtract(jags_log_density(reported.program.graph, at), volumes)
    np.testing.assert_allclose(np.diff(found), np.diff(wanted), atol=1e-5)


@pytest.mark.parametrize("case", CASES)
def test_the_pointwise_log_likelihood_is_scipys(case):
    lowered = program(spec(case), "nuts", data="pointwise")
    (point,) = points(lowered, 1)
    rows, _ = expected(case, Reported(lowered).named(point))
    np.testing.assert_allclose(pointwise_log_likelihood(lowered, point), rows, atol=1e-8)


def test_forward_draws_of_a_spec_follow_its_family():
    frame = table(children=1000)
    lowered = program(
        "time ~ weibull(girl)\nprior time.Intercept = -2\nprior time.girl = 1\nprior time.shape = 1.5",
        plain=True,
        frame=frame,
    )
    times = draw(lowered.graph, np.random.default_rng(1), {})["time"]
    assert stats.kstest(np.exp(-2 + frame.girl) * times**1.5, "expon").pvalue > 0.01

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from support.models import SPECS, bound
from support.posed import posed

from dentspec.criticism.priors import densities
from dentspec.criticism.sensitivity import log_prior

SD = np.array([0.3, 1.0, 2.5])


@pytest.mark.parametrize("prior", ["^-2 ~ gamma(2, 3)", "^2 ~ inv_gamma(2, 3)"])
def test_a_prior_on_a_precision_or_variance_is_a_density_of_the_sd(prior):
    density = densities(bound(f"score ~ normal(1)\nprior score.sigma{prior}"))["score.sigma"]
    assert density.log(SD) == pytest.approx(stats.invgamma.logpdf(SD**2, 2, scale=3) + np.log(2 * SD))


@pytest.mark.parametrize("name", ["priors on scales", "several outcomes"])
def test_every_density_integrates_to_one(name):
    for density in densities(bound(SPECS[name])).values():
        along = np.sinh(np.linspace(*np.arcsinh(np.clip(density.support, -1e5, 1e5)), 200_001))[1:-1]
        assert integrate.trapezoid(np.exp(density.log(along)), along) == pytest.approx(1, abs=1e-3)


def test_the_log_prior_of_correlations_is_the_lkj_density():
    text = "yes, also, w1 ~ bernoulli(0 + (1 | child))\nprior cor(child) ~ lkj(3)\nprior *.sd = 1"
    a, b, c = np.random.default_rng(0).uniform(-0.4, 0.4, (3, 5))
    draws = {"cor(child)[yes,also]": a, "cor(child)[yes,w1]": b, "cor(child)[also,w1]": c}
    assert log_prior(bound(text), draws) == pytest.approx(2 * np.log(1 + 2 * a * b * c - a**2 - b**2 - c**2))


def test_a_slab_that_is_left_out_has_its_mean_log_density():
    model = bound("yes ~ bernoulli(0 + select(x))\nprior yes.selected ~ normal(0, 2)")
    found = log_prior(model, {"yes.x": np.array([0.0, 1.5]), "yes.included(x)": np.array([0.0, 1.0])})
    assert found == pytest.approx([-stats.norm(0, 2).entropy(), stats.norm.logpdf(1.5, 0, 2)], abs=1e-3)


@pytest.mark.parametrize(
    ("centre", "sd", "diagnosis"),
    [(0, 100, ""), (2, 0.3, "prior and data may conflict"), (0, 0.02, "strong prior, weak data")],
)
def test_the_diagnosis_of_a_conjugate_normal(centre, sd, diagnosis):
    precision = 20 + sd**-2  # of 20 values that average 0, with a sigma of 1
    draws = np.random.default_rng(0).normal(centre / sd**2 / precision, precision**-0.5, 200)
    text = f"y ~ normal(1)\nprior y.sigma = 1\nprior y.Intercept ~ normal({centre}, {sd})"
    fit = posed(text, pd.DataFrame({"y": [-1.0, 1.0] * 10}), {"y.Intercept": draws, "y.sigma": 1}, 200)
    assert fit.sensitivity().diagnosis.to_dict() == {"y.Intercept": diagnosis}


def test_level_priors_move_nothing_and_hierarchical_ones_are_named():
    text = "param s ~ uniform(0, 5)\nscore ~ normal(0 + x)\nprior score.x ~ normal(0, s)\nprior *.sigma ~ uniform(0, 9)"
    found = posed(text, count=100).sensitivity()
    assert (found.prior == 0).all() and found.likelihood["score.x"] > 0
    assert found.left_out[found.left_out != ""].to_dict() == {"score.x": "its prior, which depends on a param"}

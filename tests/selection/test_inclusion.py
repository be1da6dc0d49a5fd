"""Inclusion probabilities against enumeration and quadrature."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import dentspec

TERMS = ("a", "b", "f")
CONJUGATE = """
y ~ normal(select(a + b + f))
prior y.sigma = 1
prior y.Intercept ~ normal(0, 30)
prior y.selected ~ normal(0, 1)
prior y.selected(b) ~ normal(0.2, 0.5)
"""
# The lines of the spec, and the prior probability of a model.
INCLUSION = {
    "fixed": (
        "prior y.inclusion = 0.3\nprior y.inclusion(f) = 0.6",
        lambda model: stats.bernoulli([0.3, 0.3, 0.6]).pmf(model).prod(),
    ),
    "separate": ("prior y.inclusion ~ beta(1, 3)", lambda model: stats.bernoulli(0.25).pmf(model).prod()),
    "uniform": ("prior y.inclusion ~ uniform(0.4, 1)", lambda model: stats.bernoulli(0.7).pmf(model).prod()),
    "shared": (
        "param share ~ beta(1, 2)\nprior y.inclusion = share",
        lambda model: special.beta(1 + sum(model), 5 - sum(model)),
    ),
    "forced": (
        "prior y.inclusion(a) = 1\nprior y.inclusion(b) = 0",
        lambda model: float(model[0] == 1 and model[1] == 0),
    ),
}


def fit(text, frame, engine="jags", **settings):
    draws = {"jags": 8000, "nuts": 5000}[engine]
    return dentspec.parse(text).fit(frame, engine=engine, chains=1, draws=draws, random_seed=1, **settings)


def regression():
    """`a` is far from 0 and correlated with `b`, which is hard on a sampler."""
    rng = np.random.default_rng(3)
    a, f = rng.normal(20, 1, 40), np.resize(["p", "q", "r"], 40)
    b = 0.6 * (a - 20) + 0.8 * rng.normal(size=40)
    return pd.DataFrame({"a": a, "b": b, "f": f, "y": 0.4 * a + 0.8 * (f == "r") + rng.normal(size=40)})


def enumerated(frame, prior):
    """Every model, its posterior probability, and the posterior mean of the slopes in it."""
    columns = np.column_stack([np.ones(len(frame)), frame.a, frame.b, frame.f == "q", frame.f == "r"])
    mean, variance = np.array([0, 0, 0.2, 0, 0]), np.array([900, 1, 0.25, 1, 1])
    models, weights, slopes = np.array(list(product((0, 1), repeat=3))), [], []
    for model in models:
        present = np.array([1, *model, model[2]])
        x = columns * present
        covariance = x * variance @ x.T + np.eye(len(x))
        weights.append(prior(model) * stats.multivariate_normal(x @ mean, covariance).pdf(frame.y))
        slopes.append((present * mean + variance * (x.T @ np.linalg.solve(covariance, frame.y - x @ mean)))[1:])
    return models, np.array(weights) / sum(weights), np.array(slopes)


@pytest.mark.parametrize(("kind", "engine"), [*((kind, "jags") for kind in INCLUSION), ("shared", "nuts")])
def test_the_tables_equal_those_from_enumerating_the_models(kind, engine):
    lines, prior = INCLUSION[kind]
    models, weights, slopes = enumerated(frame := regression(), prior)
    result = fit(CONJUGATE + lines, frame, engine)
    tables, inclusion = result.tables, weights @ models
    assert result.converged
    assert list(tables["inclusion"].term) == list(TERMS)
    assert list(tables["inclusion"].probability) == pytest.approx(inclusion, abs=0.035)

    assert list(tables["effects_averaged"].parameter) == ["y.a", "y.b", "y.f[q]", "y.f[r]"]
    assert list(tables["effects_averaged"]["mean"]) == pytest.approx(weights @ slopes, abs=0.035)
    with np.errstate(invalid="ignore"):
        if_included = weights @ slopes / inclusion[[0, 1, 2, 2]]
    assert list(tables["effects_if_included"]["mean"]) == pytest.approx(if_included, abs=0.035, nan_ok=True)

    names = [" + ".join(np.array(TERMS)[model == 1]) or "(none)" for model in models]
    found = tables["top_models"].set_index("terms").probability
    assert found.is_monotonic_decreasing
    assert list(found.reindex(names, fill_value=0)) == pytest.approx(weights, abs=0.035)

    if kind == "separate":
        assert result.summary().loc["y.inclusion(f)", "mean"] == pytest.approx((1 + inclusion[2]) / 5, abs=0.015)
    if kind == "shared":
        assert result.summary().loc["share", "mean"] == pytest.approx((1 + inclusion.sum()) / 6, abs=0.015)


SLOPES = np.linspace(-8, 8, 1601)[:, None]
STANDARD = stats.norm.pdf(SLOPES)


def assert_matches_quadrature(result, likelihood, slab=STANDARD):
    """`likelihood` is at each of SLOPES, for a term `x` whose prior probability is a half."""
    weights = likelihood * slab.ravel() / slab.sum()
    evidence = weights.sum() + likelihood[len(SLOPES) // 2]
    assert 0.15 < weights.sum() / evidence < 0.85, "these data would not tell a wrong answer from a right one"
    assert result.summary().loc["y.included(x)", "mean"] == pytest.approx(weights.sum() / evidence, abs=0.035)
    assert result.summary().loc["y.x", "mean"] == pytest.approx(weights @ SLOPES.ravel() / evidence, abs=0.05)


def line(slope, size=30):
    rng = np.random.default_rng(5)
    x = rng.normal(size=size)
    return x, slope * x + rng.normal(size=size)


SCALES = np.linspace(0.5, 2, 100)
SLABS = {
    "prior y.selected ~ student_t(3, 0.5, 2)": stats.t(3, 0.5, 2).pdf(SLOPES),
    "prior y.x ~ logistic(0, 0.3)": stats.logistic(0, 0.3).pdf(SLOPES),
    "prior y.selected ~ half_normal(1)": stats.halfnorm.pdf(SLOPES),
    "param s ~ uniform(0.5, 2)\nprior y.selected ~ normal(0, s)": stats.norm(0, SCALES).pdf(SLOPES).mean(axis=1),
}


@pytest.mark.parametrize("prior", SLABS)
def test_a_slab_may_have_any_prior(prior):
    x, y = line(0.4)
    result = fit(f"y ~ normal(0 + select(x))\nprior y.sigma = 1\n{prior}", pd.DataFrame({"x": x, "y": y}))
    assert_matches_quadrature(result, stats.norm.pdf(y - SLOPES * x).prod(axis=1), SLABS[prior])


@pytest.mark.parametrize("plain", [False, True])
def test_an_imputed_covariate_can_be_selected(plain):
    x, y = line(0.4)
    blank = np.arange(len(x)) % 3 == 0
    text = """
        y ~ normal(0 + select(x))
        x ~ normal(0)
        prior *.sigma = 1
        prior y.selected ~ normal(0, 1)
    """
    result = fit(text, pd.DataFrame({"x": np.where(blank, np.nan, x), "y": y}), plain=plain)
    likelihood = stats.norm(SLOPES * x * ~blank, np.sqrt(1 + SLOPES**2 * blank)).pdf(y).prod(axis=1)
    assert_matches_quadrature(result, likelihood)


@pytest.mark.parametrize("engine", ["jags", "nuts"])
def test_a_latent_covariate_can_be_selected(engine):
    rng = np.random.default_rng(2)
    x = rng.integers(2, size=40)
    w, y = np.where(rng.random(40) < 0.8, x, 1 - x), 0.5 * x + rng.normal(size=40)
    text = """
        y ~ normal(0 + select(x))
        latent x ~ bernoulli(0)
        w ~ misclassified(x)
        prior w.sensitivity = 0.8
        prior w.specificity = 0.8
        prior y.sigma = 1
        prior y.selected ~ normal(0, 1)
    """
    chance = np.where(w == 1, 0.8, 0.2)
    likelihood = (chance * stats.norm.pdf(y - SLOPES) + (1 - chance) * stats.norm.pdf(y)).prod(axis=1)
    assert_matches_quadrature(fit(text, pd.DataFrame({"w": w, "y": y}), engine), likelihood)


def test_dividing_out_the_stretch_of_a_group_effect_changes_nothing():
    x, score = line(0.4)
    frame = pd.DataFrame({"x": x, "y": (score > 0) * 1, "child": np.arange(len(x))})
    text = "y ~ bernoulli(0 + select(x) + (1 | child))\nprior y.sd ~ uniform(0, 6)\nprior y.selected ~ normal(0, 1)"
    result = fit(text, frame)
    assert "y.stretch" in result.code
    nodes, weights = special.roots_hermitenorm(40)
    signed = (SLOPES * x * (2 * frame.y.to_numpy() - 1))[..., None]
    each = [special.expit(signed + sd * nodes) @ weights / weights.sum() for sd in np.arange(0.25, 6, 0.5)]
    assert_matches_quadrature(result, np.prod(each, axis=2).mean(axis=0))

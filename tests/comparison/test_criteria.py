"""LOO, DIC and DIC3 against closed forms and real refits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.given_draws import fit_with

import dentspec

SPEC = "y ~ normal(1 + (1 | child))\nprior y.Intercept ~ normal(0, 10)\nprior y.sigma = 1\nprior y.sd(child) = 0.8"
SIZE, VARIANCE = 5, 0.64 + 1 / 5  # rows of a child, and the variance of their mean


def children(count, outlier=0.0):
    rng, child = np.random.default_rng(3), np.repeat(np.arange(count), SIZE)
    y = 1 + rng.normal(0, 0.8, count)[child] + rng.normal(0, 1, len(child)) + outlier * (child == 0)
    return pd.DataFrame({"child": child, "y": y})


def posterior(means):
    """The mean and variance of the intercept."""
    variance = 1 / (1 / 100 + len(means) / VARIANCE)
    return variance * means.sum() / VARIANCE, variance


def log_density(frame, mean, variance=0.0):
    """Of each child's rows, with an intercept that has this mean and variance."""
    rows = frame.y.to_numpy().reshape(-1, SIZE)
    return stats.multivariate_normal(np.full(SIZE, mean), np.eye(SIZE) + 0.64 + variance).logpdf(rows)


def exact_loo(frame):
    means = frame.groupby("child").y.mean()
    return np.array([log_density(frame, *posterior(means.drop(k)))[k] for k in means.index])


def exact_fit(frame):
    mean, variance = posterior(frame.groupby("child").y.mean())
    draws = stats.norm.ppf((np.random.default_rng(0).permutation(1000) + 0.5) / 1000, mean, variance**0.5)
    return fit_with(SPEC, frame, {"y.Intercept": draws})


def test_loo_is_that_of_a_new_child_in_the_normal_multilevel_model():
    frame = children(30)
    found, expected = exact_fit(frame).loo(), exact_loo(frame)
    np.testing.assert_allclose(found.pointwise.elpd, expected, atol=0.01)
    assert (found.unit, found.method, found.bad_k) == ("child", "psis", 0)
    assert found.se == pytest.approx(expected.std() * 30**0.5, rel=0.01)


def test_dic_and_dic3_are_their_closed_forms():
    frame = children(30)
    mean, variance = posterior(frame.groupby("child").y.mean())
    at_mean, p = -2 * log_density(frame, mean).sum(), 30 * variance / VARIANCE
    found = exact_fit(frame).dic()
    assert (found.dic, found.p_dic) == pytest.approx((at_mean + 2 * p, p), abs=0.01)
    assert found.dic3 == pytest.approx(2 * (at_mean + p) + 2 * log_density(frame, mean, variance).sum(), abs=0.02)


def test_a_fit_without_the_level_shares_its_unit_whatever_the_order_of_its_rows():
    frame = children(30)
    draws = np.random.default_rng(0).normal(frame.y.mean(), 150**-0.5, 1000)
    flat = fit_with("y ~ normal(1)\nprior y.sigma = 1", frame.sample(frac=1, random_state=1), {"y.Intercept": draws})
    result = dentspec.compare({"flat": flat, "multilevel": exact_fit(frame)}, refit=False, warn=lambda _: None)
    left_out = [(frame.y[frame.child == k], frame.y[frame.child != k].mean()) for k in range(30)]
    expected = [stats.multivariate_normal(np.full(SIZE, m), np.eye(SIZE) + 1 / 145).logpdf(y) for y, m in left_out]
    np.testing.assert_allclose(result.elpd["flat"].pointwise.elpd, expected, atol=0.15)
    gaps = expected - exact_loo(frame)
    assert (result.unit, list(result.table.index)) == ("child", ["multilevel", "flat"])
    assert result.table.elpd_diff["flat"] == pytest.approx(gaps.sum(), abs=0.4)
    assert result.table.dse["flat"] == pytest.approx(gaps.std() * 30**0.5, rel=0.03)


@pytest.mark.slow
def test_a_unit_with_a_bad_pareto_k_is_really_left_out():
    frame = children(6, outlier=7)
    fit = exact_fit(frame)
    with pytest.warns(dentspec.DentspecWarning, match="Fitting it again"):
        found = fit.loo()
    assert found.pointwise.fold.notna().iloc[0] and found.bad_k == 0
    assert found.elpd == pytest.approx(exact_loo(frame).sum(), abs=3 * found.error + 0.3)


@pytest.mark.slow
def test_loo_agrees_with_real_refits_of_a_clustered_binary_outcome():
    rng, child = np.random.default_rng(5), np.repeat(np.arange(10), 8)
    x = rng.normal(size=80).round(2)
    frame = pd.DataFrame({"child": child, "x": x, "y": (rng.logistic(size=80) < x + rng.normal(0, 1, 10)[child]) * 1})
    fit = dentspec.parse("y ~ bernoulli(x + (1 | child))").fit(frame, random_seed=1, chains=2, ess=800)
    smoothed, refitted = fit.loo(refit=False), fit.kfold(10)
    assert refitted.method == "kfold" and refitted.pointwise.fold.nunique() == 10
    np.testing.assert_allclose(smoothed.pointwise.elpd, refitted.pointwise.elpd, atol=0.25)
    assert smoothed.elpd == pytest.approx(refitted.elpd, abs=0.4) and refitted.p > 1.5

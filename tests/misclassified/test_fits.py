"""Fits against closed forms, quadrature and simulated truths."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import dentspec
from dentspec.lower import cut

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.errors.DentspecWarning")


def reading(rng, truth, sensitivity, specificity):
    return (rng.random(len(truth)) < np.where(truth, sensitivity, 1 - specificity)).astype(int)


@pytest.fixture
def conflicting(tmp_path, monkeypatch):
    """The main data are 20% positive, which at a prevalence of 0.5 needs a sensitivity far below the validated one."""
    monkeypatch.chdir(tmp_path)
    rows = [(1, 1)] * 32 + [(1, 0)] * 8 + [(0, 0)] * 45 + [(0, 1)] * 5
    pd.DataFrame(rows, columns=["x", "w"]).to_csv("checked.csv", index=False)
    return pd.DataFrame({"w": [1] * 100 + [0] * 400})


SPEC = """latent x ~ bernoulli(1)
w ~ misclassified(x, validation = "checked.csv", cut = {})
prior x.Intercept ~ normal(0, 0.1)"""


def on_a_grid():
    """The validation-only density of the rates, and the main data's density with the intercept, on a grid."""
    rate, intercept = np.linspace(0.0025, 0.9975, 200), np.linspace(-1.2, 0.6, 120)
    se, sp, b = np.ix_(rate, rate, intercept)
    main = stats.norm.pdf(b, 0, 0.1) * stats.binom.pmf(100, 500, expit(b) * se + expit(-b) * (1 - sp))
    return se, b, stats.beta.pdf(se, 33, 9) * stats.beta.pdf(sp, 46, 6), main + 1e-300


@pytest.mark.parametrize("engine", ["jags", "nuts"])
def test_a_cut_keeps_the_validation_only_posterior(conflicting, engine, monkeypatch):
    monkeypatch.setattr(cut, "FITS", 12)
    fit = dentspec.parse(SPEC.format("true")).fit(
        conflicting, engine=engine, random_seed=1, chains=1, warmup=150, draws=100
    )
    summary = fit.summary()
    for name, law in (("w.sensitivity", stats.beta(33, 9)), ("w.specificity", stats.beta(46, 6))):
        assert summary.loc[name, "mean"] == pytest.approx(law.mean(), abs=0.25 * law.std())
        assert summary.loc[name, "sd"] == pytest.approx(law.std(), rel=0.2)
    _, intercept, validation, main = on_a_grid()
    weights = validation * main / main.sum(axis=2, keepdims=True)
    assert summary.loc["x.Intercept", "mean"] == pytest.approx((weights * intercept).sum() / weights.sum(), abs=0.05)


def test_a_joint_fit_is_pulled_and_says_so(conflicting):
    fit = dentspec.parse(SPEC.format("false")).fit(conflicting, engine="jags", random_seed=1, chains=1, draws=2000)
    sensitivity, _, validation, main = on_a_grid()
    expected = (validation * main * sensitivity).sum() / (validation * main).sum()
    assert fit.summary().loc["w.sensitivity", "mean"] == pytest.approx(expected, abs=0.01)
    assert fit.tables["validation"].validation_only.tolist() == pytest.approx([33 / 42, 46 / 52])
    assert any("pull the error rates" in caution and "cut = true" in caution for caution in fit.cautions)


@pytest.mark.parametrize("plain", [False, True])
def test_perfect_readings_are_the_truth(plain):
    table = pd.DataFrame({"w": [1] * 12 + [0] * 28 + [None] * 5})
    text = "latent x ~ bernoulli(1)\nw ~ misclassified(x)\nprior w.sensitivity = 1\nprior w.specificity = 1"
    fit = dentspec.parse(text + "\nprior x.Intercept ~ logistic(0, 1)\nreport p = inv_logit(x.Intercept)").fit(
        table, engine="jags", plain=plain, random_seed=1, chains=1, draws=2000
    )
    assert fit.summary().loc["p", "mean"] == pytest.approx(13 / 42, abs=0.01)
    chances = fit.units["row"]["x.probability"]
    np.testing.assert_allclose(chances[:40], table.w[:40], atol=1e-6)
    np.testing.assert_allclose(chances[40:], 13 / 42, atol=0.05)


def test_an_imputed_value_follows_bayes_rule():
    """With the parameters fixed, a normal gap under a normal outcome has a normal posterior."""
    table = pd.DataFrame({"child": [1, 1, 1, 2, 2, 3, 3], "y": [2.0, 3, 4, 0, 1, -1, -2]})
    table["bmi"] = [None, None, None, 0.5, None, -1, -1]
    fixed = {"y.Intercept": 0, "y.bmi": 2, "y.sigma": 1, "bmi.Intercept": 0, "bmi.sigma": 1}
    text = "levels child\ny ~ normal(bmi)\nimpute bmi\n" + "".join(f"prior {n} = {v}\n" for n, v in fixed.items())
    units = dentspec.parse(text).fit(table, engine="jags", random_seed=1, chains=1, draws=2000).units["child"]
    assert units["bmi.mean"].tolist() == pytest.approx([2 * 9 / 13, 0.5, -1], abs=0.03)
    assert units["bmi.sd"].tolist() == pytest.approx([13**-0.5, 0, 0], abs=0.03)


def assert_recovers(text, table, truth, widest):
    fit = dentspec.parse(text).fit(table, engine="nuts", random_seed=1, chains=1, warmup=200, draws=300)
    found = fit.summary().loc[list(truth), ["mean", "sd"]].assign(truth=truth)
    assert ((found["mean"] - found.truth).abs() < 3 * found.sd).all(), found
    assert (found.sd < widest).all(), found


def test_a_misclassified_covariate_of_an_interval_censored_time():
    rng, size = np.random.default_rng(1), 1200
    age = rng.normal(size=size)
    x = rng.random(size) < expit(-0.5 + age)
    time = (rng.exponential(size=size) / np.exp(-2 + x + 0.3 * age)) ** (1 / 1.5)
    left = np.floor(time).clip(max=5)
    table = pd.DataFrame({"age": age, "left": left, "right": np.where(left == 5, np.nan, left + 1)})
    table = table.assign(w=reading(rng, x, 0.7, 0.9), v=reading(rng, x, 0.8, 0.8))
    text = """time ~ weibull(x + age, between = (left, right))
        latent x ~ bernoulli(age)
        w ~ misclassified(x)
        v ~ misclassified(x)"""
    truth = {"time.x": 1, "time.age": 0.3, "time.shape": 1.5, "x.age": 1, "w.sensitivity": 0.7, "v.specificity": 0.8}
    assert_recovers(text, table, truth, widest=0.16)


def test_a_misclassified_outcome_with_an_imputed_child_level_covariate():
    rng, children, teeth = np.random.default_rng(1), 200, 8
    age, child = rng.normal(size=children), np.arange(children * teeth) // teeth
    sugar = 0.5 * age + rng.normal(size=children)
    caries = rng.random(len(child)) < expit(-0.5 + sugar - 0.4 * age + rng.normal(0, 0.5, children))[child]
    # Older children's diaries are the ones that go missing.
    recorded = np.where(rng.random(children) < expit(age - 1), np.nan, sugar)
    table = pd.DataFrame({"child": child, "age": age[child], "sugar": recorded[child]})
    table["scored"] = reading(rng, caries, 0.75, 0.92)
    table["caries"] = np.where(rng.random(len(child)) < 0.15, caries, np.nan)
    text = """caries ~ bernoulli(sugar + age + (1 | child), per = row)
        scored ~ misclassified(caries)
        impute sugar"""
    truth = {"caries.sugar": 1, "caries.age": -0.4, "caries.sd(child)": 0.5, "sugar.age": 0.5, "sugar.sigma": 1}
    assert_recovers(text, table, truth | {"scored.sensitivity": 0.75, "scored.specificity": 0.92}, widest=0.25)

"""The check that a latent exposure is not standing in for overdispersion."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit
from support.supposed import supposed

from dentspec.analysis.dispersion import analyse, foresee

MODEL = "y ~ poisson(x + age)\nlatent x ~ bernoulli(age)\nw ~ misclassified(x)\n"
ONE = MODEL + "prior w.sensitivity ~ beta(10, 8)\nprior w.specificity ~ beta(165.7, 9.7)\n"
TWO = MODEL + "v ~ misclassified(x)\n"


def study(effect, shape=None, size=2000, repeats=1):
    rng = np.random.default_rng(1)
    t = pd.DataFrame({"child": np.arange(size), "age": rng.normal(size=size)})
    x = rng.random(size) < expit(-1.2 - 0.4 * t.age)
    for name, sensitivity, specificity in (("w", 0.55, 0.95), ("v", 0.7, 0.85)):
        t[name] = 1 * (rng.random(size) < np.where(x, sensitivity, 1 - specificity))
    mean = np.exp(0.9 + 0.25 * t.age + effect * x) * (rng.gamma(shape, 1 / shape, size) if shape else 1)
    t = t.assign(true=1 * x, mean=mean).loc[t.index.repeat(repeats)].reset_index(drop=True)
    return t.assign(y=rng.poisson(t["mean"]))


def check(text, table):
    return analyse(supposed(text, table, {"y.Intercept": 0.5, "y.x": 0.5, "x.Intercept": -1}))


@pytest.mark.parametrize("text", [ONE, TWO], ids=["one reading", "two readings"])
@pytest.mark.parametrize("shape", [1, 3, 8])
def test_overdispersion_without_an_effect_is_flagged(text, shape):
    findings = check(text, study(0, shape))
    (caution,) = findings.cautions
    assert "DO NOT TRUST the effect of `x`" in caution.message and "negative_binomial" in caution.hint
    refits = findings.tables["dispersion_refits"].set_index("quantity").negative_binomial
    assert refits["y.x"] == pytest.approx(0, abs=0.2) and refits["y.shape"] == pytest.approx(shape, rel=0.3)
    assert findings.tables["dispersion"].observed.tolist() == pytest.approx([1 + 2.55 / shape] * 2, rel=0.1)


@pytest.mark.parametrize("text", [ONE, TWO], ids=["one reading", "two readings"])
@pytest.mark.parametrize("effect", [0, 0.4, 1.5, -1.5])
def test_poisson_counts_pass_however_large_the_effect(text, effect):
    findings = check(text, study(effect))
    assert not findings.cautions
    table = findings.tables["dispersion"]
    np.testing.assert_allclose(table.observed, table.expected, rtol=0.1)
    assert (table.observed > 2).all() == (effect == 1.5)


def test_the_refits_are_the_modes_that_scipy_finds():
    t = study(0.6, 5, size=500)
    text = "y ~ poisson(x)\nlatent x ~ bernoulli(1)\nw ~ misclassified(x)\nprior *.coefficients ~ normal(0, 10)\n"
    states = np.array([[0], [1]])
    read = stats.bernoulli.pmf(t.w, np.array([[0.05], [0.55]]))

    def loss(point, counts):
        weights = stats.bernoulli.pmf(states, expit(point[2])) * read
        likelihood = (weights * counts(np.exp(point[0] + point[1] * states), np.exp(point[3]))).sum(axis=0)
        return -np.log(likelihood).sum() + (point[:3] ** 2).sum() / 200

    laws = lambda m, _: stats.poisson.pmf(t.y, m), lambda m, k: stats.nbinom.pmf(t.y, k, k / (k + m))
    narrow, wide = (optimize.minimize(loss, [1, 0.5, -1, 1], (law,)) for law in laws)
    text += "prior w.sensitivity = 0.55\nprior w.specificity = 0.95"
    rates = {"w.sensitivity": 0.55, "w.specificity": 0.95, "y.x": 0.5}
    refits = analyse(supposed(text, t, rates)).tables["dispersion_refits"]
    assert refits.poisson[0] == pytest.approx(narrow.x[1], abs=0.01)
    expected = [wide.x[1], np.exp(wide.x[3]), 2 * (narrow.fun - wide.fun)]
    assert refits.negative_binomial.tolist() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("shape", [None, 2])
@pytest.mark.parametrize(
    "text",
    [
        TWO.replace("x + age", "x*half + offset(0.25 * age)").replace("(x)\nv", "(x, by = half)\nv"),
        TWO.replace("w ~ misclassified(x", "w ~ misclassified(x, sensitivity = age"),
        TWO.replace("x + age", "x + age + gap") + "impute gap",
        TWO.replace("x + age", "x + age + other") + "latent other ~ bernoulli(1)\nu ~ misclassified(other)\n"
        "prior u.sensitivity ~ beta(80, 20)\nprior u.specificity ~ beta(80, 20)",
        MODEL.replace("latent ", ""),
        MODEL.replace("misclassified(x", 'misclassified(x, validation = "checked.csv", truth = true'),
    ],
    ids=["by and interaction", "formula", "imputed", "two exposures", "internal", "external"],
)
def test_other_options(text, shape, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    t = study(1, shape)
    t = t.assign(
        half=np.resize(["a", "b"], len(t)), u=np.resize([0, 0, 1], len(t)), gap=np.resize([1, 2, np.nan], len(t))
    )
    t.tail(300).to_csv("checked.csv")
    if "latent x" not in text:
        t["x"] = t.true.head(200)
    findings = check(text, t)
    assert "dispersion" in findings.tables and bool(findings.cautions) == bool(shape)


def test_variance_between_the_units_of_an_exposure_asks_for_a_group_effect():
    text = TWO.replace("(x)", "(x, per = child)").replace("(age)", "(age, per = child)")
    assert not check(text, study(1, size=300, repeats=6)).cautions
    assert "`(1 | child)`" in check(text, study(0, 4, size=300, repeats=6)).cautions[0].hint


@pytest.mark.parametrize(("effect", "shape"), [(0, 4), (1.5, None)])
def test_the_check_can_be_made_before_sampling(effect, shape):
    t = study(effect, shape).assign(school=lambda t: t.child % 20, age=lambda t: t.age + 2000)
    t["y"] = np.random.default_rng(0).poisson(t["mean"] * np.exp(t.school / 10))
    cautions = foresee(supposed(ONE.replace("x + age", "x + age + (1 | school)"), t).model)
    assert ["negative_binomial" in caution.hint for caution in cautions] == [True] * bool(shape)


def test_what_cannot_be_checked_is_said():
    text = "y ~ poisson(frailty)\nlatent frailty ~ normal(1)\nage ~ normal(frailty)\nprior age.sigma = 0.5"
    for findings in (check(text, study(0, size=100)), check(TWO, study(0, size=12))):
        assert "cannot check" in findings.cautions[0].message and "negative_binomial" in findings.cautions[0].hint


@pytest.mark.parametrize("text", [TWO.replace("poisson", "negative_binomial"), "y ~ poisson(w + age)"])
def test_other_models_are_left_alone(text):
    findings = check(text, study(0, 1, size=100))
    assert not findings.cautions and not findings.tables

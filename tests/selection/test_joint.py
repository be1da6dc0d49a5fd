"""Several outcomes on one line, and the priors that go with selection."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dentspec
from dentspec.errors import DentspecError

NAMES = list("abcdef")


def outcomes(size=12):
    rng = np.random.default_rng(0)
    columns = {name: rng.permutation(np.arange(size) % 2) for name in NAMES}
    return pd.DataFrame(columns | {"child": np.arange(size), "x": rng.normal(size=size), "z": rng.normal(size=size)})


def prior_draws(text, engine, draws):
    settings = {"engine": engine, "prior_only": True, "chains": 1, "draws": draws, "random_seed": 1}
    posterior = dentspec.parse(text).fit(outcomes(), **settings).idata["posterior"]
    return {name: values.to_numpy()[0] for name, values in posterior.data_vars.items()}


def assert_lkj(correlations, size, eta):
    shape = eta - 1 + size / 2
    assert correlations.shape[1] == size * (size - 1) / 2
    for pair in correlations.T:
        assert stats.kstest(pair, stats.beta(shape, shape, -1, 2).cdf).statistic < 0.04


@pytest.mark.parametrize(("size", "eta"), [(2, 1), (3, 0.6), (4, 1), (5, 3), (6, 1)])
def test_lkj_draws_have_the_known_marginals(size, eta):
    text = f"{', '.join(NAMES[:size])} ~ bernoulli((1 | child))\nprior cor(child) ~ lkj({eta})"
    assert_lkj(prior_draws(text, "jags", 4000)["cor(child)"], size, eta)


def test_nuts_draws_from_the_priors_of_a_model_with_selection():
    text = "a, b, c, d ~ bernoulli(select(x) + (1 | child))\nprior cor(child) ~ lkj(1)\nprior a.inclusion = 0.2"
    draws = prior_draws(text, "nuts", 4000)
    assert_lkj(draws["cor(child)"], 4, 1)
    assert draws["a.included(x)"].mean() == pytest.approx(0.2, abs=0.03)
    assert ((draws["a.x"] == 0) == (draws["a.included(x)"] == 0)).all()
    for one, other in combinations("bcd", 2):
        assert (draws[f"{one}.included(x)"] * draws[f"{other}.included(x)"]).mean() == pytest.approx(0.25, abs=0.03)


FAMILIES = {
    "normal({})": lambda rng, eta: rng.normal(eta, 0.5),
    "lognormal({})": lambda rng, eta: rng.lognormal(eta, 0.5),
    "poisson({})": lambda rng, eta: rng.poisson(np.exp(eta + 2)),
    "binomial({}, trials = 20)": lambda rng, eta: rng.binomial(20, 1 / (1 + np.exp(-eta))),
    "weibull({})": lambda rng, eta: (rng.exponential(size=eta.shape) / np.exp(eta)) ** 0.5,
}


@pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")
@pytest.mark.parametrize("family", FAMILIES)
def test_a_joint_line_takes_any_family_and_blanks(family):
    rng = np.random.default_rng(1)
    child, x = np.arange(120) // 4, rng.normal(size=120)
    effect = rng.normal(size=30)[child]
    values = FAMILIES[family](rng, np.column_stack([effect + x, -effect]))
    frame = pd.DataFrame(values, columns=["a", "b"]).mask(rng.random((120, 2)) < 0.15).assign(child=child, x=x)
    model = dentspec.parse("a, b ~ " + family.format("select(x) + (1 | child)"))
    means = model.fit(frame, chains=1, draws=400, random_seed=1).summary()["mean"]
    assert means["a.x"] == pytest.approx(1, abs=0.35)
    assert means["b.included(x)"] < 0.5
    assert means["cor(child)[a,b]"] < -0.5


@pytest.mark.parametrize(
    "prior", ["~ normal(0, 100)", "~ flat", "~ uniform(-100, 100)", "~ normal(0, s)\nparam s ~ half_normal(1000)"]
)
def test_a_vague_slab_is_flagged(prior):
    with pytest.warns(dentspec.DentspecWarning, match=r"(?s):2:.*slab of `a.selected\(z\)` is so wide"):
        dentspec.parse(f"a ~ bernoulli(select(x + z))\nprior a.selected(z) {prior}").check(outcomes())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("prior", ["~ normal(0, 2)", "~ half_normal(1)", "~ cauchy(0, 1)", "= 40"])
def test_a_slab_on_the_scale_of_the_data_is_not(prior):
    dentspec.parse(f"a ~ bernoulli(select(x + z))\nprior a.selected {prior}").check(outcomes())


def default_sd(text, frame, name):
    (parameter,) = (p for p in dentspec.parse(text).bind(frame).parameters if p.name == name)
    return parameter.priors[0].constants[1]


def test_the_default_slab_follows_the_units_of_the_covariate():
    frame, text = outcomes(), "a ~ bernoulli(select(x))"
    in_grams = default_sd(text, frame.assign(x=1000 * frame.x), "a.selected(x)")
    assert 1000 * in_grams == pytest.approx(default_sd(text, frame, "a.selected(x)"))


def test_the_default_intercept_allows_for_selected_slopes_as_for_others():
    frame = outcomes().assign(x=lambda table: table.x + 40)
    selected = default_sd("a ~ bernoulli(z + select(x))", frame, "a.Intercept")
    assert selected == pytest.approx(default_sd("a ~ bernoulli(z + x)", frame, "a.Intercept"), rel=0.01)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + select(x + z)", "both inside and outside"),
        ("select(x) + select(x + z)", "two parameters would both be called"),
        ("select(x + (1 | child))", "only covariates can be selected"),
        ("select(1 + x)", "only covariates can be selected"),
        ("select(0)", "no term to select"),
        ("select(x) as s", "put it inside"),
        ("select(x):z", "cannot be part of an interaction"),
    ],
)
def test_a_misused_select_is_refused(formula, message):
    with pytest.raises(DentspecError, match=message):
        dentspec.parse(f"a ~ bernoulli({formula})").check(outcomes())

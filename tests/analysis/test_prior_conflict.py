import numpy as np
import pandas as pd
import pytest
from support.supposed import supposed

from dentspec.analysis.prior_conflict import analyse

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"y": RNG.integers(0, 2, 100), "age": RNG.normal(8, 1, 100), "g": np.arange(100) % 10})
TABLE["height"] = (80 + 6 * TABLE.age + RNG.normal(0, 5, 100)).mask(TABLE.index < 10)
NORMAL = RNG.normal(size=400)


def test_a_wildcard_that_reaches_an_imputation_is_flagged_even_where_the_prior_wins():
    text = "y ~ bernoulli(height + age)\nimpute height\nprior *.Intercept ~ normal(0, {})"
    (caution,) = analyse(supposed(text.format(2), TABLE, {"height.Intercept": 0.5})).cautions
    intercept = np.polyfit(TABLE.age[10:], TABLE.height[10:], 1)[1]
    assert f"`height.Intercept` near {intercept:.3g}" in caution.message and caution.span.line == 3
    assert "y.Intercept" not in caution.message
    assert not analyse(supposed(text.format(100), TABLE, {"height.Intercept": 80})).cautions


@pytest.mark.parametrize(
    ("name", "prior", "draws", "flagged"),
    [
        ("y.age", " ~ normal(0, 1)", 4 + 0.3 * NORMAL, True),
        ("y.age", " ~ normal(0, 1)", 2 + 0.3 * NORMAL, False),
        ("y.age", " ~ normal(0, 0.1)", 0.25 + 0.095 * NORMAL, True),
        ("y.age", " ~ normal(0, 0.1)", 0.02 + 0.1 * NORMAL, False),
        ("y.age", " ~ flat", 1e4 + NORMAL, False),
        ("y.age", " ~ student_t(3, 0, 1)", 5 + NORMAL, False),
        ("y.sd(g)", " ~ half_normal(0.2)", 1 + 0.1 * NORMAL, True),
        ("y.sd(g)", " ~ half_normal(100)", 0.01 + 0.001 * NORMAL, False),
        ("y.sd(g)", " ~ uniform(0, 1)", 1 - RNG.exponential(0.03, 400), True),
        ("y.sd(g)", " ~ uniform(0, 1)", RNG.exponential(0.03, 400), False),
        ("y.sd(g)", " ~ uniform(0, 1)", RNG.random(400), False),
        ("y.sd(g)", "^-2 ~ gamma(0.001, 0.001)", 0.02 + 0.001 * NORMAL, False),
        ("y.sd(g)", "^-2 ~ gamma(100, 1)", 0.1 + 0.001 * NORMAL, False),
        ("y.sd(g)", "^-2 ~ gamma(100, 1)", 0.2 + 0.001 * NORMAL, True),
        ("w.sensitivity", " ~ beta(1, 1)", 0.9999 + 0 * NORMAL, False),
        ("w.sensitivity", " ~ beta(90, 10)", 0.7 + 0.01 * NORMAL, True),
    ],
)
def test_a_posterior_far_out_in_its_prior(name, prior, draws, flagged):
    text = f"y ~ bernoulli(age + (1 | g))\nw ~ misclassified(y)\nprior {name}{prior}"
    findings = analyse(supposed(text, TABLE.assign(w=np.resize([0, 1, 1], 100)), {name: draws}, len(draws)))
    assert [name in caution.message for caution in findings.cautions] == [True] * flagged


def test_default_priors_are_not_judged():
    assert not analyse(supposed("y ~ bernoulli(age)", TABLE, {"y.age": 1e3})).cautions

"""Latent continuous variables, and readings of them in steps."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from support.models import bound
from support.oracles import require

import dentspec
from dentspec.errors import DentspecError

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")

CLASSICAL = """
latent x ~ normal(1, per = child)
w ~ normal(0 + offset(x), per = row)
y ~ normal(x, per = child)
"""


def replicates(count, children=300):
    rng = np.random.default_rng(0)
    x, child = rng.normal(5, 1, children), np.repeat(np.arange(children), count)
    y, z = rng.normal(1 + 2 * x, 1), rng.normal(x, 1)
    return pd.DataFrame({"child": child, "w": rng.normal(x[child], 1), "y": y[child], "z": z[child]})


def test_replicates_undo_the_attenuation_of_a_slope():
    require("pyjags")
    frame = replicates(2)
    summary = dentspec.parse(CLASSICAL).fit(frame, random_seed=1, chains=1, draws=1500).summary()
    assert stats.linregress(frame.w, frame.y).slope < 1.2
    for name, truth in {"y.x": 2, "x.Intercept": 5, "x.sigma": 1, "w.sigma": 1, "y.sigma": 1}.items():
        assert abs(summary.loc[name, "mean"] - truth) < 3 * summary.loc[name, "sd"] < 0.9, name


@pytest.mark.parametrize("text", [CLASSICAL, "latent x ~ normal(z)\nw ~ normal(0 + offset(x))"])
def test_one_reading_of_each_unit_is_refused(text):
    with pytest.raises(DentspecError, match=r"(?s)cannot tell `x.sigma` from `w.sigma`.*twice.*prior w.sigma"):
        bound(text, replicates(1))


@pytest.mark.parametrize(
    "text",
    [
        f"{CLASSICAL}prior w.sigma = 1",
        f"{CLASSICAL}prior x.sigma ~ lognormal(0, 0.1)",
        f"{CLASSICAL}z ~ normal(0 + offset(x))",
        CLASSICAL.replace("normal(1,", "normal(z,"),
    ],
)
def test_a_prior_a_second_reading_or_an_instrument_mends_it(text):
    assert bound(text, replicates(1)).cautions == []


def test_a_latent_variable_with_no_scale_is_pointed_out():
    (caution,) = bound(CLASSICAL.replace("0 + offset(x)", "x"), replicates(2)).cautions
    assert "set the scale of `x`" in str(caution)


def test_an_offset_does_not_leave_the_intercept_outside_its_default_prior():
    frame = replicates(2).assign(w=lambda d: d.w + 1000)
    model = bound("latent x ~ normal(1, per = child)\nw ~ normal(offset(x))", frame)
    mean, sd = next(p for p in model.parameters if p.name == "w.Intercept").priors[0].constants
    assert abs(mean) < sd


def test_top_must_be_a_step():
    with pytest.raises(DentspecError, match="multiple of 2"):
        bound("mm ~ normal(1, round = 2, top = 7)", pd.DataFrame({"mm": [2, 4, 6]}))


@pytest.mark.parametrize("engine", ["jags", "nuts"])
def test_a_reading_far_beyond_the_underflow_of_the_tail_still_counts(engine):
    require("pyjags")
    values, copies = np.array([-1, 0, 1, 400]), np.array([500, 2000, 500, 1])
    frame = pd.DataFrame({"mm": np.repeat(values, copies)})
    text = "mm ~ normal(1, round = 1, top = 400)\nprior mm.Intercept = 0"
    fit = dentspec.parse(text).fit(frame, engine=engine, random_seed=1, chains=1, draws=300)

    def misfit(sigma):
        inside = np.log(stats.norm.cdf(values[:3] + 0.5, 0, sigma) - stats.norm.cdf(values[:3] - 0.5, 0, sigma))
        return -(copies[:3] @ inside + stats.norm.logsf(399.5, 0, sigma))

    best = optimize.minimize_scalar(misfit, bounds=(1, 20)).x
    assert 399.5 / best > 50
    assert fit.summary().loc["mm.sigma", "mean"] == pytest.approx(best, rel=0.01)

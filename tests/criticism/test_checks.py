"""The checks, with the parameters held at known values."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import mouths
from support.models import SPECS, table
from support.posed import posed

import dentspec
from dentspec.criticism.checks import checks, p_value
from dentspec.criticism.tallies import tallies

SIZE = 600


def rows(fit):
    return fit.checks().set_index("check")


@pytest.mark.parametrize("name", SPECS)
def test_every_feature_is_checked(name):
    fit = posed(SPECS[name], count=4)
    found = fit.checks()
    assert list(found) == ["check", "subject", "value", "flagged", "explanation"]
    assert set(found.subject) == {v.name for v in fit.model.variables if v.informed and not v.internal}
    assert found.value.between(0, 1).all()


def test_the_chi_square_p_value_of_a_known_normal_is_the_chi_square_tail():
    y = np.random.default_rng(3).normal(2, 3, 50)
    fit = posed("y ~ normal(1)", pd.DataFrame({"y": y}), {"y.Intercept": 2, "y.sigma": 3}, count=200)
    total = np.sum((y - 2) ** 2) / 9
    assert tallies(fit, "chi-square")[0].observed == pytest.approx(total)
    assert rows(fit).value["chi-square"] == pytest.approx(stats.chi2.sf(total, 50), abs=0.08)


def test_extra_zeros_are_flagged_and_poisson_counts_are_not():
    evenly = (np.arange(SIZE) + 0.5) / SIZE
    counts = {
        "plain": stats.poisson.ppf(evenly, 3),
        "inflated": stats.poisson.ppf(evenly, 4) * (np.arange(SIZE) % 4 > 0),
    }
    found = {
        k: rows(posed("y ~ poisson(1)", pd.DataFrame({"y": y}), {"y.Intercept": np.log(3)}, 60))
        for k, y in counts.items()
    }
    assert set(found["plain"].index) == {"chi-square", "zeros", "frequencies", "residuals"}
    assert not found["plain"].flagged.any()
    assert found["inflated"].flagged.all()
    assert "too few zeros" in found["inflated"].explanation["zeros"]


def test_a_reading_is_compared_with_its_chance_whatever_the_truth():
    frame = table()
    text = "latent t ~ bernoulli(x)\nw1 ~ misclassified(t)\nw2 ~ misclassified(t)\ncount ~ poisson(t)"
    values = {"t.Intercept": -1, "t.x": 0.7, "w2.sensitivity": 0.7, "w2.specificity": 0.9}
    fit = posed(text, frame, values | {"count.Intercept": 0, "count.t": np.log(3)})
    fit.joint.units["t"] = np.ones((len(fit.joint), len(frame)))  # an engine's draws of the truth change nothing
    true = special.expit(0.7 * frame.x - 1)
    chance, mean = 0.7 * true + 0.1 * (1 - true), 1 + 2 * true
    found = {each.measure.column.name: each.observed for each in tallies(fit, "chi-square")}
    assert found["w2"] == pytest.approx(((frame.w2 - chance) ** 2 / (chance * (1 - chance))).sum())
    assert found["count"] == pytest.approx(((frame["count"] - mean) ** 2 / (mean + 4 * true * (1 - true))).sum())


def test_a_field_has_the_marginals_and_pairs_of_an_enumeration():
    frame = mouths.mouths(np.random.default_rng(0))
    values = {"y.Intercept": -1.0, "y.wear": 0.5, "y.neighbors(same)": 0.8, "y.neighbors(near)": 0.4}
    fit = posed(f"{mouths.SURFACES}y ~ bernoulli(wear + {mouths.BOTH})", frame, values, count=100)
    total = pairs = expected = 0
    for _, mouth in frame.groupby("child"):
        weights = np.exp(mouths.log_probabilities(mouths.linear(mouth, values, "wear"), mouths.both(mouth, values)))
        states, y = mouths.states(len(mouth)), mouth.y.to_numpy()
        chance, seen = weights @ states, ~np.isnan(y)
        edges = mouths.adjacency(mouth, mouths.same_tooth) * np.outer(seen, seen) / 2
        total += np.nansum((y - chance) ** 2 / (chance * (1 - chance)))
        pairs += np.nan_to_num(y) @ edges @ np.nan_to_num(y)
        expected += weights @ ((states @ edges) * states).sum(axis=1)
    assert tallies(fit, "chi-square")[0].observed == pytest.approx(total)
    same = tallies(fit, "pairs")[0]
    assert same.observed[0] == pairs
    assert same.replicated.mean() == pytest.approx(expected, abs=4 * same.replicated.std() / 10)


def test_clustering_and_a_bent_risk_are_flagged():
    rng, child = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    x = rng.normal(size=SIZE)
    frame = pd.DataFrame({"child": child, "x": x})
    frame["y"] = 1 * (rng.logistic(size=SIZE) < x**2 - 1 + rng.normal(0, 2, 60)[child])
    found = rows(posed("levels child\ny ~ bernoulli(x)", frame, {"y.Intercept": 0, "y.x": 0.01}, 60))
    assert found.flagged["positives per child"] and found.flagged["calibration"]


@pytest.mark.parametrize(("option", "record"), [("floor = 2", np.floor), ("round = 2", np.round)])
def test_replicates_are_recorded_in_the_steps_of_the_data(option, record):
    y = np.minimum(2 * record(np.random.default_rng(0).lognormal(1.2, 0.5, 3000) / 2), 8)
    text = f"y ~ lognormal(1, {option}, top = 8)"
    fit = posed(text, pd.DataFrame({"y": y}), {"y.Intercept": 1.2, "y.sigma": 0.5}, 40)
    (found,), cuts = tallies(fit, "frequencies"), np.arange(2, 10, 2) - (record is np.round)
    expected = np.diff(stats.lognorm.cdf(cuts, 0.5, scale=np.exp(1.2)), prepend=0, append=1)
    assert found.measure.labels == ("0", "2", "4", "6", "≥8")
    assert found.replicated.mean(axis=0) / 3000 == pytest.approx(expected, abs=0.006)
    assert not rows(fit).flagged["residuals"]


@pytest.mark.parametrize(("shape", "flagged"), [(2.0, False), (1.2, True)])
def test_censored_values_have_residuals_and_no_chi_square(shape, flagged):
    visit = np.floor(np.random.default_rng(0).weibull(2, SIZE) * 3) / 3
    frame = pd.DataFrame({"a": np.minimum(visit, 1), "b": np.where(visit < 1, visit + 1 / 3, np.nan)})
    found = rows(posed("latent t ~ weibull(1, between = (a, b))", frame, {"t.Intercept": 0, "t.shape": shape}, 60))
    assert found.flagged.to_dict() == {"residuals": flagged}


def test_a_survival_curve_averages_over_its_own_group():
    frame = table()
    values = {"time.Intercept": -1, "time.girl": 0.5, "time.x": -0.3, "time.shape": 1.5}
    (found,) = tallies(posed("time ~ weibull(x + girl, event = event)", frame, values), "survival")
    rate = np.exp(-1 + 0.5 * frame.girl - 0.3 * frame.x)
    each = pd.DataFrame(np.exp(-np.outer(rate, found.measure.times**1.5)))
    assert found.measure.about == "girl"
    assert found.replicated[0] == pytest.approx(each.groupby(frame.girl).mean().to_numpy())


def test_a_tie_counts_half():
    assert p_value(np.zeros(4), np.array([0, 0, 0, 1.0])) == 0.625


def test_a_fit_without_data_has_no_rows_and_tells_the_user():
    fit = posed("yes ~ bernoulli(x)", prior_only=True)
    assert checks(fit).empty
    for method in (fit.checks, fit.sensitivity):
        with pytest.raises(dentspec.DentspecError, match="did not use its data"):
            method()


def test_a_lattice_gets_fewer_replicates(monkeypatch):
    monkeypatch.setattr("dentspec.features.autologistic.simulation.SWEEPS", 1)
    frame = pd.DataFrame({"r": np.arange(36) // 6, "c": np.arange(36) % 6, "y": np.arange(36) % 5 // 3})
    fit = posed("neighbors g = lattice(r, c)\ny ~ bernoulli(neighbors(g), likelihood = pseudo)", frame, count=100)
    assert len(tallies(fit, "pairs")[0].replicated) == 50

"""A study's statistics, on estimates whose behaviour is known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dentspec
from dentspec.studies import plots, tables
from dentspec.studies.matching import paired, read_matches
from dentspec.studies.ranks import LEVEL, holm, rank, uniformity
from dentspec.studies.replicate import Estimates, Replicate

NAN = np.nan


def performance(fits, text="y ~ normal(x)"):
    job = SimpleNamespace(fits=[SimpleNamespace(name="spec", spec=dentspec.parse(text).spec, pairs={"b": "true_b"})])
    replicates = {("one", number): Replicate({"true_b": 1.0}, [fit]) for number, fit in enumerate(fits)}
    return tables.performance(job, tables.estimates(job, replicates)).iloc[0]


def test_measures_and_their_errors_by_hand():
    row = performance(
        [
            Estimates("converged", "", {"b": [2, 1, 0.5, 3, 0.8, 2.5, NAN]}),
            Estimates("unconverged", "", {"b": [0, 1, 0, 0, 0, NAN, NAN]}),
            Estimates("converged", "", {"b": [4, 1, -1, 5, 0.4, 0.5, NAN]}),
            Estimates("failed", "no"),
        ]
    )
    wanted = {"truth": 1, "mean": 2, "bias": 1, "sd": 2, "mse": 11 / 3, "mae": 5 / 3, "coverage": 2 / 3, "power": 1 / 3}
    wanted |= {"unconverged": 1, "failed": 1, "replicates": 3, "inclusion": 0.4, "chosen": 1 / 3}
    wanted |= {"bias_included": 0.5, "mse_included": 1.25, "mae_included": 1, "bias_mcse": stats.sem([1, -1, 3])}
    wanted |= {"mse_mcse": stats.sem([1, 1, 9]), "coverage_mcse": stats.sem([1, 0, 1]), "sd_mcse": 1}
    assert row[list(wanted)].to_dict() == pytest.approx(wanted)


def test_a_ratio_has_power_against_1():
    fits = [Estimates("converged", "", {"b[sdf]": [1, 1, *ends, NAN, NAN, NAN]}) for ends in ((0.5, 3), (0.2, 0.9))]
    assert performance(fits, "report b = exp(y.arm)")["power"] == 0.5
    assert performance(fits, "report b = y.arm")["power"] == 1


def test_a_share_of_all_or_none_is_drawn_with_its_uncertainty():
    row = performance([Estimates("converged", "", {"b": [mean, 1, -1, 3, NAN, NAN, NAN]}) for mean in range(4)])
    _, coverage, power = plots.performance(pd.DataFrame([row])).axes
    for axes, wanted in ((coverage, [0.025**0.25, 1]), (power, [0, 1 - 0.025**0.25])):
        assert axes.collections[0].get_segments()[0][:, 0] == pytest.approx(wanted)


def test_a_spec_that_always_fails_keeps_its_rows():
    row = performance([Estimates("failed", "no")] * 2)
    assert (row["parameter"], row["failed"], row["replicates"]) == ("b", 2, 0) and np.isnan(row["bias"])


@pytest.mark.parametrize(
    ("shift", "width", "passes"), [(0, 1, True), (0.4, 1, False), (0, 0.7, False), (0, 1.5, False)]
)
def test_ranks_are_uniform_only_for_the_right_posterior(shift, width, passes):
    rng = np.random.default_rng(1)
    ranks = np.array([rank(rng.normal(), rng.normal(shift, width, 400), rng) for _ in range(200)])
    assert (uniformity(ranks) > LEVEL) == passes


def test_ties_are_broken_evenly():
    rng = np.random.default_rng(1)
    right, wrong = (
        np.array([rank(1.0 * (rng.random() < 0.3), 1.0 * (rng.random(400) < chance), rng) for _ in range(500)])
        for chance in (0.3, 0.6)
    )
    assert stats.kstest(right, "uniform").pvalue > 0.01 and uniformity(wrong) < 1e-6


def test_the_p_value_is_uniform_for_uniform_ranks():
    rng = np.random.default_rng(1)
    assert stats.kstest([uniformity(rng.random(50)) for _ in range(600)], "uniform").pvalue > 0.01


def test_holm_by_hand():
    assert holm(np.array([0.04, NAN, 0.01, 0.03, 0.9])) == pytest.approx([0.09, NAN, 0.04, 0.09, 0.9], nan_ok=True)


def test_matches_pair_names_variables_and_labels_in_either_order():
    fitted, true = ["w.x", "w.arm[b]", "w.sensitivity", "w.z", "v.k"], ["y.x", "y.group[b]", "w.sensitivity", "y.q"]
    matches = read_matches(["w=y", "y.group = w.arm", "w.z=y.q"], fitted, true)
    assert paired(fitted, true, matches) == dict(zip(fitted, true, strict=False))
    with pytest.raises(dentspec.DentspecError, match="pairs no fitted"):
        read_matches("w.x=y.nothing", fitted, true)

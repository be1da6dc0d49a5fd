"""Held-out outcomes: which they are, what is left to fit, and their predicted probabilities."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special
from support import models
from support.given_draws import fit_with

import dentspec
from dentspec.comparison.candidate import Candidate
from dentspec.comparison.holdout import held_out, predicted
from dentspec.comparison.matching import matched_rows
from dentspec.comparison.outcomes import is_recorded, outcomes
from dentspec.comparison.refits import without
from dentspec.engines.joint import JointDraws

LINE = "neighbors next = lattice(one, place, within = child)\n"
STRIP = pd.DataFrame({"child": np.repeat([0, 1], 5), "one": 1, "place": np.tile(range(5), 2)}).assign(
    y=[1, 1, 1, 0, 1, 0, 1, 0, 0, 1]
)
HELD = np.isin(np.arange(10), (1, 2, 8))


def chances(text, parameters):
    model = without("a", models.bound(LINE + text, STRIP), {"y": HELD})
    return predicted(model, "y", JointDraws(1, {name: np.array([x]) for name, x in parameters.items()}, {}))[HELD]


def enumerated(sensitivity, specificity):
    states, found = np.array(list(product((0, 1), repeat=5))), []
    prior = np.exp(-states.sum(axis=1) + 1.5 * (states[:, 1:] * states[:, :-1]).sum(axis=1))
    positive = np.where(states == 1, sensitivity, 1 - specificity)
    for y, held in zip(STRIP.y.to_numpy().reshape(2, 5), HELD.reshape(2, 5), strict=True):
        weights = prior * np.where(y == 1, positive, 1 - positive)[:, ~held].prod(axis=1)
        found += list(weights @ positive[:, held] / weights.sum())
    return found


def test_the_exact_likelihood_sums_over_held_out_neighbors():
    found = chances("y ~ bernoulli(neighbors(next))", {"y.Intercept": -1, "y.neighbors(next)": 1.5})
    np.testing.assert_allclose(found, enumerated(1, 1))


def test_it_is_the_reading_that_is_predicted():
    text = "latent t ~ bernoulli(neighbors(next))\ny ~ misclassified(t)\nprior y.sensitivity = 0.8\n"
    found = chances(text + "prior y.specificity = 0.9", {"t.Intercept": -1, "t.neighbors(next)": 1.5})
    np.testing.assert_allclose(found, enumerated(0.8, 0.9))


@pytest.mark.parametrize("of", ["", ", of = y"])
def test_the_pseudo_likelihood_counts_recorded_neighbors_and_no_held_out_one(of):
    text = f"y ~ bernoulli(neighbors(next{of}), likelihood = pseudo)"
    found = chances(text, {"y.Intercept": -1, "y.neighbors(next)": 1.5})
    np.testing.assert_allclose(found, special.expit(-1 + 1.5 * np.array([1, 0, 1])))


def test_every_fit_holds_out_the_same_rows_in_any_order():
    frame, sets = models.table().assign(id=range(48)), []
    for seeds in ((0, 1), (2, 3)):
        frames = [frame.sample(frac=1, random_state=seed) for seed in seeds]
        fits = [fit_with("levels id\nalso ~ bernoulli(1)", each, {"also.Intercept": 0}) for each in frames]
        candidates = [Candidate("a", fit) for fit in fits]
        held = held_out(candidates, matched_rows(candidates), 0.25, seed=7)
        sets += [set(each.id[rows["also"]]) for each, rows in zip(frames, held, strict=True)]
    assert all(each == sets[0] for each in sets)
    assert frame.also[list(sets[0])].count() == len(sets[0]) == round(0.25 * frame.also.count())


@pytest.mark.parametrize("name", models.SPECS)
def test_blanking_removes_those_outcomes_alone_and_keeps_the_priors(name):
    full = models.bound(models.SPECS[name])
    names, rows = [v.name for v in outcomes(full)], models.table().child.to_numpy() < 3
    model = without(name, full, dict.fromkeys(names, rows))
    assert names and [p.priors for p in model.parameters] == [p.priors for p in full.parameters]
    for before, after in zip(full.variables, model.variables, strict=True):
        gone = rows[before.level.first] & (before.name in names)
        np.testing.assert_array_equal(is_recorded(after), is_recorded(before) & ~gone)


@pytest.mark.slow
def test_cv0_and_cv1_of_a_proportion_are_those_of_its_posterior_without_the_held_out_rows():
    frame = pd.DataFrame({"y": [1, 0], "n": [30, 70]})
    fit = dentspec.parse('data "", count = n\ny ~ bernoulli(1)\nprior y.Intercept ~ logistic(0, 1)').fit(
        frame, random_seed=1, chains=2
    )
    found = fit.holdout(0.8)
    chance = (30 - found.ones + 1) / (20 + 2)  # that prior is uniform on the probability
    assert found.zeros + found.ones == 80
    assert (found.cv0 / found.zeros, found.cv1 / found.ones) == pytest.approx((chance, 1 - chance), abs=0.015)

"""Agreement between readings, and validation data beside the joint fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.supposed import supposed

from dentspec.analysis import agreement_of_readings, validation_conflict
from dentspec.engines.units import UnitResult

RATES = {"a": (0.6, 0.95), "b": (0.8, 0.9), "c": (0.7, 0.85), "d": (0.9, 0.7), "e": (0.75, 0.9)}


def readings(seed, copied=0.0, size=1500):
    """`b` repeats `a` in a share `copied` of the rows."""
    rng = np.random.default_rng(seed)
    x = rng.random(size) < 0.3
    t = pd.DataFrame({n: 1.0 * (rng.random(size) < np.where(x, se, 1 - sp)) for n, (se, sp) in RATES.items()})
    return t.assign(b=t.a.where(rng.random(size) < copied, t.b), true=1.0 * x)


def latent_classes(table):
    """The fit by EM, and the agreement of the first two readings that it implies."""
    seen, known = table.fillna(0).to_numpy(), table.notna().to_numpy()
    chance = table.mean(axis=1).to_numpy()
    for _ in range(300):
        states = np.array([1 - chance, chance])
        positive, shares = states @ seen / (states @ known), states.mean(axis=1)
        joint = shares[:, None] * np.exp(np.log(positive) @ seen.T + np.log(1 - positive) @ (known - seen).T)
        chance = joint[1] / joint.sum(axis=0)
    draws = {f"{name}.sensitivity": p for name, p in zip(table, positive[1], strict=True)}
    draws |= {f"{name}.specificity": 1 - p for name, p in zip(table, positive[0], strict=True)}
    fitted = supposed("latent x ~ bernoulli(1)\n" + "".join(f"{n} ~ misclassified(x)\n" for n in table), table, draws)
    units = [UnitResult(o, {("", "probability"): chance[o.units]}) for o in fitted.program.unit_outputs]
    agreement = shares @ (positive[:, :2].prod(axis=1) + (1 - positive[:, :2]).prod(axis=1))
    return replace(fitted, run=replace(fitted.run, units=units)), agreement


def test_a_reading_that_copies_another_is_flagged():
    table = readings(0, copied=0.4)[[*RATES]]
    fitted, expected = latent_classes(table)
    findings = agreement_of_readings.analyse(fitted)
    assert "`a` and `b` agree" in findings.cautions[0].message
    first = findings.tables["agreement_of_readings"].iloc[0]
    assert (first.observed, first.expected) == pytest.approx(((table.a == table.b).mean(), expected), abs=1e-4)


def test_independent_readings_give_standard_scores_even_if_one_is_made_only_on_disagreement():
    scores = []
    for seed in range(12):
        table = readings(seed)[[*RATES]]
        findings = agreement_of_readings.analyse(latent_classes(table.assign(d=table.d.where(table.a != table.b)))[0])
        assert not findings.cautions
        scores += findings.tables["agreement_of_readings"].z.tolist()
    assert 0.6 < np.std(scores) < 1.4


def test_three_readings_alone_fit_exactly_and_two_are_not_compared():
    findings = agreement_of_readings.analyse(latent_classes(readings(0, copied=0.4)[[*"abc"]])[0])
    assert not findings.cautions and findings.tables["agreement_of_readings"].z.abs().max() < 0.5
    text = "latent x ~ bernoulli(c)\na ~ misclassified(x)\nb ~ misclassified(x)"
    assert not agreement_of_readings.analyse(supposed(text, readings(0))).tables


@pytest.mark.parametrize(("sensitivity", "flagged"), [(0.62, False), (0.3, True)])
@pytest.mark.parametrize("formula", [False, True])
def test_internal_validation_is_shown_beside_the_joint_rates(sensitivity, flagged, formula):
    t = readings(0).assign(x=lambda t: t.true.head(300))
    text = "x ~ bernoulli(1)\na ~ misclassified(x" + ", sensitivity = 1" * formula + ")"
    logit = np.log(sensitivity / (1 - sensitivity))
    draws = {"a.sensitivity": sensitivity, "a.sensitivity.Intercept": logit, "a.specificity": 0.95}
    findings = validation_conflict.analyse(supposed(text, t, draws))
    row, positives = findings.tables["validation"].iloc[0], t.a[t.x == 1]
    assert row.parameter == "a.sensitivity" and row.joint == pytest.approx(sensitivity)
    assert row.validation_only == pytest.approx((positives.sum() + 1) / (len(positives) + 2))
    assert bool(findings.cautions) == flagged


def test_rows_verified_because_of_their_reading_are_not_used_alone():
    t = readings(0).assign(x=lambda t: t.true.where((t.a == 1) | (t.index < 100)))
    draws = {"a.sensitivity": 0.6, "a.specificity": 0.95}
    findings = validation_conflict.analyse(supposed("x ~ bernoulli(1)\na ~ misclassified(x)", t, draws))
    assert not findings.cautions and not findings.tables


@pytest.mark.parametrize(
    ("centre", "sd", "repeats", "flagged"),
    [(0.9889, 0.0015, 1, False), (0.9879, 0.0013, 1, True), (0.9879, 0.0013, 40, False), (0.986, 0.0013, 40, True)],
)
def test_a_conflict_allows_for_monte_carlo_error_and_shows_its_digits(centre, sd, repeats, flagged):
    """The first case is that of the caries study, which has no conflict. Repeated draws hold less information."""
    t = pd.DataFrame({"x": [0] * 4520 + [1] * 50 + [None], "a": [1] * 39 + [0] * 4481 + [1] * 50 + [0]})
    noise = np.random.default_rng(0).normal(size=2000 // repeats).repeat(repeats)
    draws = {"a.sensitivity": 0.98, "a.specificity": centre + sd * (noise - noise.mean()) / noise.std()}
    cautions = validation_conflict.analyse(supposed("x ~ bernoulli(1)\na ~ misclassified(x)", t, draws, 2000)).cautions
    assert [f"is {centre:.4f} jointly and 0.9912 alone" in caution.message for caution in cautions] == [True] * flagged

"""Very many small group effects are sampled less the pull of their own data."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support.models import bound

from dentspec.evaluate.compiled import Compiled
from dentspec.evaluate.unconstrained import Unconstrained
from dentspec.features.terms.groups import Shifted
from dentspec.lower.program import lower
from dentspec.plan.planner import plan

UNITS, ROWS = 1200, 5
SPEC = "y ~ bernoulli((1 | unit))\nprior y.Intercept ~ normal(0, 2)\nprior y.sd ~ half_normal(1)"


def planned(sd, intercept=-3.0):
    rng = np.random.default_rng(1)
    y = rng.random((UNITS, ROWS)) < special.expit(intercept + rng.normal(0, sd, (UNITS, 1)))
    model = bound(SPEC, pd.DataFrame({"unit": np.repeat(np.arange(UNITS), ROWS), "y": 1 * y.ravel()}))
    return model, plan(model, "nuts"), y.sum(axis=1)


def test_the_shift_is_the_slope_of_the_likelihood_and_leaves_the_density_alone():
    model, choices, positives = planned(sd=0.0)
    (form,) = choices.forms.values()
    np.testing.assert_allclose(form.score, positives - positives.mean(), rtol=0.05)  # by a rough fit
    program = lower(model, choices)
    space, gaps = Unconstrained(program.graph), []
    density = Compiled(space.log_density, np.zeros(UNITS + 2))
    for seed in range(4):
        point = program.starts(np.random.default_rng(seed))
        intercept, sd, z = (point[f"y.{name}"] for name in ("Intercept", "sd_unit", "z_unit"))
        effects = sd * (z + sd * form.score)
        expected = stats.binom.logpmf(positives, ROWS, special.expit(intercept + effects)).sum()
        expected += stats.norm.logpdf(effects, 0, sd).sum() + stats.norm.logpdf([intercept / 2, sd.item()]).sum()
        gaps.append(float(density(space.vector(point))) - expected - (UNITS + 1) * np.log(sd))
    assert np.ptp(gaps) < 1e-6


@pytest.mark.parametrize("intercept", [-2.0, -6.0])
def test_large_effects_are_not_shifted_even_if_the_outcome_is_rare(intercept):
    assert not any(isinstance(form, Shifted) for form in planned(2.0, intercept)[1].forms.values())

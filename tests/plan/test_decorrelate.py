"""The change of variables keeps the posterior, and removes its correlations."""

from dataclasses import replace

import numpy as np
import pytest
from support import large_models, models, oracles
from support.reported import Reported

import dentspec
from dentspec.emit.code import emit
from dentspec.lower.program import lower
from dentspec.plan.planner import plan

FRAME = large_models.table()
TWINS = "count ~ poisson(x + twin + dose)\n"
SPECS = {
    "normal, t and logistic": TWINS + "prior count.twin ~ student_t(3, 1, 0.5)\nprior count.Intercept ~ logistic(0, 1)",
    "uniform": TWINS + "prior count.twin ~ uniform(-2, 3)",
    "truncated": TWINS + "prior count.twin ~ half_normal(0.5)",
    "gamma": TWINS + "prior count.twin ~ gamma(3, 10)",
    "factor and groups": "count ~ poisson(arm * x + twin + (1 | clinic))",
    "rates": large_models.READINGS + "count ~ poisson(truth + x + twin + (1 | clinic))\n"
    "prior w2.sensitivity ~ beta(8, 2)\nprior w2.specificity ~ beta(3, 1)",
}


@pytest.mark.parametrize("name", SPECS)
def test_the_density_of_the_reported_parameters_is_kept(name):
    model = models.bound(SPECS[name], FRAME)
    choices = plan(model, "jags")
    moved, unmoved = (Reported(lower(model, each)) for each in (choices, replace(choices, rearranges=False)))
    assert ".own" in emit(moved.program.graph).text
    assert ".own" not in emit(unmoved.program.graph).text
    at = [moved.flat(point) for point in models.points(moved.program, 4)]
    gaps = [moved.log_density(flat) - unmoved.log_density(unmoved.solve(moved.values(flat))) for flat in at]
    assert np.ptp(gaps) < 1e-4


def test_nearly_equal_covariates_mix_like_independent_ones():
    oracles.require("pyjags")
    summary = dentspec.parse(TWINS).fit(FRAME, random_seed=1, chains=2, draws=500).summary()
    assert summary["ess_bulk"].min() > 500


def test_independent_parameters_are_left_alone():
    assert ".own" not in emit(models.program("count ~ poisson(dose + year)", frame=FRAME).graph).text

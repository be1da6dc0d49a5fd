"""No plan changes a posterior."""

import numpy as np
import pytest
from support.models import SPECS, bound, points, program, table
from support.oracles import require
from support.reported import Reported

import dentspec
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.nodes import Stochastic
from dentspec.lower.program import lower
from dentspec.plan.planner import plan


def samples_discrete_unknowns(lowered):
    unknown = points(lowered, 1)[0]
    nodes = (node for node in lowered.graph.nodes if isinstance(node, Stochastic) and node.target.name in unknown)
    return any(DISTRIBUTIONS[node.law.name].discrete for node in nodes)


# Indicators are discrete, and atoms are not reported, so these have no density over what is reported.
@pytest.mark.parametrize("feature", [name for name in SPECS if name not in ("selection", "dirichlet process")])
def test_planned_and_plain_forms_have_one_density_over_the_reported_parameters(feature):
    model = bound(SPECS[feature])
    textbook = plan(model, "nuts", plain=True)
    textbook.integrates = True
    plain = Reported(lower(model, textbook))
    forms = [program(SPECS[feature], engine) for engine in ("jags", "nuts")]
    for planned in (Reported(lowered) for lowered in forms if not samples_discrete_unknowns(lowered)):
        at = [planned.flat(point) for point in points(planned.program)]
        gaps = [planned.log_density(flat) - plain.log_density(plain.solve(planned.values(flat))) for flat in at]
        assert np.ptp(gaps) < 1e-4


@pytest.mark.parametrize(
    "text",
    [
        "t ~ weibull(girl + (1 | child), between = (left, right))",
        "mm ~ lognormal(x, floor = 1, top = 5)",
        "yes ~ bernoulli(partly)\npartly ~ bernoulli(1)\nw1 ~ misclassified(partly)",
    ],
)
def test_sampling_what_the_plan_integrates_gives_the_same_posterior(text):
    require("pyjags")
    plain, planned = (dentspec.parse(text).fit(table(), random_seed=1, plain=form).summary() for form in (True, False))
    error = np.hypot(plain["mcse"], planned["mcse"])
    assert (abs(plain["mean"] - planned["mean"]) < 4 * error).all()
    np.testing.assert_allclose(plain["sd"], planned["sd"], rtol=0.15)

"""What helps binary outcomes and indicators to mix changes no posterior."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.models import bound, points, program
from support.oracles import jags_log_density
from support.reported import Reported

from dentspec.engines import gibbs, gibbs_jumps
from dentspec.engines.chains import Task
from dentspec.engines.gibbs_chain import JumpingChain
from dentspec.evaluate.density import log_density_function
from dentspec.features.terms import rotation
from dentspec.lower.program import lower
from dentspec.plan.planner import plan

JOINT = {
    "jags": "a, b, c ~ bernoulli(x + f + (1 | child), link = probit)\nprior a.f[q] = 0.5\n"
    "prior b.f[r] ~ uniform(-4, 4)\nprior c.x ~ student_t(3, 1, 2)\nprior c.sd(child) = 2",
    "nuts": "a, b, c, d ~ bernoulli(x + (1 | child))",
}


def children(size=9):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.permutation(np.arange(size) % 2) for name in "abcd"}).mask(np.eye(size, 4) > 0)
    return frame.assign(child=np.arange(size), x=rng.normal(3, 1, size), f=np.resize(["p", "q", "r"], size))


@pytest.mark.parametrize("engine", JOINT)
def test_stretched_and_rotated_effects_have_the_plain_density(engine, monkeypatch):
    monkeypatch.setattr(rotation, "_FEWEST_UNITS", 0)
    model = bound(JOINT[engine], children())
    planned = Reported(lower(model, plan(model, engine)))
    plain = Reported(lower(model, plan(model, engine, plain=True)))
    names = planned.program.graph.shapes()
    assert {"a.stretch", "turn12_cos"} <= set(names)
    assert ("pull_child" in names) == (engine == "jags")
    at = [planned.flat(point) for point in points(planned.program)]
    gaps = [planned.log_density(flat) - plain.log_density(plain.solve(planned.values(flat))) for flat in at]
    assert np.ptp(gaps) < 1e-4


def test_jags_reads_the_tilted_effects_as_the_evaluator_does():
    lowered = program(JOINT["jags"], frame=children())
    at = points(lowered)
    expected = list(map(log_density_function(lowered.graph), at))
    np.testing.assert_allclose(np.diff(jags_log_density(lowered.graph, at)), np.diff(expected), atol=1e-6)


def test_jumps_alone_visit_the_models_as_enumeration_says(monkeypatch):
    rng, size = np.random.default_rng(4), 120
    a, f = rng.normal(5, 1, size), np.resize(["p", "q", "r"], size)
    b = 0.9 * a + 0.4 * rng.normal(size=size)
    y = 0.45 * a + 0.4 * (f == "r") + rng.normal(0, 1.5, size)
    text = """
        y ~ normal(select(a + b + f) + (1 | child))
        prior y.sigma = 1
        prior y.sd = 1.1
        prior y.Intercept ~ normal(0, 30)
        prior y.selected ~ normal(0, 1)
    """
    columns, models = np.column_stack([a, b, f == "q", f == "r"]), np.array(list(product((0, 1), repeat=3)))
    designs = (columns * model[[0, 1, 2, 2]] for model in models)
    weights = np.array([stats.multivariate_normal(cov=x @ x.T + 900 + 2.21 * np.eye(size)).pdf(y) for x in designs])
    expected = weights @ models / weights.sum()
    assert ((expected > 0.15) & (expected < 0.85)).all(), "these data would not tell a wrong answer from a right one"

    lowered = program(text, "nuts", frame=pd.DataFrame({"a": a, "b": b, "f": f, "y": y, "child": np.arange(size)}))
    indicators = tuple(output.element for output in lowered.outputs if output.indicator)
    monkeypatch.setattr(gibbs, "_FEWEST_UNKNOWNS", 0)
    monkeypatch.setattr(gibbs_jumps, "_ALWAYS_TRIED", 1)
    chain = gibbs.sampler(Task(lowered.graph, indicators, (), False)).chain(points(lowered, 1)[0], 1, 200)
    assert isinstance(chain, JumpingChain)
    assert chain._kernel.followers
    chain.warm(200)
    monkeypatch.setattr(chain._kernel, "_gibbs", lambda position, *_: position)
    draws = chain.advance(2500, range(0)).outputs
    assert draws.mean(axis=0) == pytest.approx(expected, abs=0.035)
    # `a` and `b` stand in for each other, so holding the other fixed would seldom let either change.
    assert (np.diff(draws, axis=0) != 0).mean(axis=0).min() > 0.15

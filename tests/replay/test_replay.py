"""A model at given values is the model that was fitted."""

import numpy as np
import pytest
from scipy import special, stats
from support import models

from dentspec.evaluate.density import pointwise_log_likelihood
from dentspec.evaluate.forward import draw
from dentspec.lower.program import lower
from dentspec.plan.planner import plan
from dentspec.replay.generator import Generator
from dentspec.replay.likelihood import Likelihood


def named(program, point):
    nodes = draw(program.graph, np.random.default_rng(0), program.graph.data | _with_data(program, point))
    values = {o.name: nodes[o.element.name][tuple(i.value for i in o.element.indices)] for o in program.outputs}
    sampled = (output for output in program.unit_outputs if output.reading in ("value", "category"))
    return values | {output.name: nodes[output.node][output.positions] for output in sampled}


def _with_data(program, point):
    data = program.graph.data
    return {name: np.fmax(values, data[name]) if name in data else values for name, values in point.items()}


@pytest.mark.parametrize("name", models.SPECS)
def test_values_by_name_give_the_likelihood_and_reports_of_the_sampled_graph(name):
    model = models.bound(models.SPECS[name])
    sampled = lower(model, plan(model, "nuts", plain=True, data="pointwise"))
    (point,) = models.points(sampled, 1)
    values, likelihood = named(sampled, point), Likelihood(model)
    np.testing.assert_allclose(likelihood(values), pointwise_log_likelihood(sampled, point), rtol=1e-8, atol=1e-10)
    generator = Generator(model)
    drawn = generator.draw(values, np.random.default_rng(1))
    assert all(np.isfinite(drawn[variable.name]).all() for variable in model.variables)
    again = named(generator.program, generator.points(values | drawn))
    for quantity in model.quantities:
        assert again[quantity.name] == pytest.approx(values[quantity.name], abs=1e-9)


def test_a_distribution_is_that_of_the_formula():
    frame = models.table()
    model = models.bound("yes ~ bernoulli(x + (1 | child))")
    effects = np.linspace(-1, 1, 12)
    values = {"yes.Intercept": -1.0, "yes.x": 0.5, "yes.sd(child)": 1.0, "yes.effect(child)": effects}
    found = Generator(model).distribution(model.variables[0], values, np.random.default_rng(0))
    np.testing.assert_allclose(found.mean(), special.expit(-1 + 0.5 * frame.x + effects[frame.child]))


def test_new_group_effects_have_the_given_sds_and_correlation():
    generator = Generator(models.bound("yes, w1 ~ bernoulli((1 | child))", models.table(3000)))
    values = {
        "yes.Intercept": 0,
        "w1.Intercept": 0,
        "yes.sd(child)": 2,
        "w1.sd(child)": 0.5,
        "cor(child)[yes,w1]": -0.6,
    }
    drawn = generator.draw(values, np.random.default_rng(0))
    first, second = drawn["yes.effect(child)"], drawn["w1.effect(child)"]
    assert stats.kstest(first / 2, "norm").pvalue > 0.01 and stats.kstest(second / 0.5, "norm").pvalue > 0.01
    assert np.corrcoef(first, second)[0, 1] == pytest.approx(-0.6, abs=0.04)

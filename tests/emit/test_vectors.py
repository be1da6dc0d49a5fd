"""JAGS's vector code has the density of the graph that it came from."""

import numpy as np
import pytest
from support import large_models, models, oracles

from dentspec.emit.code import emit
from dentspec.evaluate.density import log_density_function
from dentspec.lower.ranges import RangedFactor


def program_of(text, size=900, **options):
    return models.program(text, frame=large_models.table(size), **options)


def is_ranged(program):
    return any(isinstance(node, RangedFactor) for node in program.graph.nodes)


def assert_same_density(program, points):
    density = log_density_function(program.graph)
    expected = np.array([density(point) for point in points])
    found = np.array(oracles.jags_log_density(program.graph, points))
    assert np.isfinite(expected).all() and np.ptp(expected) > 0.1
    np.testing.assert_allclose(found - found[0], expected - expected[0], rtol=1e-9, atol=1e-5)


@pytest.mark.parametrize("name", large_models.SPECS)
def test_density_is_the_graphs(name):
    program = program_of(large_models.SPECS[name])
    assert is_ranged(program)
    assert_same_density(program, models.points(program))


def test_a_few_readings_of_a_state_need_no_logs():
    program = program_of(large_models.READINGS, size=100)
    assert not is_ranged(program)
    assert "log(" not in emit(program.graph).text
    assert_same_density(program, models.points(program))


def test_long_ranges_are_cut_before_their_product_overflows():
    program = program_of("r ~ binomial(x + dose, trials = n)\nyes ~ bernoulli(dose + twin)", size=2500)
    points = models.points(program)
    points[0] = {name: np.zeros_like(values) for name, values in points[0].items()}  # every factor is 2
    assert_same_density(program, points)


def test_far_tails_stay_finite():
    program = program_of("r ~ binomial(x + dose, trials = n)")
    assert_same_density(
        program, [point | {"r.x": np.array(400.0 * k)} for k, point in enumerate(models.points(program))]
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("count ~ poisson(x + dose)", {"plain": True}),
        ("count ~ poisson(x + dose)", {"engine": "nimble"}),
        ("count ~ poisson(x + dose)", {"size": 100}),
        ("count ~ poisson(x + (1 | twin))", {}),
        ("yes ~ bernoulli(x + dose)", {}),
        ("score ~ normal(x + dose)", {}),
    ],
)
def test_loops_stay_where_vectors_would_not_help(text, options):
    assert not is_ranged(program_of(text, **options))


def test_nimble_keeps_the_loops_of_a_ranged_graph():
    graph = program_of(large_models.SPECS["latent exposure"]).graph
    assert "%*%" in emit(graph, "jags").text
    assert "%*%" not in emit(graph, "nimble").text
    assert "truth.evidence" in emit(graph, "nimble").text

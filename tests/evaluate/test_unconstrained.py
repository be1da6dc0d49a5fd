import jax
import numpy as np
import pytest
from support.small_graphs import computed, drawn, graph, ref

from dentspec.errors import DentspecError
from dentspec.evaluate import compiled
from dentspec.evaluate.compiled import Compiled
from dentspec.evaluate.density import log_density_function
from dentspec.evaluate.unconstrained import Unconstrained
from dentspec.graph.expr import Plate, exp

NAMES = ("se", "sp", "sd", "cap", "t")
LEFT, RIGHT = np.array([1, -np.inf, 2, np.nan, 0.5]), np.array([3, 0.5, np.inf, np.nan, np.inf])


def model(exact=1.25, prior=2.0, count=3.0):
    """Every kind of limit. Of the times, four are censored in different ways and the last is recorded."""
    i = Plate("i", 5)
    return graph(
        drawn(ref("se"), "beta", ref("prior"), 1),
        computed(ref("least"), 1 - ref("se")),
        drawn(ref("sp"), "beta", 1, 3, above=ref("least")),
        drawn(ref("sd"), "student_t", 1, 0, 1, truncated=(0, None)),
        drawn(ref("cap"), "uniform", 0, ref("sd")),
        drawn(ref("t", i), "normal", ref("cap"), ref("sd"), above=ref("left", i), below=ref("right", i)),
        drawn(ref("n", i), "negative_binomial", exp(ref("t", i)), ref("sp")),
        **{"t": [*[np.nan] * 4, exact], "left": LEFT, "right": RIGHT, "prior": prior, "n": [0, 1, 1, count, count]},
    )


@pytest.fixture(scope="module")
def space():
    space = Unconstrained(model())
    natural = Compiled(lambda v: {name: space.scope(v, [])[0].whole(name) for name in NAMES}, np.zeros(8))
    return space, lambda vector: {name: np.asarray(value) for name, value in natural(vector).items()}


def differences(function, x):
    return np.array([(function(x + step) - function(x - step)) / 2e-6 for step in 1e-6 * np.eye(len(x))])


def test_any_vector_lands_within_the_limits_and_maps_back(space):
    space, natural = space
    for vector in np.random.default_rng(0).normal(0, 3, (20, 8)):
        point = natural(vector)
        assert 0 < 1 - point["se"] < point["sp"] < 1 and 0 < point["cap"] < point["sd"]
        assert not (point["t"] <= LEFT).any() and not (point["t"] >= RIGHT).any() and point["t"][4] == 1.25
        np.testing.assert_allclose(space.vector(point), vector, atol=1e-8)


def test_the_density_gains_the_jacobian_and_its_gradient_matches_differences(space):
    space, natural = space
    vector = np.random.default_rng(1).normal(size=8)
    both = Compiled(jax.value_and_grad(space.log_density), vector)
    jacobian = differences(lambda v: np.concatenate([natural(v)[name].ravel() for name in NAMES])[:8], vector)
    expected = log_density_function(space.graph)(natural(vector)) + np.linalg.slogdet(jacobian)[1]
    assert float(both(vector)[0]) == pytest.approx(expected, abs=1e-6)
    np.testing.assert_allclose(both(vector)[1], differences(lambda v: float(both(v)[0]), vector), atol=1e-6)


def test_other_data_values_share_the_executable_but_not_the_result():
    vector = np.zeros(8)
    first = Compiled(Unconstrained(model()).log_density, vector)
    compilations = compiled._executable.cache_info().misses
    other = model(exact=2.0, prior=5.0, count=7.0)
    second = Compiled(Unconstrained(other).log_density, vector)
    assert compiled._executable.cache_info().misses == compilations
    with jax.enable_x64(True):
        expected = float(jax.jit(Unconstrained(other).log_density)(vector))
    assert float(second(vector)) == pytest.approx(expected) != float(first(vector))


def test_a_start_outside_its_limits_is_named(space):
    space, natural = space
    with pytest.raises(DentspecError, match="`sp` is not strictly within"):
        space.vector(natural(np.zeros(8)) | {"sp": np.array(0.2)})

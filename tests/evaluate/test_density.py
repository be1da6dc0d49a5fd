import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats
from support.small_graphs import computed, drawn, factor, graph, ref

from dentspec.evaluate.density import log_density, log_density_function, pointwise_log_likelihood
from dentspec.evaluate.states import state_reader
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Along, LogDensity, Plate, Reduce, SumRange, call, exp, law, total
from dentspec.graph.program import Pointwise, Program, UnitOutput

LAWS = {
    "normal": ((0.5, 2.0), [-1.0, 0.2, 7.0], stats.norm(0.5, 2)),
    "lognormal": ((0.5, 2.0), [0.1, 0.2, 7.0], stats.lognorm(2, scale=np.exp(0.5))),
    "student_t": ((3.0, 0.5, 2.0), [-1.0, 0.2, 7.0], stats.t(3, 0.5, 2)),
    "logistic": ((0.5, 2.0), [-1.0, 0.2, 7.0], stats.logistic(0.5, 2)),
    "uniform": ((-2.0, 8.0), [-1.0, 0.2, 7.0], stats.uniform(-2, 10)),
    "beta": ((0.5, 2.0), [0.1, 0.2, 0.9], stats.beta(0.5, 2)),
    "gamma": ((0.5, 2.0), [0.1, 0.2, 7.0], stats.gamma(0.5, scale=0.5)),
    "exponential": ((2.0,), [0.1, 0.2, 7.0], stats.expon(scale=0.5)),
    "weibull": ((1.5, 2.0), [0.1, 0.2, 7.0], stats.weibull_min(1.5, scale=2 ** (-1 / 1.5))),
    "bernoulli": ((0.3,), [0.0, 1.0, 1.0], stats.bernoulli(0.3)),
    "binomial": ((0.3, 7.0), [0.0, 2.0, 7.0], stats.binom(7, 0.3)),
    "poisson": ((2.5,), [0.0, 2.0, 7.0], stats.poisson(2.5)),
    "negative_binomial": ((2.5, 1.5), [0.0, 7.0, 7.0], stats.nbinom(1.5, 1.5 / 4)),
}
FLAT = np.log(1 / 200)


def flat(target):
    return drawn(target, "uniform", -100, 100)


def test_every_law_has_a_row():
    assert {*LAWS, "categorical"} == set(DISTRIBUTIONS)


@pytest.mark.parametrize("name", LAWS)
def test_laws_match_scipy_whether_arguments_are_constant_or_unknown(name):
    arguments, y, reference = LAWS[name]
    expected = (reference.logpmf if DISTRIBUTIONS[name].discrete else reference.logpdf)(y).sum()
    i, k = Plate("i", 3), Plate("k", len(arguments))
    unknown = [ref("a", place) for place in range(k.size)]
    model = graph(flat(ref("a", k)), drawn(ref("y", i), name, *unknown), drawn(ref("w", i), name, *arguments), y=y, w=y)
    assert log_density(model, {"a": np.array(arguments)}) == pytest.approx(2 * expected + k.size * FLAT, rel=1e-9)


def test_indices_of_every_kind():
    rng = np.random.default_rng(0)
    i, g, s = Plate("i", 12, start=2), Plate("g", 4), Plate("s", 3)
    b, p, x = rng.normal(size=(4, 3)), rng.dirichlet(np.ones(3), 12), rng.normal(size=(12, 3))
    group, state, y = rng.integers(4, size=12), rng.integers(3, size=12), rng.normal(size=12)
    mean = ref("b", ref("group", i), ref("state", i)) + ref("x", i, ref("state", i)) * ref("b", 3, 1)
    mean += Reduce("sum", ref("b", ref("group", i), s) * ref("x", i, s), s) + Reduce("max", ref("x", i, s), s)
    hidden = np.arange(12) % 2 == 0
    model = graph(
        flat(ref("b", g, s)),
        drawn(ref("state", i), "categorical", Along(ref("p", i, s), s)),
        drawn(ref("y", i), "normal", mean + call("equals", ref("state", i), ref("group", i)), 1),
        **{"p": p, "x": x, "group": group, "y": y, "state": np.where(hidden, -1, state)},
    )
    rows = np.arange(12)
    means = b[group, state] + x[rows, state] * b[3, 1] + (b[group] * x).sum(1) + x.max(1) + (state == group)
    expected = 12 * FLAT + (np.log(p[rows, state]) + stats.norm(means).logpdf(y))[2:].sum()
    assert log_density(model, {"b": b, "state": np.where(hidden, state, -1)}) == pytest.approx(expected)


def test_an_array_defined_in_pieces_may_read_its_own_earlier_pieces():
    i, rest, j = Plate("i", 4), Plate("i", 4, start=1), Plate("j", 3)
    model = graph(
        computed(ref("a", 0, j), 0),
        flat(ref("a", rest, 0)),
        computed(ref("a", rest, 1), 2 * ref("a", ref("before", rest), 0)),
        computed(ref("a", rest, 2), ref("a", rest, 1) + 1),
        factor(ref("f", i, j), ref("a", i, j) * ref("c", i, j), weight=ref("n", i)),
        **{"before": [0, 0, 1, 2], "c": np.arange(12.0).reshape(4, 3), "n": [1.0, 2, 3, 4]},
    )
    a = np.array([[0, 0, 0], [1.5, 0, 1], [-2, 3, 4], [7, -4, -3]])
    point = np.full((4, 3), np.nan)
    point[1:, 0] = a[1:, 0]
    expected = 3 * FLAT + (a * model.data["c"] * model.data["n"][:, None]).sum()
    assert log_density(model, {"a": point}) == pytest.approx(expected)


@pytest.mark.parametrize("source", ["z", "x"])
def test_sums_over_ranges(source):
    k, g, s = Plate("k", 6), Plate("g", 3), Plate("s", 2)
    values = np.arange(12.0).reshape(6, 2) / 10
    summed = SumRange(ref(source, k, s), k, ref("first", g), ref("last", g))
    model = graph(flat(ref("z", k, s)), factor(ref("f", g, s), summed**2), first=[0, 1, 4], last=[0, 3, 5], x=values)
    expected = sum((part.sum(0) ** 2).sum() for part in np.split(values, [1, 4]))
    assert log_density(model, {"z": values}) == pytest.approx(12 * FLAT + expected)


def test_a_long_linear_predictor():
    rng, i, slopes = np.random.default_rng(1), Plate("i", 9), range(60)
    x, b, y = rng.normal(size=(60, 9)), rng.normal(0, 0.1, 60), rng.poisson(2, 9).astype(float)
    eta = 1 - total(ref(f"b{j}") * (ref(f"x{j}", i) - 0.5) for j in slopes)
    priors = [drawn(ref(f"b{j}"), "normal", 0, j + 1) for j in slopes]
    model = graph(*priors, drawn(ref("y", i), "poisson", exp(eta)), y=y, **{f"x{j}": x[j] for j in slopes})
    expected = (
        stats.norm(0, np.arange(1, 61)).logpdf(b).sum() + stats.poisson(np.exp(1 - b @ (x - 0.5))).logpmf(y).sum()
    )
    assert log_density(model, {f"b{j}": b[j] for j in slopes}) == pytest.approx(expected)


def test_a_term_that_lacks_its_plate_counts_once_for_each_position():
    model = graph(flat(ref("a")), factor(ref("f", Plate("i", 5)), ref("a")))
    assert log_density(model, {"a": 2.0}) == pytest.approx(FLAT + 10)


def test_values_outside_their_limits_are_impossible():
    model = graph(
        drawn(ref("a"), "normal", 0, 1, truncated=(0, None)), drawn(ref("b"), "exponential", 1, below=ref("a"))
    )
    density = log_density_function(model)
    assert density({"a": 1, "b": 0.5}) == pytest.approx(stats.norm.logpdf(1) - 0.5)
    assert [density({"a": a, "b": b}) for a, b in [(1, 2), (1, -1), (-1, -2)]] == [-np.inf] * 3


def test_the_users_own_jax_keeps_its_precision():
    assert log_density(graph(drawn(ref("a"), "exponential", 1)), {"a": 1 + 1e-12}) == -1 - 1e-12
    assert jnp.ones(1).dtype == np.float32


def mixture():
    i, s = Plate("i", 4), Plate("s", 3)
    model = graph(
        flat(ref("mean", s)),
        computed(ref("weight", i, s), LogDensity(ref("y", i), law("normal", ref("mean", s), 1))),
        factor(ref("fit", i), Reduce("log_sum_exp", ref("weight", i, s), s), weight=ref("n", i)),
        drawn(ref("w", s), "poisson", exp(ref("mean", s))),
        **{"y": [0.0, 1, 3, 60], "n": [1.0, 2, 1, 1], "w": [1.0, 0, 4]},
    )
    states = UnitOutput("state", "child", "weight", np.arange(4), {}, list("abcd"), "states", ("x", "y", "z"))
    pointwise = Pointwise("child", 2, {"fit": np.array([1, 0, 0, -1]), "w": np.array([0, 1, 1])})
    mean = np.array([-1.0, 0.5, 2])
    return Program(model, (), (states,), None, pointwise), mean, stats.norm(mean).logpdf(model.data["y"][:, None])


def test_probabilities_of_summed_out_states():
    program, mean, weights = mixture()
    np.testing.assert_allclose(state_reader(program)({"mean": mean})["weight"], special.softmax(weights, axis=1))


def test_pointwise_log_likelihood_adds_each_units_elements():
    program, mean, weights = mixture()
    fit, w = special.logsumexp(weights, axis=1), stats.poisson(np.exp(mean)).logpmf([1, 0, 4])
    expected = [2 * fit[1] + fit[2] + w[0], fit[0] + w[1] + w[2]]
    np.testing.assert_allclose(pointwise_log_likelihood(program, {"mean": mean}), expected)

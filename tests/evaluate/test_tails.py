import jax
import numpy as np
import pytest
from scipy import integrate, special, stats
from support.small_graphs import computed, drawn, factor, graph, ref

from dentspec.evaluate.compiled import Compiled
from dentspec.evaluate.density import scope_at
from dentspec.evaluate.functions import FUNCTIONS
from dentspec.graph import expr
from dentspec.graph.expr import Const, LogDensity, Plate, Reduce, call, exp, law, log

ETA = np.array([-800.0, -45, -31, -29, -3, 0, 0.4, 9, 45, 600])
X = ref("x", Plate("i", len(ETA)))


def of(y, name, *arguments):
    return LogDensity(Const(y), law(name, *arguments))


def log_icloglog(x):
    return np.where(x < -700, x, np.log(-np.expm1(-np.exp(np.maximum(x, -700)))))


def log_ways(y, shape):
    return special.gammaln(y + shape) - special.gammaln(shape) - special.gammaln(y + 1)


CASES = {
    "logit 0": (of(0, "bernoulli", call("ilogit", X)), lambda x: special.log_expit(-x)),
    "logit 1": (of(1, "bernoulli", call("ilogit", X)), special.log_expit),
    "probit": (of(0, "bernoulli", call("phi", X)), lambda x: special.log_ndtr(-x)),
    "cloglog 0": (of(0, "bernoulli", call("icloglog", X)), lambda x: -np.exp(x)),
    "cloglog 1": (of(1, "bernoulli", call("icloglog", X)), log_icloglog),
    "binomial logit": (
        of(1, "binomial", call("ilogit", X), 3),
        lambda x: np.log(3) + special.log_expit(x) + 2 * special.log_expit(-x),
    ),
    "binomial probit": (
        of(1, "binomial", call("phi", X), 3),
        lambda x: np.log(3) + special.log_ndtr(x) + 2 * special.log_ndtr(-x),
    ),
    "poisson": (of(2, "poisson", exp(X)), lambda x: 2 * x - np.exp(x) - np.log(2)),
    "weibull": (of(2, "weibull", 3, exp(X)), lambda x: np.log(12) + x - 8 * np.exp(x)),
    "negative binomial": (
        of(2, "negative_binomial", exp(X), 3),
        lambda x: log_ways(2, 3) + 2 * special.log_expit(x - np.log(3)) + 3 * special.log_expit(np.log(3) - x),
    ),
    "complement": (log(1 - call("ilogit", X)), lambda x: special.log_expit(-x)),
    "failure": (log(1 - exp(-exp(X))), log_icloglog),
    "product": (log(call("phi", X) * (1 - call("phi", X))), lambda x: special.log_ndtr(x) + special.log_ndtr(-x)),
    "softplus": (call("softplus", X), lambda x: np.logaddexp(0, x)),
}


def with_slopes(expression, x):
    model = graph(drawn(X, "normal", 0, 1))

    def values(x):
        return scope_at(model, {"x": x}, [])(expression).values

    return values, Compiled(lambda x: (values(x), jax.grad(lambda x: values(x).sum())(x)), x)(x)


@pytest.mark.parametrize("name", CASES)
def test_links_are_right_far_in_the_tails(name):
    expression, reference = CASES[name]
    in_numpy, (values, slopes) = with_slopes(expression, ETA)
    np.testing.assert_allclose(values, reference(ETA), rtol=1e-11, atol=1e-13)
    np.testing.assert_allclose(in_numpy(ETA), reference(ETA), rtol=1e-11, atol=1e-13)
    np.testing.assert_allclose(slopes, (reference(ETA + 1e-5) - reference(ETA - 1e-5)) / 2e-5, rtol=1e-6, atol=1e-8)


def log_between(a, b):
    nearest = np.clip(0, a, b)
    area = integrate.quad(lambda x: np.exp((nearest - x) * (nearest + x) / 2), a, b, epsabs=0, epsrel=1e-12)[0]
    return np.log(area) + stats.norm.logpdf(nearest)


@pytest.mark.parametrize("width", [1e-4, 1.5])
def test_log_phi_between_matches_quadrature(width):
    _, (values, slopes) = with_slopes(call("log_phi_between", X, X + width), ETA)
    expected = np.array([log_between(a, a + width) for a in ETA])
    np.testing.assert_allclose(values, expected, rtol=1e-10)
    ends = [np.exp(stats.norm.logpdf(ETA + shift) - expected) for shift in (0, width)]
    np.testing.assert_allclose(slopes, ends[1] - ends[0], rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("end", [1e10, np.inf])
def test_log_phi_between_with_an_open_end(end):
    _, (values, slopes) = with_slopes(call("log_phi_between", X, end), ETA)
    np.testing.assert_allclose(values, special.log_ndtr(-ETA), rtol=1e-12, atol=1e-15)
    np.testing.assert_allclose(slopes, -np.exp(stats.norm.logpdf(ETA) - special.log_ndtr(-ETA)), rtol=1e-8, atol=1e-300)


def test_a_state_of_probability_zero_leaves_the_gradient_finite():
    s = Plate("s", 2)
    weight = computed(ref("w", s), log(ref("a") * ref("allowed", s)))
    fit = factor(ref("f"), Reduce("log_sum_exp", ref("w", s), s))
    model = graph(drawn(ref("a"), "normal", 0, 1), weight, fit, allowed=[0.0, 1])
    slope = Compiled(jax.grad(lambda a: scope_at(model, {"a": a}, [fit.log_value])(fit.log_value).values), 0.25)
    assert float(slope(0.25)) == pytest.approx(4)


def test_every_function_of_the_graph_is_known():
    assert set(FUNCTIONS) >= expr.FUNCTIONS

"""Every distribution, function and primitive on both targets, against SciPy.

Each case is a graph, and the log density that it should have at each of some points.
"""

import numpy as np
import pytest
from scipy import special, stats
from support.oracles import jags_log_density, nimble_log_densities
from support.scipy_references import CALLS, LAWS
from support.small_graphs import arrays, computed, drawn, factor, graph, ref

from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import (
    FUNCTIONS,
    Along,
    Const,
    LogDensity,
    Plate,
    Position,
    Reduce,
    SumRange,
    call,
    exp,
    law,
    log,
)

i, j, k = Plate("i", 4, stop_name="n"), Plate("j", 2, stop_name="n_group"), Plate("k", 3)
a, b = ref("a"), ref("b")
normal = stats.norm.logpdf


def case(model, expected, *points):
    return model, [arrays(point) for point in points], [expected(**arrays(point)) for point in points]


def law_case(name):
    """The law after `~`, and as a function with and without the log, each with its own weight."""
    values, y, scipy = LAWS[name]
    arguments = [ref("given", place) * a if value % 1 else Const(value) for place, value in enumerate(values)]
    density = LogDensity(ref("y"), law(name, *arguments))
    model = graph(
        drawn(a, "normal", 0, 1),
        drawn(ref("y"), name, *arguments),
        factor(ref("f"), 2 * density + 5 * log(exp(density) + 1)),
        given=values,
        y=y,
    )
    return case(model, lambda a: normal(a) + 3 * scipy(y) + 5 * np.log(np.exp(scipy(y)) + 1), {"a": 1.0})


def call_case(name):
    scipy, tried = CALLS[name]
    rows, places = Plate("i", len(tried)), range(len(tried[0]))
    model = graph(
        drawn(ref("x", rows, Plate("j", len(places))), "uniform", -1000, 1000),
        computed(ref("value", rows), call(name, *(ref("x", rows, place) for place in places))),
        factor(ref("f", rows), ref("value", rows) * ref("distinct", rows)),
        distinct=1.0 + np.arange(len(tried)),
    )
    total = sum(weight * scipy(*arguments) for weight, arguments in enumerate(tried, 1))
    return case(model, lambda x: total - x.size * np.log(2000), {"x": tried})


def truncation():
    model = graph(
        drawn(a, "student_t", 3, 0, 2.5, truncated=(0, None)),
        drawn(b, "normal", 0, 2, truncated=(-1, 3)),
        drawn(ref("u"), "normal", 0, 1, truncated=(None, 0)),
    )

    def expected(a, b, u):
        return stats.t(3, 0, 2.5).logpdf(a) + stats.truncnorm(-0.5, 1.5, 0, 2).logpdf(b) + normal(u) + 2 * np.log(2)

    return case(model, expected, {"a": 0.4, "b": 2.0, "u": -1.0})


def censoring():
    """Exact, right-, left- and interval-censored times in one array, and limits that are unknown."""
    runs = [Plate("i", 2 * run + 2, 2 * run) for run in range(4)]
    limits = [{}, {"above": ref("lower", runs[1])}, {"below": ref("upper", runs[2])}]
    limits.append({"above": ref("lower", runs[3]), "below": ref("upper", runs[3])})
    times = np.array([1.0, 2.0, 1.5, 2.5, 0.5, 1.0, 1.5, 3.0])
    is_exact = np.arange(8) < 2
    model = graph(
        drawn(a, "exponential", 1),
        *(drawn(ref("time", run), "weibull", 2, a, **limit) for run, limit in zip(runs, limits, strict=True)),
        drawn(b, "normal", 0, 1, above=-a, below=a),
        time=np.where(is_exact, times, np.nan),
        lower=times - 0.1,
        upper=[*(times[:-1] + 0.1), np.inf],
    )

    def expected(a, b, time):
        return -a + normal(b) + stats.weibull_min(2, scale=a**-0.5).logpdf(times).sum()

    return case(model, expected, {"a": 0.7, "b": 0.5, "time": np.where(is_exact, np.nan, times)})


def factors():
    weights, x = np.array([1.0, 5.0, 2.0, 3.0]), np.array([0.1, 0.5, 0.9, 0.2])
    p, w = call("ilogit", a * ref("x", i)), ref("w", i)
    model = graph(
        drawn(a, "normal", 0, 1),
        factor(ref("ones", i), log(p), is_probability=True),
        factor(ref("many", i), log(p), w, is_probability=True),
        factor(ref("zeros", i), -(a**2) * ref("x", i) + log(p) - 2 * p, w, is_probability=True),
        factor(ref("sharp", i), LogDensity(a, law("normal", a, 1e-200 * ref("x", i) + 1e-100)), w),
        factor(ref("parts", 0), log(exp(a) + 2), Const(3)),
        factor(ref("parts", 1), call("log_phi_between", a, np.inf), is_probability=True),
        factor(ref("parts", 2), call("log_phi_between", -np.inf, a), Const(2), is_probability=True),
        x=x,
        w=weights,
    )

    def expected(a):
        p = special.expit(a * x)
        weighted = weights @ (2 * np.log(p) - a**2 * x - 2 * p + normal(0, 0, 1e-100))
        parts = 3 * np.log(np.exp(a) + 2) + stats.norm.logsf(a) + 2 * stats.norm.logcdf(a)
        return normal(a) + np.log(p).sum() + weighted + parts

    return case(model, expected, {"a": 0.7}, {"a": -12.0})


def vectors():
    design, group = np.arange(12.0).reshape(4, 3) / 7, np.array([1, 0, 0, 1])
    pair, beta = Plate("k", 3, 1), ref("beta", k)
    terms = [
        Reduce("sum", ref("X", i, k) * beta, k),
        Reduce("sum", ref("X", i, k), k),
        Reduce("max", beta, k),
        Reduce("log_sum_exp", ref("state", ref("group", i), k), k),
        Reduce("log_sum_exp", ref("state", ref("group", i), pair), pair),
    ]
    model = graph(
        drawn(beta, "normal", 0, 1),
        computed(ref("state", j, k), 300 * beta * ref("X", j, k)),
        computed(ref("eta", i), sum(weight * term for weight, term in enumerate(terms, 1))),
        computed(ref("total", j), SumRange(ref("eta", i), i, ref("first", j), ref("last", j))),
        factor(ref("f", j), ref("total", j) * ref("X", j, 1)),
        X=design,
        group=group,
        first=[0, 3],
        last=[2, 3],
    )

    def expected(beta):
        state = (300 * beta * design[:2])[group]
        eta = design @ beta + 2 * design.sum(1) + 3 * beta.max()
        eta += 4 * special.logsumexp(state, 1) + 5 * special.logsumexp(state[:, 1:], 1)
        return normal(beta).sum() + eta[:3].sum() * design[0, 1] + eta[3] * design[1, 1]

    return case(model, expected, {"beta": [0.01, -0.002, 0.003]}, {"beta": [-9.0, -12.0, -15.0]}, {"beta": [4.0, 5, 5]})


def categories():
    table, shift = np.array([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1], [0.1, 0.1, 0.8]]), np.array([0.5, -1.0, 2.0])
    z, y, folded = ref("z", i), np.array([2, 0, 1, 1]), np.array([2, 2, 0])
    row = Along(ref("table", z, k), k)
    model = graph(
        drawn(z, "categorical", Along(ref("table", 0, k), k)),
        drawn(ref("y", i), "categorical", row),
        computed(ref("same", i), call("equals", z, Position(1)) - call("equals", z, ref("guess", i))),
        factor(ref("f", i), ref("shift", z) * 3 + ref("shift", ref("folded", z)) + ref("same", i)),
        factor(ref("g", i), 2 * LogDensity(ref("guess", i), law("categorical", row))),
        factor(ref("h", i), Reduce("sum", ref("table", z, k) * ref("shift", k), k)),
        table=table,
        shift=shift,
        folded=folded,
        z=[-1, 2, -1, -1],
        y=y,
        guess=y,
    )

    def expected(z):
        z = np.where(z < 0, 2, z)
        terms = np.log(table[0, z]) + 3 * np.log(table[z, y]) + 3 * shift[z] + shift[folded[z]] + table[z] @ shift
        return (terms + (z == 1) - (z == y)).sum()

    return case(model, expected, {"z": [0, -1, 1, 2]}, {"z": [2, -1, 0, 1]})


def indicators():
    values = np.array([0.5, -1.0, 2.0])
    model = graph(
        drawn(ref("z", j), "categorical", Along(ref("chance", k), k)),
        computed(ref("takes", j, k), call("equals", ref("z", j), k)),
        factor(ref("f", j), Reduce("sum", ref("takes", j, k) * ref("values", k), k) * ref("takes", 0, 2)),
        chance=np.full(3, 1 / 3),
        values=values,
    )
    return case(model, lambda z: 2 * np.log(1 / 3) + values[z].sum() * (z[0] == 2), {"z": [2, 1]}, {"z": [0, 2]})


def normal_intervals():
    """Ends that share a mean and an sd: around the mean, far in each tail, and with one end out of all reach."""
    low, high = np.array([-0.2, -9.0, 8.0, 0.1]), np.array([0.9, -8.5, 8.01, 1e300])
    ends = ((ref(end, i) - (a + 1)) / b for end in ("low", "high"))
    model = graph(
        drawn(a, "normal", 0, 1),
        drawn(b, "exponential", 1),
        factor(ref("f", i), call("log_phi_between", *ends), is_probability=True),
        low=low,
        high=high,
    )

    def expected(a, b):
        law = stats.norm(a + 1, b)
        mass = np.where(low > a + 1, law.sf(low) - law.sf(high), law.cdf(high) - law.cdf(low))
        return normal(a) - b + np.log(mass).sum()

    return case(model, expected, {"a": -0.7, "b": 0.3}, {"a": -1.5, "b": 2.0})


def recursion():
    later = Plate("t", 4, 1, "n")
    model = graph(
        computed(ref("x", 0), 0.1),
        drawn(ref("x", later), "normal", ref("x", later - 1), 2),
        drawn(b, "normal", ref("x", Position(3) - 1), 1),
    )

    def expected(x, b):
        return normal(np.diff([0.1, *x[1:]]), 0, 2).sum() + normal(b - x[2])

    return case(model, expected, {"x": [np.nan, 2.0, -1.0, 0.5], "b": 0.3})


def single_elements():
    row, unit, only = Plate("i", 1, stop_name="n"), Plate("j", 1, stop_name="n_unit"), Plate("k", 1)
    beta = ref("beta", only)
    mean = Reduce("sum", ref("X", row, only) * beta, only) + ref("u", ref("unit", row))
    model = graph(
        drawn(beta, "normal", 0, 1),
        drawn(ref("u", unit), "normal", Reduce("log_sum_exp", beta, only), 1),
        drawn(ref("z", row), "categorical", Along(ref("certain", only), only)),
        computed(ref("mu", row), mean + Reduce("max", beta, only)),
        drawn(ref("y", row), "normal", ref("mu", row), ref("spread", ref("z", row))),
        factor(ref("f", unit), SumRange(ref("mu", row), row, ref("unit", unit), ref("unit", unit)), ref("w", unit)),
        **{"X": [[3.0]], "unit": [0], "certain": [1.0], "spread": [2.0], "y": [0.3], "w": [2.0]},
    )

    def expected(beta, u, z):
        mu = 4 * beta + u
        return (normal(beta) + normal(u - beta) + normal(0.3, mu, 2) + 2 * mu).item()

    return case(model, expected, {"beta": [0.4], "u": [-0.7], "z": [0]})


def brackets():
    """Random arithmetic, whose value depends on every bracket that was kept or dropped."""
    rng, values = np.random.default_rng(1), np.array([0.7, -1.3, 2.1])
    operations = [
        *(lambda x, y: x + y, lambda x, y: x - y, lambda x, y: x * y, lambda x, y: x / (y**2 + 1)),
        *(lambda x, y: -x / y, lambda x, y: x / -y, lambda x, y: (-x) ** 2 - -2 * y, lambda x, y: -(x**2) * -y),
    ]

    def tree(depth):
        if depth == 0:
            place = int(rng.integers(3))
            return ref("x", place) + 0.1, values[place] + 0.1
        (left, x), (right, y) = tree(depth - 1), tree(int(rng.integers(depth)))
        operation = operations[rng.integers(len(operations))]
        return (operation(left, right), operation(x, y)) if abs(y) > 0.01 else (left, x)

    trees = [(expression, value) for expression, value in (tree(4) for _ in range(14)) if abs(value) < 1000]
    model = graph(
        drawn(ref("x", k), "normal", 0, 1),
        *(factor(ref("f", place), expression) for place, (expression, _) in enumerate(trees)),
    )
    return case(model, lambda x: normal(x).sum() + sum(value for _, value in trees), {"x": values})


PRIMITIVES = (
    *(truncation, censoring, factors, vectors, categories, indicators),
    *(normal_intervals, recursion, single_elements, brackets),
)
CASES = {
    **{name: law_case(name) for name in LAWS},
    **{name: call_case(name) for name in CALLS},
    **{build.__name__: build() for build in PRIMITIVES},
}


@pytest.fixture(scope="module")
def by_nimble():
    return dict(zip(CASES, nimble_log_densities([(model, points) for model, points, _ in CASES.values()]), strict=True))


def test_the_tables_are_covered():
    assert {*LAWS, "categorical"} == set(DISTRIBUTIONS)
    assert set(CALLS) == FUNCTIONS


@pytest.mark.parametrize("name", CASES)
def test_jags_agrees_with_scipy(name):
    model, points, expected = CASES[name]
    assert jags_log_density(model, points) == pytest.approx(expected, rel=1e-11, abs=1e-8)


@pytest.mark.parametrize("name", CASES)
def test_nimble_agrees_with_scipy(name, by_nimble):
    assert by_nimble[name] == pytest.approx(CASES[name][2], rel=1e-11, abs=1e-8)

"""One bundle, run for real by each runner. Its posterior has a closed form."""

import csv
import io

import numpy as np
import pytest
from support.oracles import run_bundle, write_files
from support.scipy_references import CALLS, LAWS
from support.small_graphs import computed, drawn, graph, ref

from dentspec.emit.bundle import bundle
from dentspec.emit.rdump import r_dump
from dentspec.graph.expr import Along, LogDensity, Plate, Reduce, SumRange, call, law, total
from dentspec.graph.program import Output, Program

AWKWARD = 'âge "a, b"\n\'); stop("ran") # \\ */ \u202e\x1a\r quit(status = 1)'
GROUP = np.repeat(np.arange(15), 2)
RNG = np.random.default_rng(1)
X = 10 + RNG.normal(size=30)  # far from 0, so that the intercept and the slope are strongly correlated
Y = np.where(np.arange(30) == 4, np.nan, 1 + 0.5 * X + RNG.normal(size=30))
CENTERS, WEIGHTS = np.array([-1.0, 0.5, 2.0]), np.array([0.2, 0.3, 0.5])


def arithmetic(one):
    """A sum over every density and function, which only a real C++ build puts to the test, and its value."""
    terms = [
        (LogDensity(y * one, law(name, *(value * one for value in values))), scipy(y))
        for name, (values, y, scipy) in LAWS.items()
    ]
    terms += [(call(name, *(x * one for x in tried[0])), scipy(*tried[0])) for name, (scipy, tried) in CALLS.items()]
    return total(term for term, _ in terms), sum(value for _, value in terms)


def program():
    i, j, k = Plate("i", 30, stop_name="n_row"), Plate("j", 15, stop_name="n_child"), Plate("k", 3)
    m, s, z = Plate("m", 2), Plate("s", 1), ref("z")
    mean = ref("y.Intercept") + ref("y.slope", 1) * ref("x", i) + ref("y.child", ref("child", i))
    vectors = SumRange(ref("centers", k), k, ref("first", m), ref("last", m))
    vectors += Reduce("log_sum_exp", ref("centers", k), k) + Reduce("sum", ref("table", z, k) * ref("centers", k), k)
    model = graph(
        drawn(ref("y.Intercept"), "normal", 0, 10),
        computed(ref("y.slope", 0), 0),
        drawn(ref("y.slope", 1), "normal", 0, 10, note=AWKWARD),
        drawn(ref("y.child", j), "normal", 0, 0.5),
        drawn(ref("y", i), "normal", mean, 1),
        drawn(z, "categorical", Along(ref("weights", k), k)),
        drawn(ref("w"), "normal", ref("centers", z), 1),
        computed(ref("is.last"), call("equals", z, ref("last", 1))),
        drawn(ref("time", s), "exponential", 2, above=ref("lower", s), below=ref("upper", s)),
        computed(ref("vectors", m), vectors),
        drawn(ref("one"), "bernoulli", 1),  # an unknown, or the engines would work the sum out beforehand
        computed(ref("arithmetic"), arithmetic(ref("one"))[0]),
        title=AWKWARD,
        sections={"main": AWKWARD},
        **{"x": X, "y": Y, "child": GROUP, "weights": WEIGHTS, "centers": CENTERS, "w": 1.0},
        **{"first": [0, 2], "last": [1, 2], "table": [[1.0, 2.0, 4.0]] * 3, "lower": [3.0], "upper": [np.inf]},
    )
    outputs = (
        Output("y.Intercept", None, ref("y.Intercept")),
        Output("y.x", "NA", ref("y.slope", 0)),
        Output("y.x", 'â "b"\nc', ref("y.slope", 1)),
        Output("=1+1", None, ref("is.last")),
        Output("time", None, ref("time", 0)),
        Output("vectors", "1", ref("vectors", 0)),
        Output("vectors", "2", ref("vectors", 1)),
        Output("arithmetic", None, ref("arithmetic")),
        Output("NA", None, ref("arithmetic")),
    )

    def starts(rng):
        return {
            "y.Intercept": np.array(rng.normal()),
            "y.slope": np.array([np.nan, rng.normal()]),
            "y.child": rng.normal(size=15),
            "y": np.where(np.isnan(Y), 6.0, np.nan),
            "one": np.array(1.0),
            "z": np.array(rng.integers(3)),
            "time": 3 + rng.uniform(size=1),
        }

    return Program(model, outputs, (), starts)


def posterior():
    seen = ~np.isnan(Y)
    design = np.column_stack([np.ones(30), X, np.eye(15)[GROUP]])[seen]
    covariance = np.linalg.inv(design.T @ design + np.diag([0.01] * 2 + [4] * 15))
    means, sds = covariance @ design.T @ Y[seen], np.sqrt(np.diag(covariance))
    odds = WEIGHTS * np.exp(-0.5 * (1 - CENTERS) ** 2)
    last, shared = odds[2] / odds.sum(), np.log(np.exp(CENTERS).sum()) + CENTERS @ [1, 2, 4]
    names = [output.name for output in program().outputs]
    names[3] = "'=1+1"
    exact = [(means[0], sds[0]), (0, 0), (means[1], sds[1]), (last, np.sqrt(last * (1 - last))), (3.5, 0.5)]
    exact += [(shared - 0.5, 0), (shared + 2, 0), *[(arithmetic(ref("one"))[1], 0)] * 2]
    return dict(zip(names, exact, strict=True))


@pytest.mark.parametrize(("target", "runner"), [("jags", "jags"), ("jags", "rjags"), ("nimble", "nimble")])
def test_a_bundle_gives_the_exact_posterior(target, runner, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")  # the hardest locale for labels that are not ASCII
    write_files(tmp_path, bundle(program(), target, chains=2, warmup=1000, draws=4000))
    summary, exact = run_bundle(tmp_path, runner), posterior()
    assert list(summary) == list(exact)
    for name, (mean, sd) in exact.items():
        assert summary[name] == pytest.approx((mean, sd), abs=0.1 * sd + 1e-5 * abs(mean)), name  # CODA has 6 digits


@pytest.mark.parametrize("target", ["jags", "nimble"])
def test_the_seed_fixes_the_files_and_chains_start_apart(target):
    files = bundle(program(), target, chains=3)
    assert files == bundle(program(), target, chains=3)
    assert files["inits1.R"] != bundle(program(), target, chains=3, seed=2)["inits1.R"]
    assert len({files[f"inits{chain}.R"].splitlines()[0] for chain in (1, 2, 3)}) == 3
    assert "HOLDS THE DATA" in files["README.txt"]


def test_the_key_names_each_node_and_holds_no_formula():
    rows = list(csv.reader(io.StringIO(bundle(program(), "jags")["key.csv"])))
    assert rows[0] == ["node", "parameter"]
    assert rows[3][0] == "y.slope[2]"
    assert rows[4] == ["is.last", "'=1+1"]


def test_data_are_exact_and_in_column_order():
    text = r_dump({"a": np.array([[0.1 + 0.2, np.nan], [1e-300, 10.0]]), "n": np.array(100.0)})
    assert text == '"a" <- structure(c(0.30000000000000004, 1e-300, NA, 10),\n  .Dim = c(2L, 2L))\n"n" <- 100\n'

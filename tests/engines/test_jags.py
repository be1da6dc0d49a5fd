from dataclasses import replace

import numpy as np
import pytest
from engine_programs import Y, defined, drawn, groups, posterior_of_mu, program, unit_output
from scipy import stats

from dentspec.engines import jags, schedule, workers
from dentspec.engines.chains import Task
from dentspec.engines.run import sample, sample_pooled
from dentspec.engines.settings import Settings
from dentspec.errors import DentspecError
from dentspec.graph.expr import Along, Const, LogDensity, Plate, Position, Reduce, Ref, call, law
from dentspec.graph.nodes import Factor
from dentspec.graph.program import Output


@pytest.mark.parametrize("use_glm", [True, False])
def test_a_normal_hierarchy_has_its_closed_form_posterior(use_glm):
    run = sample(replace(groups(), use_glm=use_glm), "jags", Settings(seed=1, ess=4000))
    (mean, sd), mu = posterior_of_mu(), run.draws.outputs[:, :, 0]
    assert run.converged
    assert min(run.assessments[0].diagnostics[1:3]) >= 4000
    assert (mu.mean(), mu.std()) == pytest.approx((mean, sd), abs=0.03)
    np.testing.assert_allclose(run.draws.outputs[:, :, 3], mu + 20)
    effects = run.units[0]
    spread = np.sqrt(1 / 2 + sd**2 / 4)
    np.testing.assert_allclose(effects.columns["", "mean"], (Y + mean) / 2, atol=0.04)
    np.testing.assert_allclose(effects.columns["", "sd"], effects.draws.std(axis=(0, 1), ddof=1))
    np.testing.assert_allclose(effects.columns["", "q97.5"], np.quantile(effects.draws, 0.975, axis=(0, 1)))
    np.testing.assert_allclose(effects.columns["", "q2.5"], (Y + mean) / 2 - 1.96 * spread, atol=0.1)
    # Each snapshot belongs to the draw beside it: given the effects, mu has a known and smaller spread.
    assert (mu - effects.draws.sum(axis=2) / 6.25).std() == pytest.approx(0.4, abs=0.02)


def test_a_seed_gives_one_fit_on_any_number_of_cores(monkeypatch):
    # Block and slice samplers, and thinned snapshots of a node on which nothing observed depends.
    i, sd = Plate("i", 40), Ref("sd")
    nodes = [
        drawn(sd, "uniform", 0, 3),
        drawn(Ref("effect", (i,)), "normal", 0, sd),
        drawn(Ref("y", (i,)), "binomial", call("ilogit", Ref("effect", (i,))), 10),
        drawn(Ref("new", (i,)), "normal", 0, sd),
    ]
    data, units = {"y": np.arange(40.0) % 11}, [unit_output("new", "new", [5, 39])]
    model = program(nodes, data, [Output("sd", None, sd)], lambda rng: {"sd": np.array(rng.uniform(1, 2))}, units)
    monkeypatch.setattr(schedule, "_LARGE_SNAPSHOT", 10)
    runs = []
    for cores, seed in [(1, 1), (3, 1), (2, 2)]:
        monkeypatch.setattr(workers, "usable_cores", lambda cores=cores: cores)
        runs.append(sample(model, "jags", Settings(seed=seed, ess=1000)))
    assert runs[0].draws.snapshots_thinned
    np.testing.assert_array_equal(runs[0].draws.outputs, runs[1].draws.outputs)
    np.testing.assert_array_equal(runs[0].units[0].draws, runs[1].units[0].draws)
    assert len({run.draws.outputs[chain, 0, 0] for run in runs[1:] for chain in range(4)}) == 8


def test_draws_do_not_depend_on_the_chunks():
    base = groups()
    graph = replace(base.graph, nodes=(*base.graph.nodes, drawn(Ref("new"), "normal", Ref("mu"), 1)))
    task, start = Task(graph, (Ref("mu"),), ("new",), use_glm=False), base.starts(np.random.default_rng(1))
    whole, pieces = (jags.sampler(task).chain(start, 7, 0) for _ in range(2))
    expected = whole.advance(12, range(0, 12, 4))
    chunks = [pieces.advance(3, range(0, 3, 4)), pieces.advance(1, range(0)), pieces.advance(8, range(0, 8, 4))]
    np.testing.assert_array_equal(np.concatenate([chunk.outputs for chunk in chunks]), expected.outputs)
    np.testing.assert_array_equal(
        np.concatenate([chunks[0].nodes["new"], chunks[2].nodes["new"]]), expected.nodes["new"]
    )


def test_elements_of_a_matrix_and_discrete_units_are_read_in_their_places():
    row, column, i, k = Plate("r", 2), Plate("c", 3), Plate("i", 3), Plate("k", 3)
    nodes = [
        drawn(Ref("m", (row, column)), "normal", Ref("centre", (row, column)), 0.01),
        drawn(Ref("kind", (i,)), "categorical", Along(Ref("p", (k,)), k)),
        drawn(Ref("flag", (i,)), "bernoulli", 0.3),
    ]
    data = {
        "centre": np.arange(6.0).reshape(2, 3),
        "p": np.array([0.1, 0.2, 0.7]),
        "kind": np.array([1, -1, 0]),
        "flag": np.array([np.nan, 1, 0]),
    }
    outputs = [Output("m", f"{r}{c}", Ref("m", (Position(r), Position(c)))) for r, c in [(0, 2), (1, 0)]]
    units = [
        unit_output("kind", "kind", [1, 0, 1], reading="category", categories=("a", "b", "c")),
        unit_output("flag", "flag", [0, 1, 2]),
    ]
    start = {"m": data["centre"], "kind": np.array([-1, 2, -1]), "flag": np.array([1, np.nan, np.nan])}
    run = sample(program(nodes, data, outputs, lambda rng: start, units), "jags", Settings(seed=1, draws=1000))
    np.testing.assert_allclose(run.draws.outputs.mean(axis=(0, 1)), [2, 3], atol=0.01)
    kinds = [run.units[0].columns[category, "probability"] for category in "abc"]
    np.testing.assert_allclose(kinds, [[0.1, 0, 0.1], [0.2, 1, 0.2], [0.7, 0, 0.7]], atol=0.03)
    np.testing.assert_allclose(run.units[1].columns["", "probability"], [0.3, 1, 0], atol=0.03)


def test_states_that_are_summed_out_get_their_posterior_probabilities():
    y, i, k, mu = np.array([-0.5, 1.5, 3.0]), Plate("i", 3), Plate("k", 2), Ref("mu")
    weight = Ref("weight", (i, k))
    nodes = [
        drawn(mu, "normal", 2, 1),
        defined(weight, LogDensity(Ref("y", (i,)), law("normal", mu * Ref("state", (k,)), 1))),
        Factor(
            target=Ref("mixed", (i,)),
            section="model",
            log_value=Reduce("log_sum_exp", weight, k),
            weight=Const(1.0),
            is_probability=True,
        ),
    ]
    units = [unit_output("true", "weight", [2, 0, 1], reading="states")]
    data = {"y": y, "state": np.array([0.0, 1.0])}
    mixture = program(nodes, data, [Output("mu", None, mu)], lambda rng: {"mu": np.array(rng.normal(2))}, units)
    run = sample(mixture, "jags", Settings(seed=1))
    grid = np.linspace(-4, 8, 2001)[:, None]
    first, second = stats.norm.pdf(y), stats.norm.pdf(y, grid)
    posterior = stats.norm.pdf(grid[:, 0], 2) * (first + second).prod(axis=1)
    expected = np.average(second / (first + second), axis=0, weights=posterior)
    np.testing.assert_allclose(run.units[0].columns["", "probability"], expected[[2, 0, 1]], atol=0.02)


def test_a_jags_error_is_explained():
    nodes = [drawn(Ref("top"), "uniform", 0, 1), drawn(Ref("y"), "uniform", 0, Ref("top"))]
    impossible = program(nodes, {"y": np.array(5.0)}, [Output("top", None, Ref("top"))], lambda rng: {"top": 0.5})
    with pytest.raises(DentspecError, match=r"JAGS could not start: .*node y.*inconsistent"):
        sample(impossible, "jags", Settings(seed=1))


def shifted(shift):
    base = groups(Y + shift)
    graph = replace(
        base.graph,
        nodes=(*base.graph.nodes, defined(Ref("shift"), Ref("given"))),
        data=base.graph.data | {"given": np.array(shift)},
    )
    return replace(base, graph=graph, outputs=(base.outputs[0], Output("shift", None, Ref("shift"))))


def test_pooled_fits_are_judged_alone_and_weigh_equally():
    shifts = [-10.0, 0.0, 4.0]
    run = sample_pooled([shifted(shift) for shift in shifts], "jags", Settings(seed=1))
    mu, shift = run.draws.outputs.reshape(-1, 2).T
    means = np.array([posterior_of_mu(Y + each)[0] for each in shifts])
    assert run.converged
    assert run.assessments[0].diagnostics.r_hat <= 1.01
    assert run.assessments[0].diagnostics.ess_bulk >= 400
    assert [np.mean(shift == each) for each in shifts] == [1 / 3] * 3
    np.testing.assert_allclose([mu[shift == each].mean() for each in shifts], means, atol=0.1)
    assert run.assessments[1].diagnostics.mcse == pytest.approx(stats.sem(shifts))
    np.testing.assert_allclose(run.units[0].columns["", "mean"], (Y + np.mean(shifts) + means.mean()) / 2, atol=0.1)

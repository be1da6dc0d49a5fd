import subprocess
import sys

import numpy as np
import pytest
from engine_programs import groups, posterior_of_mu
from scipy import stats
from support.small_graphs import computed, drawn, factor, graph, ref

from dentspec.engines import nuts
from dentspec.engines.chains import Task
from dentspec.engines.nuts_metric import Estimator, dense_size
from dentspec.engines.run import sample
from dentspec.engines.settings import Settings
from dentspec.errors import DentspecError
from dentspec.evaluate import compiled
from dentspec.graph.expr import Plate, Reduce, call, exp, log

NONE = range(0)


def sampler(model, *outputs, nodes=()):
    return nuts.sampler(Task(model, outputs, nodes, use_glm=False))


def warmed(sampler, start, seed=1, warmup=nuts.WARMUP):
    chain = sampler.chain(start, seed, warmup)
    chain.warm(warmup)
    return chain


@pytest.fixture(scope="module")
def regression():
    """Nearly collinear covariates whose scales span six orders of magnitude, and the exact posterior."""
    rng, i, j = np.random.default_rng(0), Plate("i", 200), Plate("j", 5)
    x = (rng.normal(size=(200, 1)) + 0.05 * rng.normal(size=(200, 5))) * np.logspace(-3, 3, 5)
    y = rng.normal(size=200)
    model = graph(
        drawn(ref("b", j), "normal", 0, 1e4),
        computed(ref("mean", i), Reduce("sum", ref("x", i, j) * ref("b", j), j)),
        drawn(ref("y", i), "normal", ref("mean", i), 1),
        x=x,
        y=y,
    )
    covariance = np.linalg.inv(x.T @ x + 1e-8 * np.eye(5))
    outputs = ref("b", 0), ref("mean", 7), *(ref("b", k) for k in range(1, 5))
    return sampler(model, *outputs, nodes=("b", "mean")), covariance @ x.T @ y, covariance


def test_a_badly_conditioned_regression_is_sampled_exactly_and_cheaply(regression):
    made, mean, covariance = regression
    chunk = warmed(made, {"b": np.zeros(5)}).advance(4000, NONE)
    white = np.linalg.solve(np.linalg.cholesky(covariance), (np.delete(chunk.outputs, 1, axis=1) - mean).T)
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=0.08)
    np.testing.assert_allclose(np.cov(white), np.eye(5), atol=0.12)
    assert chunk.stats["n_steps"].mean() < 10 and not chunk.stats["diverging"].any()


def test_draws_depend_on_the_seed_and_not_on_the_chunks(regression):
    made, start = regression[0], {"b": np.zeros(5)}
    whole = warmed(made, start).advance(1100, NONE).outputs
    chain = made.chain(start, 1, nuts.WARMUP)
    for sweeps in (1, 12, nuts.WARMUP - 13):
        chain.warm(sweeps)
    parts = [chain.advance(sweeps, range(1)).outputs for sweeps in (1, 1050, 49)]
    np.testing.assert_array_equal(np.concatenate(parts), whole)
    assert not np.isin(warmed(made, start, seed=2).advance(5, NONE).outputs, whole).any()


@pytest.mark.parametrize("warmup", [0, 1, 7])
def test_snapshots_belong_to_their_sweeps_after_any_warm_up(regression, warmup):
    chunk = warmed(regression[0], {"b": regression[1]}, warmup=warmup).advance(9, range(1, 9, 4))
    np.testing.assert_allclose(chunk.nodes["b"][:, 0], chunk.outputs[[1, 5], 0])
    np.testing.assert_allclose(chunk.nodes["mean"][:, 7], chunk.outputs[[1, 5], 1])
    assert len(np.unique(chunk.outputs[:, 0])) > 1


def test_limits_that_depend_on_an_unknown():
    """Two uniform rates whose sum exceeds 1: each is then beta(2, 1)."""
    model = graph(drawn(ref("se"), "beta", 1, 1), drawn(ref("sp"), "beta", 1, 1, above=1 - ref("se")))
    draws = warmed(sampler(model, ref("se"), ref("sp")), {"se": 0.8, "sp": 0.8}).advance(6000, NONE).outputs
    assert (draws.sum(axis=1) > 1).all()
    for rate in draws[::4].T:
        assert stats.kstest(rate, stats.beta(2, 1).cdf).pvalue > 0.001


def test_divergences_are_tuned_away_where_a_smaller_step_suffices():
    i = Plate("i", 3)
    funnel = graph(drawn(ref("v"), "normal", 0, 0.8), drawn(ref("x", i), "normal", 0, exp(ref("v"))))
    made = sampler(funnel, ref("v"))
    chunks = [warmed(made, {"v": 0.0, "x": np.ones(3)}, seed).advance(1000, NONE) for seed in range(1, 5)]
    assert not any(chunk.stats["diverging"].any() for chunk in chunks)
    assert max(chunk.stats["acceptance_rate"].mean() for chunk in chunks) > 0.93


def test_divergences_at_a_cliff_are_reported():
    cliff = graph(drawn(ref("a"), "normal", 0, 1), factor(ref("f"), -1e6 * call("less", 0.5, ref("a"))))
    assert warmed(sampler(cliff, ref("a")), {"a": 0.0}).advance(100, NONE).stats["diverging"].any()


def test_no_step_size_makes_trajectories_miss_their_turn_among_many_unknowns():
    made = sampler(graph(drawn(ref("z", Plate("i", 2000)), "normal", 0, 1)), ref("z", 0), nodes=("z",))
    for seed in range(1, 5):
        chunk = warmed(made, {"z": np.zeros(2000)}, seed).advance(200, range(0, 200, 4))
        assert (chunk.stats["n_steps"] * chunk.stats["step_size"]).max() < 3 * np.pi
        assert chunk.nodes["z"].var() == pytest.approx(1, abs=0.03)


def test_trajectories_of_a_set_length_sample_many_skewed_unknowns_exactly():
    made = sampler(graph(drawn(ref("x", Plate("i", 600)), "gamma", 2, 1)), ref("x", 0), nodes=("x",))
    chunk = warmed(made, {"x": np.ones(600)}).advance(1500, range(0, 1500, 10))
    assert (chunk.stats["tree_depth"] == 1).all() and (chunk.stats["n_steps"] > 1).all()
    assert stats.kstest(chunk.nodes["x"].ravel(), stats.gamma(2).cdf).pvalue > 0.001


def test_trees_remain_where_many_unknowns_lie_on_ridges_that_the_metric_misses():
    i = Plate("i", 600)
    pairs = graph(drawn(ref("a", i), "normal", 0, 1), drawn(ref("b", i), "normal", ref("a", i), 0.02))
    made = sampler(pairs, ref("a", 0), nodes=("a",))
    chunk = warmed(made, {"a": np.zeros(600), "b": np.zeros(600)}).advance(40, range(40))
    assert (chunk.stats["tree_depth"] > 5).all()
    assert chunk.nodes["a"].var() == pytest.approx(1, abs=0.05)


def test_programs_that_differ_in_their_data_compile_once():
    def mean_given(y):
        model = graph(drawn(ref("a"), "normal", 0, 10), drawn(ref("y"), "normal", ref("a"), 0.1), y=y)
        return warmed(sampler(model, ref("a")), {"a": 0.0}).advance(200, NONE).outputs.mean()

    assert mean_given(1.0) == pytest.approx(1, abs=0.05)
    compilations = compiled._executable.cache_info().misses
    assert mean_given(4.0) == pytest.approx(4, abs=0.05)
    assert compiled._executable.cache_info().misses == compilations


def test_a_model_without_unknowns_gives_its_constants():
    chain = warmed(sampler(graph(computed(ref("a"), 2), drawn(ref("y"), "normal", ref("a"), 1), y=1.0), ref("a")), {})
    assert chain.advance(3, NONE).outputs.tolist() == [[2]] * 3


def test_a_start_without_a_finite_density_names_the_statement():
    model = graph(drawn(ref("a"), "normal", 0, 1), factor(ref("fit"), log(ref("a"))))
    with pytest.raises(DentspecError, match="`fit` is not finite at the starting values"):
        sampler(model, ref("a")).chain({"a": -1.0}, 1, 10)


def test_a_discrete_unknown_is_refused():
    model = graph(drawn(ref("ce", Plate("i", 2)), "bernoulli", 0.5), ce=[1.0, np.nan])
    with pytest.raises(DentspecError, match="cannot sample `ce`, which is discrete"):
        sampler(model)


def test_the_dense_block_takes_whole_statements():
    assert [dense_size(sizes) for sizes in ([1, 1, 21], [1, 1, 60, 60], [5000], [])] == [23, 62, 0, 0]


def test_a_window_without_movement_keeps_the_metric():
    estimator = Estimator(np.array([4.0, 0.0]), dense=2)
    for _ in range(20):
        estimator.add(np.ones(2), np.ones(2))
    estimator.update()
    root = estimator.metric.scales[:, None] * estimator.metric.block
    np.testing.assert_allclose(root @ root.T, np.diag([0.25, 1]))


def test_the_driver_runs_it_to_convergence():
    run = sample(groups(), "nuts", Settings(seed=1))
    mean, sd = posterior_of_mu()
    mu = run.draws.outputs[:, :, 0]
    assert run.converged
    assert mu.mean() == pytest.approx(mean, abs=0.2 * sd) and mu.std() == pytest.approx(sd, rel=0.15)


def test_the_main_process_needs_no_jax():
    code = "import sys, dentspec.engines.nuts; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

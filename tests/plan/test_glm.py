"""JAGS's glm module is biased for overdispersed counts, so it must never sample them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import models, oracles
from support.small_graphs import computed, drawn, factor, graph, ref

from dentspec.emit.code import emit
from dentspec.engines.run import sample
from dentspec.engines.settings import Settings
from dentspec.graph.expr import Const, LogDensity, call, exp, law

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": RNG.normal(size=100), "n": 50})
FRAME["count"] = RNG.negative_binomial(0.5, 0.5 / 5.5, 100)
FRAME["r"] = RNG.binomial(50, RNG.beta(0.4, 1.2, 100))
LIKELIHOODS = {
    "count ~ poisson(x)": lambda eta: stats.poisson.logpmf(FRAME["count"], np.exp(eta)),
    "r ~ binomial(x, trials = n)": lambda eta: stats.binom.logpmf(FRAME["r"], 50, special.expit(eta)),
}


@pytest.mark.parametrize("text", LIKELIHOODS)
def test_overdispersed_counts_match_quadrature_even_if_the_plan_asks_for_glm(text):
    oracles.require("pyjags")
    program = models.program(f"{text}\nprior *.coefficients ~ normal(0, 10)", plain=True, frame=FRAME)
    draws = sample(replace(program, use_glm=True), "jags", Settings(seed=1, ess=2000)).draws.outputs.reshape(-1, 2)
    a, b = np.meshgrid(*np.linspace(draws.mean(axis=0) - 0.5, draws.mean(axis=0) + 0.5, 101).T)
    heights = LIKELIHOODS[text](a[..., None] + b[..., None] * FRAME["x"].to_numpy()).sum(axis=-1) - (a**2 + b**2) / 200
    weights = special.softmax(heights)
    for found, grid in zip(draws.T, (a, b), strict=True):
        mean = (weights * grid).sum()
        sd = np.sqrt((weights * (grid - mean) ** 2).sum())
        assert found.mean() == pytest.approx(mean, abs=0.1 * sd)
        assert found.std() == pytest.approx(sd, rel=0.1)


B, P = ref("b"), call("ilogit", ref("b"))


@pytest.mark.parametrize(
    ("nodes", "suits"),
    [
        ([drawn(ref("y"), "bernoulli", P)], True),
        ([drawn(ref("y"), "binomial", P, 50)], False),
        ([computed(ref("p"), P), drawn(ref("y"), "binomial", ref("p"), 50)], False),
        ([drawn(ref("y"), "poisson", exp(B))], False),
        ([factor(ref("fit"), -exp(B), is_probability=True)], False),
        ([factor(ref("fit"), LogDensity(Const(1.0), law("bernoulli", P)), Const(50.0), is_probability=True)], False),
    ],
)
def test_the_guard_sees_what_tricks_turn_into(nodes, suits):
    assert emit(graph(drawn(B, "normal", 0, 1), *nodes, y=1.0)).suits_glm == suits

import numpy as np
import pytest
from arviz_stats.base import array_stats

from dentspec.engines.diagnostics import diagnose


def autoregressive(rng, chains, length, rho):
    draws = rng.normal(size=(chains, length))
    for t in range(1, length):
        draws[:, t] += rho * draws[:, t - 1]
    return draws


SHAPES = {
    "plain": lambda x: x,
    "heavy tail": lambda x: np.exp(2 * x),
    "ties": np.round,
    "indicator": lambda x: (x > 0.3).astype(float),
    "mostly zero": lambda x: x * (x > np.quantile(x, 0.9)),
    "one chain apart": lambda x: x + 3 * (np.arange(len(x)) == 0)[:, None],
    "one chain wider": lambda x: x * (1 + 3 * (np.arange(len(x)) == 0))[:, None],
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rho", [-0.7, 0, 0.6, 0.99])
def test_agrees_with_arviz(shape, rho):
    rng = np.random.default_rng(1)
    for chains, length in [(4, 500), (3, 201), (2, 13), (4, 10), (4, 6), (4, 4)]:
        draws = SHAPES[shape](autoregressive(rng, chains, length, rho))
        expected = [
            array_stats.mcse(draws, method="mean"),
            array_stats.ess(draws, method="bulk"),
            array_stats.ess(draws, method="tail", prob=0.95),
            array_stats.rhat(draws, method="rank"),
        ]
        np.testing.assert_allclose(diagnose(draws), expected, rtol=1e-8, err_msg=f"{chains} x {length}")


def test_one_chain_is_judged_by_its_halves():
    draws = np.random.default_rng(1).normal(size=(1, 4000))
    assert diagnose(draws).r_hat < 1.01
    assert diagnose(draws + np.linspace(0, 3, 4000)).r_hat > 1.2

import numpy as np
import numpyro.distributions
import pytest
from scipy import stats
from support.small_graphs import computed, drawn, factor, graph, ref

from dentspec.errors import DentspecError
from dentspec.evaluate.forward import draw
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Along, Const, Plate

N = 4000
ROWS = Plate("i", N)
ARGUMENTS = {
    **{"normal": (1.0, 2.0), "lognormal": (1.0, 0.3), "student_t": (9.0, 1.0, 2.0), "logistic": (1.0, 2.0)},
    **{"uniform": (1.0, 4.0), "beta": (2.0, 5.0), "gamma": (2.0, 5.0), "exponential": (3.0,), "weibull": (1.5, 2.0)},
    **{"bernoulli": (0.2,), "binomial": (0.25, 8), "poisson": (3.0,), "negative_binomial": (3.0, 2.0)},
}


def sample(name, *arguments, **options):
    return draw(graph(drawn(ref("y", ROWS), name, *arguments, **options)), np.random.default_rng(1), {})["y"]


@pytest.mark.parametrize(
    ("name", "arguments", "limits", "reference"),
    [
        ("normal", (0, 1), (20, None), stats.truncnorm(20, np.inf)),
        ("student_t", (1, 0, 2), (0, None), stats.halfcauchy(scale=2)),
        ("normal", (1, 2), (None, -9), stats.truncnorm(-np.inf, -5, 1, 2)),
        ("exponential", (2,), (None, 1), stats.truncexpon(2, scale=0.5)),
        ("uniform", (0, 4), (1, 9), stats.uniform(1, 3)),
    ],
)
def test_draws_follow_the_law_within_its_truncation(name, arguments, limits, reference):
    assert stats.kstest(sample(name, *arguments, truncated=limits), reference.cdf).pvalue > 0.001


@pytest.mark.parametrize("name", ARGUMENTS)
def test_draws_follow_the_density(name):
    """Against NumPyro's reading of the same arguments."""
    y, row = sample(name, *ARGUMENTS[name]), DISTRIBUTIONS[name]
    law = row.numpyro(numpyro.distributions, *ARGUMENTS[name])
    assert y.mean() == pytest.approx(float(law.mean), abs=4 * np.sqrt(float(law.variance) / N))
    assert y.var() == pytest.approx(float(law.variance), rel=0.15)


def test_every_law_is_drawn():
    assert {*ARGUMENTS, "categorical"} == set(DISTRIBUTIONS)


def test_a_huge_mean_is_refused_by_name():
    with pytest.raises(DentspecError, match="cannot draw `y`"):
        sample("poisson", 1e300)


def test_observed_nodes_are_redrawn_from_what_is_given_and_evidence_is_ignored():
    s = Plate("s", 3)
    model = graph(
        drawn(ref("mean", s), "normal", 0, 1),
        drawn(ref("state", ROWS), "categorical", Along(ref("p", s), s)),
        drawn(ref("y", ROWS), "normal", ref("mean", ref("state", ROWS)), 0.01, above=Const(1000.0)),
        computed(ref("twice", ROWS, s), 2 * ref("y", ROWS)),
        factor(ref("f"), ref("mean", 0)),
        **{"p": [0.2, 0.3, 0.5], "y": np.zeros(N)},
    )
    given = {"mean": np.array([10.0, np.nan, 30])}
    values = draw(model, np.random.default_rng(2), given)
    assert set(values) == {"mean", "state", "y", "twice"}
    assert values["mean"][[0, 2]].tolist() == [10, 30] and abs(values["mean"][1]) < 5
    np.testing.assert_allclose(np.bincount(values["state"]) / N, model.data["p"], atol=0.03)
    np.testing.assert_allclose(values["y"], values["mean"][values["state"]], atol=0.06)
    np.testing.assert_array_equal(values["twice"], np.tile(2 * values["y"][:, None], 3))
    np.testing.assert_array_equal(draw(model, np.random.default_rng(2), given)["y"], values["y"])

"""The table of agreement against a direct calculation."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from support.oracles import require

import dentspec
from dentspec.analysis.agreement_indices import INDICES, indices

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")

# With every parameter fixed, and true values pinned by a precise gauge, each index has one right value.
SPEC = """
levels site
factor who, reference = "S"
latent depth ~ {family}(1, per = site)
gauge ~ normal(0 + offset(depth), per = site)
mm ~ {family}(who + who:back + offset({truth}), sigma = who, {steps})
prior gauge.sigma = 0.00001
prior mm.Intercept = 0
prior mm.who[A] = 0.2
prior mm.who[B] = -0.3
prior mm.who:back = 0
prior mm.who:back[B] = -0.4
prior mm.sigma = 0.2
prior mm.sigma[B] = 0.35
"""
BIAS, SIGMA = {"S": 0, "A": 0.2, "B": -0.3}, {"S": 0.2, "A": 0.2, "B": 0.35}
TRUTH = np.array([1.3, 2.7, 3.4, 4.2, 2.2, 5.6, 3.8, 1.9])


def directly(weights):
    """The indices from the weight of each pair of steps."""
    total = sum(weights.values())
    first, second = ({} for _ in range(2))
    for (i, j), weight in weights.items():
        first[i], second[j] = first.get(i, 0) + weight / total, second.get(j, 0) + weight / total

    def share(score):
        return sum(weight * score(i, j) for (i, j), weight in weights.items()) / total

    def kappa(score):
        chance = sum(first[i] * second[j] * score(i, j) for i in first for j in second)
        return (share(score) - chance) / (1 - chance)

    scores = (lambda i, j: i == j, lambda i, j: 1 - abs(i - j) / 20, lambda i, j: 1 - (i - j) ** 2 / 400)
    return [share(scores[0]), share(lambda i, j: abs(i - j) <= 1), *map(kappa, scores)]


def test_indices_of_a_small_table():
    np.testing.assert_allclose(indices(np.array([[20.0, 5], [10, 15]])), [0.7, 1, 0.4, 0.4, 0.4])
    assert np.isnan(indices(np.zeros((3, 3)))).all()


@pytest.mark.parametrize(
    ("family", "truth", "steps"),
    [("lognormal", "log(depth)", "floor = 1, top = 6"), ("normal", "depth", "round = 1, top = 6")],
)
def test_every_pair_matches_a_direct_calculation(family, truth, steps):
    require("pyjags")
    rng = np.random.default_rng(0)
    # B skips two sites, where others of the same kind must stand in, and only A reads twice.
    rows = [(site, who) for site, who in product(range(8), "SAAB") if who != "B" or site not in (0, 7)]
    frame = pd.DataFrame(rows, columns=["site", "who"]).assign(
        back=lambda d: d.site // 4, gauge=lambda d: TRUTH[d.site]
    )
    frame["mm"] = np.floor(frame.gauge + rng.normal(0, 0.6, len(frame))).clip(1, 6)
    frame.loc[5, "mm"] = np.nan
    model = dentspec.parse(SPEC.format(family=family, truth=truth, steps=steps))
    table = model.fit(frame, random_seed=1, chains=1, draws=5, warmup=200).tables["mm.agreement"]

    scale = np.log if family == "lognormal" else np.asarray
    numbers = np.arange(0 if family == "lognormal" else -3, 7)
    cuts = np.r_[-np.inf, scale(numbers[1:] - (family == "normal") / 2), np.inf]

    def chances(who, site):
        if who == "true depth":
            return np.diff(1.0 * (scale(TRUTH[site]) < cuts))
        centre = scale(TRUTH[site]) + BIAS[who] - 0.4 * (who == "B" and site >= 4)
        return np.diff(norm.cdf(cuts, centre, SIGMA[who]))

    pairs = table.groupby(["first", "second"])
    assert len(pairs) == 6 + 3
    for (a, b), found in pairs:
        assert tuple(found["index"]) == INDICES
        joint = sum(np.outer(chances(a, site), chances(b, site)) for site in range(8))
        np.testing.assert_allclose(found["mean"], directly(dict(np.ndenumerate(joint))), atol=2e-4)
        readings = permutations(frame.dropna().itertuples(), 2)
        seen = [(x.mm, y.mm) for x, y in readings if (x.site, x.who, y.who) == (y.site, a, b)]
        expected = directly({pair: seen.count(pair) for pair in seen}) if seen else [np.nan] * 5
        np.testing.assert_allclose(found["observed"], expected)
        if seen:
            assert (found["observed_pairs"] == len(seen) / (2 if a == b else 1)).all()


def test_an_examiners_own_repeats_differ_by_their_occasions():
    require("pyjags")
    frame = pd.DataFrame(product(range(8), "SA", (0, 1)), columns=["site", "who", "later"])
    frame["mm"] = np.floor(TRUTH[frame.site]) + 3 * frame.later
    text = (
        "latent depth ~ normal(1, per = site)\nmm ~ normal(0 + later + offset(depth), sigma = who, floor = 1)\n"
        "prior mm.later = 3\nprior mm.sigma = 0.1"
    )
    table = dentspec.parse(text).fit(frame, random_seed=1, chains=1, draws=5).tables["mm.agreement"]
    assert table.query("first == second and index == 'within_one_step'")["mean"].max() < 0.001

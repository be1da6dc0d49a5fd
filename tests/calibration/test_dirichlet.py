"""`dp(...)`: its likelihood, its truncation, and the subgroups that it finds."""

from importlib.resources import files
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp
from support.models import bound, points, program
from support.oracles import require

import dentspec
from dentspec.evaluate.density import log_density
from dentspec.features.terms import dirichlet

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")

SPECS = files("dentspec") / "specs"
SMALL = pd.DataFrame({"unit": [1, 1, 1, 2, 2, 3, 3], "who": list("AABSAAB"), "mm": [2, 3, 0, 4, 5, 1, 2]})
FLOORED = """
mm ~ lognormal(0 + dp(unit, by = who, zero = "S", atoms = 3, concentration = 4) as b, floor = 1, top = 5)
prior mm.sigma = 0.6
prior mm.atoms(b) ~ normal(0.5, 2)
"""


def enumerated(atoms, breaks, concentration=4):
    """The log posterior of FLOORED, summed over every joint choice of atoms."""
    taken = np.c_[stats.expon.cdf(breaks), np.ones(2)]
    weights = taken * np.c_[np.ones(2), np.cumprod(1 - taken, axis=1)[:, :-1]]
    cells, terms = sorted({(u, "AB".index(w)) for u, w in SMALL[["unit", "who"]].values if w != "S"}), []
    for choice in product(range(3), repeat=len(cells)):
        effect = {(u, "AB"[e]): atoms[e, k] for (u, e), k in zip(cells, choice, strict=True)}
        law = stats.lognorm(0.6, scale=np.exp([effect.get((u, w), 0) for u, w in SMALL[["unit", "who"]].values]))
        mass = law.sf(SMALL.mm) - law.sf(np.where(SMALL.mm == 5, np.inf, SMALL.mm + 1))
        terms.append(np.log(mass).sum() + sum(np.log(weights[e, k]) for (_, e), k in zip(cells, choice, strict=True)))
    priors = stats.norm.logpdf(atoms, 0.5, 2).sum() + stats.expon.logpdf(breaks, scale=1 / concentration).sum()
    return logsumexp(terms) + priors, weights


def test_the_summed_likelihood_matches_enumeration():
    lowered = program(FLOORED, "nuts", plain=True, frame=SMALL)
    for point in points(lowered, 2):
        expected, _ = enumerated(point["mm.atom_b"][:2], point["mm.break_b"])
        assert log_density(lowered.graph, point) == pytest.approx(expected)


def test_an_estimated_concentration_has_a_gamma_prior():
    lowered = program(FLOORED.replace(", concentration = 4", ""), "nuts", plain=True, frame=SMALL)
    (point,) = points(lowered, 1)
    concentration = point["mm.concentration_b"]
    expected, _ = enumerated(point["mm.atom_b"][:2], point["mm.break_b"], concentration)
    assert log_density(lowered.graph, point) == pytest.approx(
        expected + stats.gamma.logpdf(concentration, 2, scale=0.5)
    )


def test_standardised_atoms_have_the_same_posterior():
    lowered = program(FLOORED, "nuts", frame=SMALL)
    spread = float(np.log([2.5, 3.5, 0.6, 4.5, 6.5, 1.5, 2.5]).std())
    for point in points(lowered, 2):
        _, weights = enumerated(np.zeros((2, 3)), point["mm.break_b"])
        widths = spread / np.sqrt(1 + np.array([[4], [2]]) * weights)
        atoms = point["mm.leading_atom_b"][:, None] + widths * np.nan_to_num(point["mm.z_b"])
        expected = enumerated(atoms, point["mm.break_b"])[0] + np.log(widths[:, :2]).sum()
        assert log_density(lowered.graph, point) == pytest.approx(expected)


def test_every_form_gives_one_posterior(monkeypatch):
    require("pyjags")
    model = dentspec.parse(FLOORED)
    plain, planned = (model.fit(SMALL, random_seed=1, plain=form, draws=4000).summary() for form in (True, False))
    monkeypatch.setattr(dirichlet, "_UNITS_PER_ATOM", 0)
    assert "indicators" in model.compile(SMALL)
    for other in (planned, model.fit(SMALL, random_seed=1, draws=4000).summary()):
        assert (abs(plain["mean"] - other["mean"]) <= 4 * np.hypot(plain["mcse"], other["mcse"])).all()
        np.testing.assert_allclose(plain["sd"], other["sd"], rtol=0.1)


def test_many_units_have_no_unknown_index_on_jags_even_with_many_atoms():
    frame = pd.DataFrame({"unit": np.arange(2000), "n": np.arange(2000) % 7})
    model = dentspec.parse("n ~ poisson(0 + dp(unit, concentration = 8) as b)")
    jags, nimble = (model.compile(frame, target) for target in ("jags", "nimble"))
    assert "equals(n.atom_of_b[j], 1:41)" in jags and "n.atom_b[1, n.atom_of_b[" not in jags
    assert "n.atom_b[1, n.atom_of_b[" in nimble


@pytest.mark.parametrize("concentration", [0.2, 1, 8])
def test_the_default_truncation_is_the_least_that_leaves_under_one_percent(concentration):
    process = bound(f"mm ~ poisson(dp(unit, concentration = {concentration}))", SMALL).predictors[0].terms[-1]
    left = concentration / (1 + concentration)
    assert left ** (process.size - 1) < 0.01 <= left ** (process.size - 2)


def test_few_atoms_are_pointed_out():
    (caution,) = bound("mm ~ poisson(dp(unit, concentration = 8, atoms = 6))", SMALL).cautions
    assert "55%" in str(caution)


@pytest.mark.parametrize("engine", ["jags", "nuts"])
def test_counts_fall_into_their_subgroups_and_the_concentration_is_estimated(engine):
    require("pyjags")
    unit = np.repeat(np.arange(40), 3)
    frame = pd.DataFrame({"unit": unit, "n": np.random.default_rng(0).poisson(np.where(unit < 12, 20, 2))})
    model = dentspec.parse("n ~ poisson(0 + dp(unit, atoms = 6) as frailty)\nprior n.atoms(frailty) ~ normal(1, 2)")
    fit = model.fit(frame, engine=engine, random_seed=1, chains=1, draws=300)
    groups = fit.tables["n.frailty.subgroups"]
    assert groups["size"].tolist() == [28, 12]
    np.testing.assert_allclose(np.exp(groups["mean"]), [frame.n[unit >= 12].mean(), frame.n[unit < 12].mean()], 0.05)
    assert fit.units["n.frailty.subgroups"]["n.frailty.subgroup"].tolist() == ["2"] * 12 + ["1"] * 28
    assert 0.1 < fit.summary().loc["n.concentration(frailty)", "sd"] < 0.7  # narrower than its prior


def test_the_example_finds_where_each_examiner_is_biased(tmp_path):
    require("pyjags")
    dentspec.load(SPECS / "calibration.dspec").fit(random_seed=1, chains=1, draws=400).save(tmp_path, report=False)
    fit = dentspec.open_fit(tmp_path)
    groups = fit.tables["probed.bias.subgroups"].query("subgroup != 'singleton'").set_index(["examiner", "subgroup"])
    assert abs(groups.loc[("A", "1"), "mean"]) < 0.06 and groups.loc[("A", "1"), "share"] > 0.95
    assert groups.loc[("C", "1"), "mean"] == pytest.approx(0.25, abs=0.07)
    assert groups.loc[("B", "2"), "q97.5"] < -0.4

    truth = pd.read_csv(SPECS / "calibration.csv", dtype={"subject": str, "tooth": str}).drop(columns="probed")
    sites = fit.units["probed.bias.subgroups"].merge(truth.drop_duplicates()).query("examiner == 'B'")
    found, shallow = sites["probed.bias.subgroup"] == "2", sites["true_bias"] < 0
    assert shallow[found].mean() > 0.6 and found[shallow].mean() > 0.6

    kinds = fit.tables["probed.bias.subgroup_traits"].set_index(["examiner", "subgroup", "trait", "category"])
    molar = sites["tooth"].str[1] > "5"
    expected = [(found & molar).sum(), molar[found].mean(), molar[~found].mean()]
    np.testing.assert_allclose(kinds.loc["B", "2", "tooth_type", "molar"], expected)
    by_type = fit.tables["probed.bias.by_trait"].query("examiner == 'B' and trait == 'tooth_type'")
    assert by_type.set_index("category")["mean"].idxmin() == "molar"


@pytest.mark.parametrize(
    "terms",
    [
        'dp(site, by = who, zero = "S", atoms = 2)',
        "dp(site, atoms = 3) + (1 | who)",
        "(1 | site:who) + (1 | site)",
    ],
)
def test_one_draw_is_enough_for_every_table(terms):
    require("pyjags")
    frame = SMALL.rename(columns={"unit": "site"})
    text = f"latent depth ~ lognormal(1, per = site)\nmm ~ lognormal(0 + offset(log(depth)) + {terms}, floor = 1)"
    fit = dentspec.parse(text).fit(frame, random_seed=1, chains=1, draws=1, warmup=5)
    assert fit.tables["mm.agreement"].query("index == 'exact'")["mean"].between(0, 1).all()
    assert ("mm.site.subgroups" in fit.tables) == ("dp" in terms)

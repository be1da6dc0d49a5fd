"""Predictions at chosen parameter values, against closed forms, numerical integration and enumeration."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy import integrate, optimize, special, stats
from support import models, mouths

from dentspec import DentspecError, Fit
from dentspec.bind.binder import bind
from dentspec.data.prepare import prepare
from dentspec.engines.joint import JointDraws
from dentspec.replay.generator import Generator

TABLE = models.table()
EFFECTS = np.linspace(-1, 1, 12)


def supposed(text, values, frame=None):
    """A fit with two equal draws. Whatever `values` lacks is 0.3, or drawn."""
    first = models.bound(text, frame)
    model = bind(first.spec, prepare(first.spec, replace(first.data.archive(), checked=True)))
    generator = Generator(model)
    scalars = dict.fromkeys(generator.program.supplied, 0.3) | {k: v for k, v in values.items() if np.ndim(v) == 0}
    units = generator.draw(generator.given_data(scalars | values), np.random.default_rng(0))
    joint = JointDraws(1, *({name: np.array([value] * 2) for name, value in kind.items()} for kind in (scalars, units)))
    record = SimpleNamespace(model=model, joint=joint)
    return SimpleNamespace(predict=partial(Fit.predict, record), contrast=partial(Fit.contrast, record))


def means(table, quantity=None):
    return (table[table.quantity == quantity] if quantity else table)["mean"].to_numpy()


def over_normal(function, sd):
    return integrate.quad(lambda z: function(sd * z) * stats.norm.pdf(z), -10, 10)[0]


def test_typical_known_and_averaged_units():
    values = {"yes.Intercept": -1, "yes.x": 0.5, "yes.sd(child)": 2.5, "yes.effect(child)": EFFECTS}
    fit, new = (
        supposed("yes ~ bernoulli(x + (1 | child))", values),
        pd.DataFrame({"x": [0, 3.0, 0], "child": [11, 2, 0]}),
    )
    fixed = -1 + 0.5 * new.x
    np.testing.assert_allclose(means(fit.predict(new)), special.expit(fixed))
    np.testing.assert_allclose(means(fit.predict(new, unit="known")), special.expit(fixed + EFFECTS[new.child]))
    averaged = [over_normal(lambda u, eta=eta: special.expit(eta + u), 2.5) for eta in fixed]
    np.testing.assert_allclose(means(fit.predict(new[["x"]], unit="averaged")), averaged, atol=1e-6)
    own = special.expit(-1 + 0.5 * TABLE.x + EFFECTS[TABLE.child])
    np.testing.assert_allclose(means(fit.predict(unit="known")), own)


def test_a_level_without_a_column_is_averaged_over():
    values = {"count.Intercept": 0, "count.sd(child)": 1.2, "count.effect(school)": np.array([0.1, 0.2, 0.3])}
    fit = supposed("levels school > child\ncount ~ poisson((1 | school) + (1 | child))", values)
    found = means(fit.predict(pd.DataFrame({"school": [2]}), unit="known"))
    np.testing.assert_allclose(found, np.exp(0.3 + 1.2**2 / 2), rtol=1e-5)


@pytest.mark.parametrize(
    ("terms", "variance"),
    [
        ("(1 + x | child)", 1 + 0.25 * 4 - 2 * 0.4 * 0.5 * 2),
        ("(1 | child) + (1 | examiner) + (1 | tooth)", 1 + 2 * 0.3**2),
    ],
)
def test_several_effects_give_the_lognormal_mean(terms, variance):
    values = {"count.Intercept": 0, "count.sd(child)": 1, "count.sd(child, x)": 0.5}
    fit = supposed(f"count ~ poisson({terms})", values | {"count.cor(child)[Intercept,x]": -0.4})
    found = means(fit.predict(pd.DataFrame({"x": [2.0]}), unit="averaged"))
    np.testing.assert_allclose(found, np.exp(variance / 2), rtol=0.005)


def test_weibull_medians_and_survival():
    values = {"t.Intercept": -2, "t.arm[sealant]": 0.7, "t.shape": 1.6, "t.sd(child)": 1.5}
    fit = supposed("t ~ weibull(arm + (1 | child), between = (left, right))", values)
    new, eta = pd.DataFrame({"arm": ["Sealant", "control"]}), np.array([-1.3, -2])
    typical = fit.predict(new, times=[2])
    np.testing.assert_allclose(means(typical, "median"), (np.log(2) / np.exp(eta)) ** (1 / 1.6))
    np.testing.assert_allclose(means(typical, "survival"), np.exp(-np.exp(eta) * 2**1.6))

    def survival(time):
        return over_normal(lambda u: np.exp(-np.exp(eta[0] + u) * time**1.6), 1.5)

    averaged = fit.predict(new[:1], unit="averaged", times=[2])
    assert means(averaged, "survival") == pytest.approx(survival(2), abs=1e-5)
    assert means(averaged, "median") == pytest.approx(optimize.brentq(lambda t: survival(t) - 0.5, 0.1, 50), rel=1e-4)


def test_new_rows_get_the_fitted_centring_labels_and_blank_codes():
    text = 'let z = scale(x)\nmissing 99 in bmi\nlet sealed = arm == "sealant"\nbmi ~ normal(1)\n'
    values = {"score.Intercept": 1, "score.z": 2, "score.sealed": 5, "score.center(bmi)": 0.5, "bmi.Intercept": 25}
    fit = supposed(text + "score ~ normal(z + sealed + center(bmi))", values)
    new = pd.DataFrame({"X": [4.0, 4.0], "arm": ["SEALANT", "control"], "bmi": [30, 99]})
    expected = 1 + 2 * (4 - TABLE.x.mean()) / TABLE.x.std() + 0.5 * (np.array([30, 25]) - TABLE.bmi.mean())
    np.testing.assert_allclose(means(fit.predict(new)), expected + np.array([5, 0]))


def test_a_latent_covariate_is_given_or_averaged_over():
    values = {"count.Intercept": 0, "count.truth": 1, "truth.Intercept": -1}
    text = "count ~ poisson(truth)\nlatent truth ~ bernoulli(1)\nw1 ~ misclassified(truth)\nw2 ~ misclassified(truth)"
    fit, share = supposed(text, values), special.expit(-1)
    found = means(fit.predict(pd.DataFrame({"truth": [0, 1, None], "note": list("abc")})))
    np.testing.assert_allclose(found, [1, np.e, 1 - share + share * np.e], atol=2e-3)
    np.testing.assert_allclose(means(fit.contrast("truth")), [1, np.e, np.e - 1, np.e])
    for wrong in (2, "high"):
        with pytest.raises(DentspecError, match="`truth` must be 0 or 1"):
            fit.predict(pd.DataFrame({"truth": [wrong]}))
    with pytest.raises(DentspecError, match="give some with --at"):
        supposed("let twice = 2 * truth\n" + text.replace("poisson(truth)", "poisson(twice)"), {}).contrast("twice")


def test_rows_may_give_a_let_of_an_imputed_covariate():
    fit = supposed("let z = scale(bmi)\nimpute bmi\nscore ~ normal(z)", {"score.Intercept": 1, "score.z": 2})
    np.testing.assert_allclose(means(fit.predict(pd.DataFrame({"z": [0, 3]}))), [1, 7])


@pytest.mark.parametrize("unit", ["typical", "averaged"])
def test_a_childs_value_on_one_row_serves_for_all(unit):
    frame = TABLE.assign(income=TABLE.child.where(TABLE.index % 4 == 0))
    text = "income ~ normal(1, per = child)\nscore ~ normal(income + (1 | child))"
    fit = supposed(text, {"score.Intercept": 0, "score.income": 1}, frame)
    np.testing.assert_allclose(means(fit.predict(unit=unit)), TABLE.child, atol=1e-9)


def test_labels_keep_their_spelling_once_keep_has_dropped_the_word_among_them():
    frame = TABLE.assign(clinic=np.resize(["01", "02", "01", "other"], len(TABLE)))
    fit = supposed('keep clinic != "other"\nfactor clinic\nscore ~ normal(clinic)', {"score.clinic[02]": 5}, frame)
    np.testing.assert_allclose(means(fit.contrast("clinic"))[:2], [0.3, 5.3])


def test_the_sites_of_a_field_get_their_marginal_probabilities():
    mouth = pd.DataFrame({"tooth": [16, 16, 16, 15, 15], "surface": list("OMBDO"), "x": [0.0, 1, 2, 0.5, -1]})
    frame = pd.DataFrame({"child": range(6)}).merge(mouth, how="cross").assign(y=np.arange(30) % 4 // 3)
    text = "teeth tooth numbered fdi\nneighbors g = surfaces(tooth, surface, within = child)\n"
    values = {"y.Intercept": -1, "y.x": 0.4, "y.neighbors(g)": 0.9, "y.sd(child)": 1.3}
    fit = supposed(text + "y ~ bernoulli(x + (1 | child) + neighbors(g))", values, frame)
    coupling, states = 0.9 * mouths.adjacency(mouth.assign(part=mouth.surface), mouths.same_tooth), mouths.states(5)

    def chances(effect):
        return np.exp(mouths.log_probabilities(-1 + 0.4 * mouth.x.to_numpy() + effect, coupling)) @ states

    np.testing.assert_allclose(means(fit.predict(mouth.assign(child="new"))), chances(0))
    np.testing.assert_allclose(means(fit.predict(mouth[:1].assign(child=1))), special.expit(-1))
    averaged = [over_normal(lambda u, site=site: chances(u)[site], 1.3) for site in range(5)]
    np.testing.assert_allclose(means(fit.predict(mouth.assign(child=1), unit="averaged")), averaged, atol=1e-3)


def test_contrasts_and_slopes_average_over_the_rows():
    values = {"yes.Intercept": -1, "yes.x": 0.5, "yes.I(x^2)": -0.1, "yes.girl": 0.8}
    fit = supposed("yes ~ bernoulli(x + I(x^2) + girl)", values)
    eta = -1 + 0.5 * TABLE.x - 0.1 * TABLE.x**2
    boys, girls = special.expit(eta).mean(), special.expit(eta + 0.8).mean()
    np.testing.assert_allclose(means(fit.contrast("girl")), [boys, girls, girls - boys, girls / boys])
    chance = special.expit(eta + 0.8 * TABLE.girl)
    slopes = (chance * (1 - chance) * (0.5 - 0.2 * TABLE.x)).groupby(TABLE.girl).mean()
    np.testing.assert_allclose(means(fit.contrast("x", by="girl")), slopes, atol=1e-4)


def test_a_contrast_counts_each_unit_of_the_outcome_once():
    frame = pd.DataFrame({"child": [1, 1, 1, 1, 2, 3], "girl": [1, 1, 1, 1, 0, 0], "age": [5, 5, 5, 5, 8, 11.0]})
    fit = supposed("y ~ normal(girl + age, per = child)", {"y.Intercept": 0, "y.age": 1}, frame.assign(y=frame.age**2))
    assert means(fit.contrast("girl"))[0] == pytest.approx(8)


@pytest.mark.parametrize(
    ("text", "column", "at"),
    [
        ('let arm = arm == "varnish"\nscore ~ normal(arm)', "arm", None),
        ("missing 1 in count\nkeep present(count)\nlet count = count > 2\nscore ~ normal(count)", "count", None),
        ('let g = if(x > 2, "b", "a")\nlet high = g == "b"\nscore ~ normal(high)', "g", ["A", "B"]),
    ],
)
def test_a_contrast_sets_the_column_that_a_let_makes(text, column, at):
    np.testing.assert_allclose(means(supposed(text, {}).contrast(column, at)), [0.3, 0.6, 0.3, 2])


@pytest.mark.parametrize(
    ("text", "column", "at", "message"),
    [
        ("let many = count > 1\nscore ~ normal(many)", "count", None, "in steps, through `count > 1`"),
        ("score ~ normal(factor(tooth))", "tooth", None, "in steps"),
        ("score ~ normal(x + (1 | child))", "child", None, "in steps"),
        ("t ~ weibull(x, between = (left, right))", "right", [1, 2], "no prediction depends on `right`"),
        ("missing 99 in bmi\nimpute bmi\nscore ~ normal(bmi)", "bmi", [20, 99], '"99" means that `bmi` is not rec'),
        ('let g = if(x > 2, "b", "a")\nlet h = g == "b"\nscore ~ normal(h)', "g", ["a", "bb"], "has not seen"),
        ("score ~ normal(x)", "x", 2, "must be a list"),
    ],
)
def test_contrasts_without_a_meaning_are_refused(text, column, at, message):
    with pytest.raises(DentspecError, match=message):
        supposed(text, {}).contrast(column, at)


def test_codes_mean_what_they_did_in_the_fitted_file(tmp_path):
    frame = TABLE[["score"]].assign(sex=TABLE.girl * 1.0, smokes=TABLE.yes + 1.0)
    labels = {"sex": {0: "Male", 1: "Female"}, "smokes": {1: "no", 2: "yes"}}
    pyreadstat.write_sav(frame, tmp_path / "d.sav", variable_value_labels=labels)
    text = 'let girl = sex == "Female"\nlet coded = smokes == 2\nscore ~ normal(girl + smokes + coded)'
    values = {"score.Intercept": 0, "score.girl": 1, "score.smokes": 10, "score.coded": 100}
    fit = supposed(text, values, tmp_path / "d.sav")
    for smokes in ([1, 2], ["No", "Yes"]):
        np.testing.assert_allclose(means(fit.predict(pd.DataFrame({"sex": [1, 0], "smokes": smokes}))), [1, 110])
    assert [means(fit.contrast(column))[2] for column in ("sex", "smokes")] == pytest.approx([1, 110])
    with pytest.raises(DentspecError, match="`smokes` held yes and no"):
        fit.predict(pd.DataFrame({"sex": [1, 0], "smokes": [0, 1]}))


def test_a_word_among_numbered_categories_may_come_alone():
    frame = TABLE.assign(grade=np.resize(["0", "1", "0", "X"], len(TABLE)))
    fit = supposed("factor grade\nscore ~ normal(grade)", {"score.grade[X]": 5}, frame)
    np.testing.assert_allclose(means(fit.predict(pd.DataFrame({"grade": ["X"]}))), 5.3)


def test_a_new_childs_tooth_in_a_known_school():
    text = "levels school > child > tooth\nteeth tooth numbered fdi\n"
    values = {"score.effect(school)": np.array([1.0, 2, 3]), "score.Intercept": 0, "score.tooth_type(tooth)[molar]": 10}
    fit = supposed(text + "score ~ normal(tooth_type(tooth) + (1 | school) + (1 | tooth))", values)
    assert means(fit.predict(pd.DataFrame({"school": [1], "tooth": [16]}), unit="known")) == pytest.approx(12)


def test_wide_rows_need_only_the_columns_of_the_covariates():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 4)), columns=["X16", "X26", "Y16", "Y26"])
    fit = supposed('stack x = "X{tooth}", y = "Y{tooth}"\ny ~ normal(x)', {"y.Intercept": 0, "y.x": 2}, wide)
    np.testing.assert_allclose(means(fit.predict(pd.DataFrame({"X16": [1], "X26": [4]}))), [2, 8])


def test_new_values_have_the_familys_spread():
    fit = supposed("score ~ normal(x + (1 | child))", {"score.sigma": 3, "score.sd(child)": 4, "score.x": 0})
    table = fit.predict(pd.DataFrame({"x": np.arange(2000.0)}), unit="averaged", new_values=True)
    assert np.mean(table[table.quantity == "new_value"].sd ** 2) == pytest.approx(25, rel=0.1)


@pytest.mark.parametrize("name", models.SPECS)
def test_every_feature_predicts_alike_for_its_own_rows_and_for_a_copy(name):
    fit = supposed(models.SPECS[name], {})
    own, copy = fit.predict(unit="averaged"), fit.predict(TABLE, unit="averaged")
    assert len(own) >= len(TABLE) and np.isfinite(own["mean"]).all()
    np.testing.assert_allclose(own["mean"], copy["mean"])
    assert np.isfinite(fit.predict(unit="known")["mean"]).all()


@pytest.mark.parametrize(
    ("new", "options", "message"),
    [
        ({"arm": ["control", "contrl"], "x": [1, 2]}, {}, r'holds "contrl", which the fit has not seen .* row 2'),
        ({"arm": ["control"]}, {}, "has no column `x`"),
        ({"arm": ["control"], "x": ["high"]}, {}, "`x` held numbers"),
        ({"arm": ["control"] * 2, "x": [1, None]}, {}, "`x` is blank"),
        ({"arm": ["control"], "x": [1], "child": [77]}, {"unit": "known"}, 'has not seen the child "77"'),
        ({"arm": ["control"], "x": [1]}, {"unit": "known"}, "does not say which units"),
        ({"arm": ["control"], "x": ["yes"]}, {}, "`x` held numbers"),
        ({"arm": ["control"], "x": [1]}, {"times": [2]}, "not a time"),
        ({"arm": ["control"], "x": [1]}, {"times": 2}, "must be a list"),
        ({"arm": ["control"], "x": [1]}, {"outcome": "yess"}, "did you mean `yes`"),
    ],
)
def test_mistakes_are_named(new, options, message):
    with pytest.raises(DentspecError, match=message):
        supposed("yes ~ bernoulli(arm + x + (1 | child))", {}).predict(pd.DataFrame(new), **options)

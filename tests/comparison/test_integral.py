"""Each unit's likelihood, with the unknowns inside it integrated out."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats
from support import models
from support.given_draws import fit_with

from dentspec.comparison.contest import Contest


def likelihood(text, frame, parameters, by=None):
    (found,) = Contest({"a": fit_with(text, frame, parameters)}, by, 1, pytest.fail).likelihoods
    return found.at([found.draws[0]])[0], found


def normal_by(frame, level, mean, covariance):
    return [stats.multivariate_normal(mean(g), covariance(g)).logpdf(g.score) for _, g in frame.groupby(level)]


def same(column):
    return np.equal.outer(column.to_numpy(), column.to_numpy())


def test_three_nested_levels_with_correlated_slopes_give_the_multivariate_normal():
    frame = models.table().drop(index=[5, 6, 7, 9])
    text = "levels school > child > tooth\nscore ~ normal(x + (1 | school) + (1 + dose | child) + (1 | tooth))"
    sds = {"score.sd(school)": 0.7, "score.sd(child)": 1.2, "score.sd(child, dose)": 0.5, "score.sd(tooth)": 0.6}
    given = {"score.Intercept": 0.3, "score.x": 1, "score.sigma": 0.4, "score.cor(child)[Intercept,dose]": -0.5}

    def covariance(g):
        design = np.c_[np.ones(len(g)), g.dose]
        child = design @ np.array([[1.44, -0.3], [-0.3, 0.25]]) @ design.T
        return 0.49 + same(g.child) * (child + 0.36 * same(g.tooth)) + 0.16 * np.eye(len(g))

    found, _ = likelihood(text, frame, given | sds)
    np.testing.assert_allclose(found, normal_by(frame, "school", lambda g: 0.3 + g.x, covariance), atol=1e-6)


def test_levels_that_cross_inside_the_unit_are_integrated_together_and_the_error_is_honest():
    frame = models.table(40)
    text = "levels school > child\nscore ~ normal((1 | child) + (1 | school:tooth:surface))"
    given = {"score.Intercept": 2, "score.sigma": 1, "score.sd(child)": 1.5, "score.sd(school:tooth:surface)": 0.8}

    def covariance(g):
        return 2.25 * same(g.child) + 0.64 * same(g.tooth) * same(g.surface) + np.eye(len(g))

    found, details = likelihood(text, frame, given)
    error = np.abs(found - normal_by(frame, "school", lambda g: np.full(len(g), 2), covariance))
    assert details.error > 1e-6 and error.sum() < 0.1


def test_a_crossed_effect_stays_a_parameter_and_a_blank_unit_is_not_scored():
    frame = models.table().assign(yes=lambda t: t.yes.mask(t.child == 3))
    given = {"yes.Intercept": -1, "yes.sd(child)": 2.5, "yes.sd(examiner)": 1}
    found, details = likelihood("yes ~ bernoulli((1 | child) + (1 | examiner))", frame, given)
    examiner = dict(zip("ABS", details.draws[0]["yes.effect(examiner)"], strict=True))

    def exact(g):
        eta, sign = g.examiner.map(examiner).to_numpy() - 1, 2 * g.yes.to_numpy() - 1
        effects = np.linspace(-20, 20, 2001)[:, None]
        joint = special.expit(sign * (eta + effects)).prod(axis=1) * stats.norm.pdf(effects[:, 0], 0, 2.5)
        return np.log(joint.sum() * 0.02)

    expected = [exact(g) for _, g in frame.dropna(subset="yes").groupby("child")]
    assert abs(found.sum() - sum(expected)) < 0.06
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_many_floored_readings_of_latent_depths():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"subject": np.repeat([0, 1, 2], 120), "site": np.arange(360) // 2})
    depth = 1 + rng.normal(0, 0.3, 3)[frame.subject] + rng.normal(0, 0.4, 180)[frame.site]
    frame["mm"] = np.floor(np.exp(depth + rng.normal(0, 0.08, 360)))
    text = "levels subject > site\nlatent depth ~ lognormal((1 | subject), per = site)\n"
    text += "mm ~ lognormal(0 + offset(log(depth)), floor = 1)"
    given = {"depth.Intercept": 1, "depth.sd(subject)": 0.3, "depth.sigma": 0.4, "mm.sigma": 0.08}
    logs, effects = np.linspace(-3, 5, 801), np.linspace(-1.5, 1.5, 301)
    with np.errstate(divide="ignore"):
        low, high = (stats.norm.cdf(np.log(frame.mm.to_numpy()[:, None] + k), logs, 0.08) for k in (0, 1))
        sites = (high - low).reshape(3, 60, 2, -1).prod(axis=2) @ stats.norm.pdf(logs[:, None], 1 + effects, 0.4)
        expected = special.logsumexp(np.log(0.01 * sites).sum(axis=1), b=0.01 * stats.norm.pdf(effects, 0, 0.3), axis=1)
    found, details = likelihood(text, frame, given)
    assert np.abs(found - expected).sum() < 0.1 and details.error < 0.05


def test_an_imputed_covariate_is_integrated_out_and_its_own_line_is_not_scored():
    frame = models.table()
    given = {"score.Intercept": -8, "score.bmi": 0.5, "score.sigma": 1.5, "bmi.Intercept": 20, "bmi.sigma": 2}
    found, _ = likelihood("score ~ normal(bmi)\nbmi ~ normal(1)\nlevels child", frame, given)
    each = stats.norm.logpdf(frame.score, -8 + 0.5 * frame.bmi.fillna(20), np.hypot(1.5, frame.bmi.isna() * 1.0))
    np.testing.assert_allclose(found, np.bincount(frame.child, each), atol=1e-6)


def test_a_positive_covariate_is_integrated_on_its_own_scale():
    frame = models.table()
    given = {"yes.Intercept": -2, "yes.income": 0.6, "income.Intercept": 1, "income.sigma": 0.4}
    found, _ = likelihood("yes ~ bernoulli(income)\nincome ~ lognormal(1, per = child)", frame, given)
    sign, law = 2 * frame.yes[frame.child == 1].to_numpy() - 1, stats.lognorm(0.4, scale=np.e)
    expected = integrate.quad(lambda x: law.pdf(x) * special.expit(sign * (0.6 * x - 2)).prod(), 0, 40)[0]
    assert found[1] == pytest.approx(np.log(expected), abs=0.02)


def test_readings_of_a_covariate_are_conditioned_on():
    frame = models.table()
    text = "levels child\ncount ~ poisson(truth)\nlatent truth ~ bernoulli(1)\n"
    text += "w1 ~ misclassified(truth)\nprior w1.sensitivity = 0.8\nprior w1.specificity = 0.9"
    found, _ = likelihood(text, frame, {"count.Intercept": 0.5, "count.truth": 1, "truth.Intercept": 0})
    chance = np.where(frame.w1 == 1, 0.8 / 0.9, 0.2 / 1.1)
    unexposed, exposed = (stats.poisson.pmf(frame["count"], np.exp(eta)) for eta in (0.5, 1.5))
    np.testing.assert_allclose(found, np.bincount(frame.child, np.log(chance * exposed + (1 - chance) * unexposed)))

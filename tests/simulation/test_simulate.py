"""Simulated data follow the model, and are recorded as the design is."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from support.models import SPECS, table

import dentspec
from dentspec.features.families.recording import Recording
from dentspec.simulation.design import design_of
from dentspec.simulation.priors import PriorDraws, freeze_priors
from dentspec.simulation.simulator import Simulator
from dentspec.simulation.visits import follow_up

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")

ROWS = 4000
DESIGN = pd.DataFrame({"child": np.arange(ROWS) // 4, "x": np.random.default_rng(0).normal(size=ROWS)})


def simulate(text, truth, data=DESIGN, **options):
    return dentspec.parse(text).simulate(truth, data, random_seed=1, **options)


def follows(values, distribution):
    return stats.kstest(values, distribution.cdf).pvalue > 0.001


def agrees(successes, chances):
    return abs((successes - chances).sum()) < 3.5 * np.sqrt((chances * (1 - chances) + 0 * successes).sum())


@pytest.mark.parametrize("name", SPECS)
def test_every_feature_is_redrawn_and_binds_again_with_the_same_gaps(name):
    model, design = dentspec.parse(SPECS[name]), table(40)
    before = model.bind(design)
    free = Simulator(design_of(model.spec, design), [1] if "between" in SPECS[name] else None).needed
    scales = {element for each in before.parameters if each.support[0] == 0 for _, element, _ in each.elements()}
    truth = {each: 0.8 if each in scales else 0.02 for each in free}
    frame = model.simulate(truth, design, random_seed=1, visits=[0.5, 1, 2] if "between" in SPECS[name] else None)
    for old, new in zip(before.variables, model.bind(frame).variables, strict=True):
        was, now = (np.array(variable.family.recorded()) for variable in (old, new))
        assert (np.isnan(was) == np.isnan(now)).all()
        assert not old.informed or not np.array_equal(was, now, equal_nan=True)
    assert truth.items() <= frame.attrs["truth"].items()


def test_a_covariate_that_is_modelled_acts_through_its_new_values_and_any_let():
    text = "let size = center(b)^2\nb ~ normal(x)\ny ~ normal(size)"
    truth = {"b": {"Intercept": 5, "x": 1, "sigma": 1}, "y": {"Intercept": 1, "size": 2, "sigma": 0.1}}
    frame = simulate(text, truth, DESIGN.assign(b=-DESIGN.x, y=DESIGN.x))
    assert follows(frame.b - frame.x, stats.norm(5, 1))
    assert follows(frame.y - 2 * (frame.b - frame.b.mean()) ** 2, stats.norm(1, 0.1))


def test_modelled_trials_and_groupings_are_drawn_first():
    text = (
        "r ~ binomial(1, trials = n)\nn ~ poisson(1)\ny ~ bernoulli(1)\nlatent t ~ bernoulli(x)\n"
        "w ~ misclassified(t, by = y)\nprior w.sensitivity ~ beta(8, 2)\nprior w.specificity = 1"
    )
    truth = {"*.coefficients": 0, "n.Intercept": 1, "w.sensitivity": {"0": 0.6, "1": 0.9}}
    frame = simulate(text, truth, DESIGN.assign(n=50 + np.arange(ROWS) % 2, r=40 + np.arange(ROWS) % 3))
    assert (frame.r <= frame.n).all() and stats.binomtest(frame.r.sum(), frame.n.sum()).pvalue > 0.001
    for y, rate in ((0, 0.6), (1, 0.9)):
        assert agrees(frame.w[(frame.t_true == 1) & (frame.y == y)], rate)


def test_a_blank_covariate_acts_through_its_true_value():
    design = DESIGN.assign(b=DESIGN.x.mask(DESIGN.x > 0))
    truth = {"*.Intercept": 0, "b.sigma": 1, "y.b": 3, "y.sigma": 0.1}
    frame = simulate("y ~ normal(b)\nb ~ normal(1)", truth, design)
    assert frame.b.equals(frame.b_true.mask(design.b.isna()))
    assert follows(frame.y - 3 * frame.b_true, stats.norm(0, 0.1))


def test_group_effects_and_a_value_for_each_child():
    text = "s ~ bernoulli(1, per = child)\ny ~ normal(s + (1 | child))\nreport twice = 2 * y.s"
    frame = simulate(text, {"s.Intercept": 1, "y.Intercept": 0, "y.s": 2, "y.sd(child)": 3, "y.sigma": 1})
    children = frame.groupby("child").mean()
    assert set(children.s) == {0, 1} and agrees(children.s, expit(1))
    assert follows(children.y - 2 * children.s, stats.norm(0, 9.25**0.5))
    assert frame.attrs["truth"]["twice"] == 4


@pytest.mark.parametrize(("option", "step"), [("floor = 0.1", np.floor), ("round = 0.1", np.round)])
def test_steps(option, step):
    frame = simulate(f"y ~ lognormal(1, {option}, top = 2)", {"y.Intercept": 0, "y.sigma": 1})
    assert np.allclose(frame.y, np.minimum(step(frame.y_true * 10) / 10, 2))
    assert follows(frame.y_true, stats.lognorm(1))


WEIBULL = {"t.Intercept": -2, "t.shape": 2}
INTERVALS = "latent t ~ weibull(1, between = (left, right))"


def test_visits_give_the_interval_around_each_time():
    design = DESIGN.assign(late=np.where(DESIGN.x > 0, 4, np.nan))
    frame = simulate(INTERVALS, WEIBULL, design, visits="1,2,late")
    assert follows(frame.t_true, stats.weibull_min(2, scale=np.e))
    for t, late, left, right in frame[["t_true", "late", "left", "right"]].fillna(np.inf).to_numpy():
        seen = [0, 1, 2, late, np.inf]
        assert (left, right) == (max(v for v in seen if v < t), min(v for v in seen if v >= t))


def test_without_visits_a_common_schedule_is_used_and_own_dates_are_refused():
    left = np.arange(ROWS) % 3 * 2.0
    frame = simulate(INTERVALS, WEIBULL, DESIGN.assign(left=left, right=left + 2))
    assert (frame.left == np.minimum(frame.t_true // 2 * 2, 6)).all()
    for design in (DESIGN, DESIGN.assign(left=abs(DESIGN.x), right=abs(DESIGN.x) + 1)):
        with pytest.raises(dentspec.DentspecError, match="--visits"):
            simulate(INTERVALS, WEIBULL, design)


def test_follow_up_ends_at_the_last_visit():
    frame = simulate("t ~ weibull(1, event = seen)", WEIBULL, visits=[1, 3])
    assert frame.t.equals(frame.t_true.clip(upper=3)) and (frame.seen == (frame.t_true <= 3)).all()


def test_censoring_times_follow_their_own_distribution_not_the_recorded_one():
    rng = np.random.default_rng(1)
    event, leaving = rng.exponential(2, 20_000), rng.uniform(0, 2, 20_000)
    low = np.minimum(event, leaving)
    drawn = follow_up(Recording(low, np.where(event < leaving, low, np.inf), ("", "")), rng)
    assert follows(drawn[:1500], stats.uniform(0, 2)) and not follows(low[event > leaving][:1500], stats.uniform(0, 2))


def test_stated_atoms_are_taken_with_their_weights():
    truth = {"y.sigma": 0.001, "y.atoms(child)": [-1, 2], "y.weights(child)": [0.75, 0.25]}
    frame = simulate("y ~ normal(0 + dp(child, concentration = 1))", truth)
    children = frame.groupby("child").y.mean().round(1)
    assert set(children) == {-1, 2} and agrees(children == 2, 0.25)
    assert frame.attrs["truth"]["y.mean(child)"] == pytest.approx(-0.25)


def test_categories_of_a_planned_outcome_come_from_its_factor_line():
    text = 'factor d, levels = ("low", "high")\nd ~ categorical(1)'
    assert agrees(simulate(text, {"d[high].Intercept": 1}).d == "high", expit(1))
    with pytest.raises(dentspec.DentspecError, match="categories"):
        simulate("d ~ categorical(1)", {})


def test_a_true_column_takes_no_name_that_the_spec_uses():
    text = "latent t ~ normal(t_true)\ny ~ normal(0 + offset(t))\nprior y.sigma = 1"
    frame = simulate(text, {"t.coefficients": 1, "t.sigma": 1}, DESIGN.assign(t_true=DESIGN.x))
    assert frame.t_true.equals(DESIGN.x) and follows(frame.y - frame.t_true_, stats.norm())


@pytest.mark.parametrize("levels", ["", "levels school > child"])
@pytest.mark.parametrize("units", [3, 10])
def test_units_are_whole_balanced_copies_with_effects_of_their_own(levels, units):
    design = pd.DataFrame({"school": np.arange(24) // 6, "child": np.arange(24) // 2, "x": np.arange(24)})
    model = dentspec.parse(f"{levels}\ny ~ normal((1 | school) + (1 | child))")
    frame = model.simulate({"y.Intercept": 0, "y.sd": 1, "y.sigma": 1}, design, units=units, random_seed=1)
    assert sorted(level.size for level in model.bind(frame).levels) == [units, 3 * units]
    assert (frame.groupby("school").x.agg(np.ptp) == 5).all() and np.ptp(frame.x.value_counts()) <= 1


def test_prior_draws_respect_the_restriction_for_each_of_many_examiners():
    text = "latent t ~ bernoulli(x)\nw ~ misclassified(t, by = rater)\nv ~ misclassified(t)"
    model = design_of(dentspec.parse(text).spec, DESIGN[:200].assign(rater=np.arange(200) % 20)).bind()
    draw, rng = PriorDraws(model, {"v.specificity": 0.6}), np.random.default_rng(1)
    draws = pd.DataFrame([{name: float(value) for name, value in draw(rng).items()} for _ in range(30)])
    sensitivity, specificity = (draws.filter(like=f"w.{word}").to_numpy().ravel() for word in ("sens", "spec"))
    assert (sensitivity + specificity > 1).all()
    assert follows(sensitivity, stats.beta(2, 1)) and follows(specificity, stats.beta(2, 1))
    assert draws["v.sensitivity"].min() > 0.4


def test_prior_draws_are_given_the_stated_values():
    text = "param tau ~ inv_gamma(1, 1)\ny ~ bernoulli(x)\nprior y.coefficients ~ normal(3, tau)"
    truth = simulate(text, {"tau": 1e-6}, prior=True).attrs["truth"]
    assert truth == pytest.approx({"y.Intercept": 3, "y.x": 3, "tau": 1e-6}, abs=1e-4)


def test_frozen_priors_no_longer_follow_the_data():
    text = "score ~ normal(select(x) + dose + dp(child) + (1 | school))\nprior score.dose ~ normal(0, sd(score))"
    design, other = (dentspec.parse(text).bind(table().assign(score=table().score * size)) for size in (1, 50))

    def drawn(model):
        return {name: float(value) for name, value in PriorDraws(model, {})(np.random.default_rng(3)).items()}

    assert drawn(other) != drawn(design)
    freeze_priors(other, design)
    assert drawn(other) == drawn(design)


def test_a_visit_is_one_time_for_each_unit():
    assert set(simulate(INTERVALS, WEIBULL, visits=np.int64(2)).left) == {0, 2}
    with pytest.raises(dentspec.DentspecError, match="varies within a child"):
        simulate("latent t ~ weibull(1, between = (left, right), per = child)", WEIBULL, visits="x")


@pytest.mark.parametrize("truth", [[1], 0.5, pd.Series({"y.Intercept": 1})])
def test_a_truth_of_another_type_is_refused(truth):
    with pytest.raises(dentspec.DentspecError, match="a dictionary or a path"):
        simulate("y ~ poisson(1)", truth)
    with pytest.raises(dentspec.DentspecError, match="a dictionary or a path"):
        dentspec.study(dentspec.parse("y ~ poisson(1)"), truth, data=DESIGN, replicates=1)


@pytest.mark.parametrize("units", [18, 48])
def test_fewer_or_more_units_keep_the_arms_as_balanced_as_they_were(units):
    design = DESIGN[:120].assign(arm=lambda t: np.array(list("abc"))[t.child % 3], age=lambda t: t.child * 7 % 30)
    model, truth = dentspec.parse("y ~ bernoulli(age + arm + (1 | child))"), {"y.coefficients": 0, "y.sd": 1}
    frames = [model.simulate(truth, design, units=units, random_seed=seed) for seed in range(3)]
    assert all(frame.groupby("arm").child.nunique().tolist() == [units // 3] * 3 for frame in frames)
    assert len({frozenset(frame.child) for frame in frames}) == 3
    assert f"{4 * units} rows, in {units} units of `child`" in frames[0].attrs["notes"][0]


def test_a_planned_outcome_may_have_crossed_levels():
    design = DESIGN.assign(tooth=np.arange(ROWS) % 4)
    frame = simulate("y ~ bernoulli((1 | child) + (1 | tooth))", {"y.Intercept": 1, "y.sd": 0}, design)
    assert agrees(frame.y, expit(1))

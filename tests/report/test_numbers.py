import numpy as np
import pandas as pd
import pytest
from support.invented import invented
from support.models import SPECS

from dentspec.report.numbers import plain, ratio

LOGISTIC, EXTREME = np.pi**2 / 3, np.pi**2 / 6
NESTED = "levels school > child\n{}(x + (1 | school) + (1 | child){})"


def test_a_ratio_is_the_exponential_of_the_draws():
    fit, draws = invented(SPECS["weibull, censored, nested"])
    row, values = fit.effects().loc["t.arm[varnish]"], np.exp(draws["t.arm[varnish]"])
    expected = [*np.quantile(values, [0.5, 0.025, 0.975]), values.mean()]
    assert row[["ratio", "ratio_q2.5", "ratio_q97.5", "ratio_mean"]].tolist() == pytest.approx(expected, rel=1e-3)
    assert (row["measure"], row["conditional_on"]) == ("hazard ratio", "the school and child effects")
    assert "Each hazard ratio is conditional on the school and child effects" in str(fit)
    assert f"{np.median(values):.2f} (" in str(fit)


@pytest.mark.parametrize(
    ("spec", "parameter", "outcome", "measure", "given"),
    [
        ("bernoulli", "yes.x", "yes", "odds ratio", ""),
        ("bernoulli", "yes.Intercept", "yes", "", ""),
        ("bernoulli probit, blanks", "also.x", "also", "", ""),
        ("bernoulli cloglog, merged", "yes.girl", "yes", "hazard ratio", ""),
        ("binomial", "r.x:girl", "r", "ratio of odds ratios", ""),
        ("poisson, offset", "count.log(dose)", "count", "rate ratio", ""),
        ("poisson, merged", "count.arm[varnish]", "count", "", ""),
        ("count ~ poisson(0 + arm:examiner)", "count.arm:examiner[varnish,B]", "count", "", ""),
        ("count ~ poisson(arm + arm:x)", "count.arm:x[varnish]", "count", "rate ratio", ""),
        ("crossed groups", "score.x", "score", "", "the examiner and child effects"),
        ("lognormal, event", "time.x", "time", "ratio of medians", ""),
        ("categorical", "diet[low].x", "diet[low]", "odds ratio", ""),
        ("rate formulas", "w1.specificity.girl", "w1.specificity", "odds ratio", ""),
        ("rate formulas", "w1.sensitivity.x", "w1.sensitivity", "odds ratio", "the examiner effects"),
        ("rate formulas", "w1.sensitivity.Intercept", "w1.sensitivity", "", "the examiner effects"),
        ("pseudo-likelihood", "also.x", "also", "odds ratio", "the child effects and the neighbors"),
        ("selection", "yes.arm[varnish]", "yes", "odds ratio", ""),
    ],
)
def test_each_coefficient_has_the_right_ratio_or_none(spec, parameter, outcome, measure, given):
    row = invented(SPECS.get(spec, spec))[0].effects().loc[parameter]
    assert (row["outcome"], row["measure"], np.isnan(row["ratio"])) == (outcome, measure, not measure)
    assert sorted(row["conditional_on"].split()) == sorted(given.split())


@pytest.mark.parametrize(
    ("line", "options", "residual"),
    [
        ("y ~ weibull", ", between = (left, right)", EXTREME),
        ("yes ~ bernoulli", "", LOGISTIC),
        ("yes ~ bernoulli", ", link = probit", 1),
        ("r ~ binomial", ", trials = n, link = cloglog", EXTREME),
        ("score ~ normal", "", None),
    ],
)
def test_a_nested_correlation_counts_the_levels_above(line, options, residual):
    fit, draws = invented(NESTED.format(line, options))
    name, table = line.split()[0], fit.variances().set_index(["statistic", "component"])
    school, child = draws[f"{name}.sd(school)"] ** 2, draws[f"{name}.sd(child)"] ** 2
    total = school + child + (residual or draws["score.sigma"] ** 2)
    wanted = {
        ("variance", "child"): child,
        ("icc", "child"): (school + child) / total,
        ("icc", "school"): school / total,
    }
    for key, values in wanted.items():
        expected = [values.mean(), values.std(ddof=1), *np.quantile(values, [0.025, 0.5, 0.975])]
        assert table.loc[key][["mean", "sd", "q2.5", "median", "q97.5"]].tolist() == pytest.approx(expected)


def test_crossed_levels_share_only_their_own_variance():
    fit, draws = invented(SPECS["crossed groups"])
    parts = [draws[f"score.{name}"] ** 2 for name in ("sd(child)", "sd(examiner)", "sigma")]
    found = fit.variances().query("statistic == 'icc' and component == 'child'")["mean"].item()
    assert found == pytest.approx((parts[0] / sum(parts)).mean())


@pytest.mark.parametrize(
    "spec", ["independent slopes", "pseudo-likelihood", "score ~ normal((0 + arm || school) + (1 | child))"]
)
def test_counts_and_neighbors_have_variances_and_no_correlation(spec):
    assert set(invented(SPECS.get(spec, spec))[0].variances()["statistic"]) == {"variance"}


def test_missing_teeth_and_conditional_reports_are_labelled_everywhere(words_only):
    text = "yes ~ bernoulli(x + (1 | child))\nreport odds = exp(yes.coefficients)\nreport twice = 2 * yes.x"
    fit, _ = invented(text, tables={"missing_teeth": pd.DataFrame({"outcome": ["yes"], "correlation": [0.39]})})
    assert {*fit.effects()["among"], *fit.variances()["among"]} == {"remaining teeth"}
    for shown in (str(fit), fit._repr_html_(), fit.report().replace("</code>", "")):
        assert "among remaining teeth" in shown
        assert "odds is conditional on the child effects" in shown and "twice is conditional" not in shown


def test_a_narrow_or_extreme_interval_keeps_its_digits():
    assert ratio(1.0012, 1.0004, 1.002) == ("1.0012", "1.0004 to 1.0020")
    assert ratio(0.004, 1e-7, np.inf) == ("0.004", "1e-07 to inf")


def test_a_small_number_is_not_written_as_zero():
    assert [plain(value) for value in (0.00042, 0.0014, 0.25, 0)] == ["0.00042", "0.0014", "0.250", "0"]

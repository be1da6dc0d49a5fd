import io
import subprocess
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from support.models import SPECS, table
from support.posed import posed

import dentspec
from dentspec.criticism.chart import cells
from dentspec.criticism.column import columns
from dentspec.figures.catalogue import draw, draw_all
from dentspec.figures.mouth import outlines, site_places
from dentspec.figures.style import numbers

MOUTH = "levels child > tooth > surface\nteeth tooth numbered fdi\n"


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def svg_texts(figure):
    figure.savefig(picture := io.BytesIO(), format="svg")
    return [
        element.text for element in ElementTree.fromstring(picture.getvalue()).iter() if element.tag.endswith("text")
    ]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SPECS)
def test_every_feature_is_drawn(name):
    drawn = list(draw_all(posed(SPECS[name])))
    assert {"trace", "prior"} <= {each.kind for each in drawn}
    assert {"predictive", "survival"} & {each.kind for each in drawn}
    for each in drawn:
        each.figure.draw_without_rendering()


@pytest.mark.parametrize(
    ("text", "axis", "scale", "shown"),
    [
        ("yes ~ bernoulli(x + (1 | child))", "Odds ratio, conditional", "log", np.e),
        ("count ~ poisson(x)", "Rate ratio", "log", np.e),
        ("time ~ weibull(x)", "Hazard ratio", "log", np.e),
        ("yes ~ bernoulli(x, link = cloglog)", "Hazard ratio", "log", np.e),
        ("yes ~ bernoulli(x, link = probit)", "Effect on the probit scale", "linear", 1),
        ("score ~ normal(x)", "Difference in the mean", "linear", 1),
    ],
)
def test_a_forest_has_ratios_only_where_they_are_ratios(text, axis, scale, shown):
    (axes,) = posed(text, draws={f"{text.split()[0]}.x": np.linspace(0.5, 1.5, 8)}).plot("forest").axes
    assert (axes.get_xlabel(), axes.get_xscale()) == (axis, scale)
    assert axes.lines[0].get_xdata() == pytest.approx([shown])


def test_a_forest_sets_interactions_apart_and_has_no_levels():
    assert [axes.get_xlabel() for axes in posed("yes ~ bernoulli(x * girl)").plot("forest").axes] == [
        "Odds ratio",
        "Ratio of odds ratios",
    ]
    assert "forest" not in posed("count ~ poisson(0 + arm:examiner)").plots()


@pytest.mark.parametrize(
    ("value", "title", "scale"),
    [
        ("exp(yes.x)", "Reported ratios, conditional", "log"),
        ("exp(gap)", "Reported ratios, conditional", "log"),
        ("exp(count.x)", "Reported ratios", "log"),
        ("exp(yes.Intercept + yes.x)", "r, conditional", "linear"),
        ("exp(count.x) - 1", "r", "linear"),
    ],
)
def test_a_reported_ratio_says_if_it_is_conditional(value, title, scale):
    lines = "yes ~ bernoulli(x + girl + (1 | child))\ncount ~ poisson(x)\nreport gap = yes.x - yes.girl"
    (axes,) = posed(f"{lines}\nreport r = {value}").plot("estimates", parameters="r").axes
    assert (axes.get_title("left"), axes.get_xscale()) == (title, scale)


def test_a_figure_and_its_caption_say_what_the_numbers_are_of():
    lacking = draw(posed("yes ~ bernoulli(x)", tables={"missing_teeth": pd.DataFrame()}), "forest")
    assert "Among remaining teeth" in texts(lacking.figure) and "Among remaining teeth" in lacking.caption
    prior = draw(posed("yes ~ bernoulli(x)", prior_only=True), "forest")
    assert prior.figure.get_suptitle().startswith("Priors only") and "posterior" not in prior.caption
    assert not posed("yes ~ bernoulli(x)").plot("forest").get_suptitle()


def test_labels_stay_text_and_other_scripts_warn_once(tmp_path):
    labels = ["$\\bad{x}$", "_a", "<script>", "\U00013000\U00013001 對照"]  # no usual font has hieroglyphs
    frame = table(24).assign(arm=lambda frame: np.array(labels)[frame.child % 4])
    fit, before = posed("time ~ weibull(arm, event = event)\narm ~ categorical(1)", frame), dict(mpl.rcParams)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert {f"arm: {label}" for label in labels} <= set(svg_texts(fit.plot("survival")))
        assert set(labels) <= set(svg_texts(fit.plot("predictive", variables="arm")))
        fit.plot("forest", out=tmp_path / "forest.png")
    assert [warning.category for warning in caught] == [dentspec.DentspecWarning]
    assert dict(mpl.rcParams) == before


def test_no_figure_names_a_person():
    frame = table().assign(child=lambda frame: "patient" + frame.child.astype(str))
    fit = posed(f"{MOUTH}yes ~ bernoulli(child + x)", frame)
    for drawn in draw_all(fit):
        assert "patient1" not in " ".join([drawn.caption, *texts(drawn.figure)])
    assert "child[patient1]" in texts(fit.plot("forest", parameters="yes.child"))


def test_a_place_that_one_mouth_has_is_left_out():
    frame = table()
    frame.loc[0, "tooth"] = 48
    fit = posed(f"{MOUTH}yes ~ bernoulli(x)", frame)
    figure = fit.plot("prevalence")
    assert "16" in texts(figure) and "48" not in texts(figure)
    expected = frame[1:].groupby(["tooth", "surface"]).yes.mean().sort_values()
    assert sorted(figure.axes[0].collections[0].get_array()) == pytest.approx(100 * expected.to_numpy())


def test_teeth_are_pooled_where_mouths_are_few():
    frame = pd.DataFrame({"child": [1, 2, 3, 4], "tooth": [16, 16, 26, 26], "surface": "O", "y": [1, 1, 1, 0]})
    (column,) = columns(posed(f"{MOUTH}y ~ bernoulli(1)", frame).model)
    assert list(cells(column).means(column.values)) == [0.75, 0.75]
    assert "prevalence" not in posed(f"{MOUTH}y ~ bernoulli(1)", frame.assign(child=[1, 2, 1, 2])).plots()


@pytest.mark.parametrize(("parts", "probing"), [(5, False), (6, True)])
def test_each_outline_holds_its_own_site(parts, probing):
    tooth, part = np.repeat([16, 26, 36, 46], parts), np.tile(np.arange(parts), 4)
    inside = [
        Outline(shape).contains_points(site_places(tooth, part, probing)) for shape in outlines(tooth, part, probing)
    ]
    assert np.array_equal(inside, np.eye(len(tooth)))


def test_turnbulls_points_are_the_shares_at_the_visits():
    frame = pd.DataFrame({"a": [0] * 3 + [6] * 4 + [12] * 3, "b": [6] * 3 + [12] * 4 + [None] * 3})
    points = posed("latent t ~ weibull(1, between = (a, b))", frame).plot("survival").axes[0].lines[-1]
    assert points.get_xydata() == pytest.approx(np.array([[6, 0.7], [12, 0.3]]))


def test_survival_is_by_the_first_factor_or_the_one_named():
    fit = posed("time ~ weibull(x + arm + girl, event = event)")
    assert "arm: varnish" in texts(fit.plot("survival"))
    assert "girl: 1" in texts(fit.plot("survival", by="girl"))
    with pytest.raises(dentspec.DentspecError, match="choose from: arm, girl"):
        fit.plot("survival", by="x")


def test_a_count_of_one_is_drawn_like_a_count_of_none():
    frame = pd.DataFrame({"y": ["a"] * 9 + ["b"] * 4 + ["c"]})
    (points,) = posed("y ~ categorical(1)", frame).plot("predictive").axes[0].lines
    assert points.get_ydata() == pytest.approx([3, 2, np.nan], nan_ok=True)


def test_inclusion_has_terms_down_and_outcomes_across():
    long = pd.DataFrame({"outcome": list("yyaa"), "term": ["x", "b"] * 2, "probability": [0.1, 0.2, 0.3, 0.9]})
    axes = posed("yes ~ bernoulli(x)", tables={"inclusion": long}).plot("inclusion").axes[0]
    assert axes.collections[0].get_array().tolist() == [[0.1, 0.3], [0.2, 0.9]]
    assert [text.get_text() for text in axes.texts if text.get_weight() == "bold"] == ["0.90"]


def test_turnbulls_points_are_at_no_ones_own_time():
    frame = pd.DataFrame({"t": [1.37, 2.91, 4.13, 7.77, 9.01]})
    points = posed("t ~ weibull(1)", frame).plot("survival").axes[0].lines[-1]
    assert np.ptp(np.diff(points.get_xdata())) < 1e-9


def test_a_correlation_is_in_the_row_and_column_of_its_outcomes():
    draws = {"cor(child)[yes,also]": 0.1, "cor(child)[yes,w1]": -0.5, "cor(child)[also,w1]": 0.3}
    axes = posed(SPECS["several outcomes"], draws=draws).plot("correlation").axes[0]
    assert [label.get_text() for label in (*axes.get_yticklabels(), *axes.get_xticklabels())] == [
        "also",
        "w1",
        "yes",
        "also",
    ]
    assert axes.collections[0].get_array().filled(9) == pytest.approx(np.array([[0.1, 9], [-0.5, 0.3]]))


@pytest.mark.slow
def test_five_hundred_parameters():
    frame = pd.DataFrame({"g": [f"g{k}" for k in range(501)] * 2, "y": np.arange(1002.0)})
    fit = posed("y ~ normal(g)", frame, count=4)
    drawn = {each.kind: each for each in draw_all(fit)}
    assert "60 of 500" in drawn["forest"].caption
    assert max(each.figure.get_figheight() for each in drawn.values()) < 12
    assert len(fit.plot("forest", parameters="y.g*").axes[0].lines[0].get_xdata()) == 500
    with pytest.raises(dentspec.DentspecError, match="holds 40"):
        fit.plot("trace", parameters="*")


def test_fits_without_data_give_what_they_can():
    assert posed("yes ~ bernoulli(x)", prior_only=True).plots() == ["forest", "estimates", "prior", "trace"]
    old = dentspec.open_fit(Path(__file__).parents[1] / "results" / "format_1")
    assert [each.kind for each in draw_all(old)] == ["estimates", "trace"]
    with pytest.raises(dentspec.DentspecError, match="format 1"):
        old.plot("predictive")


def test_numbers_tell_the_ends_of_an_interval_apart():
    assert numbers(0.9871, 0.99, 0.9932) == ["0.987", "0.990", "0.993"]
    assert numbers(-0.0004, 1.5, 11.0) == ["\N{MINUS SIGN}0.0004", "1.50", "11.00"]
    assert numbers(0.31, 1.42, 25.37) == ["0.31", "1.42", "25.4"]


@pytest.mark.slow
def test_pyplot_is_never_imported():
    code = "import sys, dentspec.figures.catalogue; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

"""Fits that cannot be compared, the unit that the others share, and the command."""

import numpy as np
import pandas as pd
import pytest
from support import models
from support.given_draws import fit_with

import dentspec
from dentspec.cli import main
from dentspec.comparison.contest import Contest

TABLE = models.table()
MOUTH = "teeth tooth numbered fdi\nneighbors same = surfaces(tooth, surface, within = child)\n"


def fit(text, frame=TABLE, **fields):
    names = (quantity.name for quantity in models.bound(text, frame).quantities)
    return fit_with(text, frame, dict.fromkeys(names, 0.5), **fields)


@pytest.mark.parametrize(
    ("first", "second", "frame", "reason"),
    [
        ("yes ~ bernoulli(x)", "w1 ~ bernoulli(x)", TABLE, "different outcomes"),
        ("yes ~ bernoulli(x)", "yes, w1 ~ bernoulli(x)", TABLE, "different outcomes"),
        ("yes ~ bernoulli(x)", "yes ~ bernoulli(x)\nkeep present(bmi)", TABLE, "different rows: 48 against 38"),
        ("yes ~ bernoulli(x)", "yes ~ bernoulli(x)", TABLE.assign(x=TABLE.x + 1), "differ in `x`"),
        ("yes ~ bernoulli(x)", "yes ~ bernoulli(x)", TABLE.assign(x=TABLE.x.to_numpy()[::-1]), "paired differently"),
        ("let y = x > 2\ny ~ bernoulli(1)", "let y = x > 1\ny ~ bernoulli(1)", TABLE, "differ in the outcome `y`"),
        ("count ~ poisson(x)", "count ~ normal(x)", TABLE, "density"),
        ("time ~ weibull(x, event = event)", "time ~ lognormal(x)", TABLE, "density"),
        ("told ~ bernoulli(1, per = child)", "told ~ bernoulli(1, per = row)", TABLE, "count 12 and 48 values"),
        ("yes ~ bernoulli(x)", "yes ~ bernoulli((1 | child))", TABLE[::-1], "too few columns"),
        ("yes ~ bernoulli(x)", MOUTH + "yes ~ bernoulli(neighbors(same), likelihood = pseudo)", TABLE, "pseudo"),
    ],
)
def test_refused(first, second, frame, reason):
    with pytest.raises(dentspec.DentspecError, match=reason):
        dentspec.compare(fit(first), fit(second, frame))


@pytest.mark.parametrize(
    ("first", "second", "unit"),
    [
        ("yes ~ bernoulli(x)", "yes ~ bernoulli(arm)", "row"),
        ("yes ~ bernoulli(x)", "levels school > child\nyes ~ bernoulli((1 | child))", "school"),
        ("yes ~ bernoulli((1 | examiner))", "yes ~ bernoulli((1 | child))", "child"),
        ("count ~ poisson(x)", "count ~ lognormal(x, floor = 1)", "row"),
        ("time ~ weibull(x, event = event)", "time ~ lognormal(x, event = event)", "row"),
        ("mm ~ normal(x, event = mm < 5)", "mm ~ normal(1, event = mm < 5)", "row"),
        ("mm ~ categorical(1)", "mm ~ poisson(1)", "row"),
        ("yes ~ bernoulli(bmi)\nimpute bmi", "yes ~ bernoulli(x)", "row"),
        ("count ~ poisson(w1)", "count ~ poisson(t)\nlatent t ~ bernoulli(1)\nw1, w2 ~ misclassified(t)", "row"),
    ],
)
def test_accepted_with_one_unit(first, second, unit):
    assert Contest({"a": fit(first), "b": fit(second)}, None, 1, pytest.fail).units.name == unit


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (MOUTH + "yes ~ bernoulli(neighbors(same))", {"by": "row"}, "only each whole child"),
        (MOUTH + "yes ~ bernoulli(neighbors(same), likelihood = pseudo)", {"by": "row"}, "joins one to another"),
        ("levels child\nyes ~ bernoulli(x)", {"by": "chilb"}, "did you mean `child`"),
        ("yes ~ bernoulli(x)", {"folds": 1}, "2 or more"),
        ("yes ~ bernoulli(x)", {"holdout": 10}, "between 0 and 1"),
        ("yes ~ bernoulli(x)", {"holdout": 0.001}, "none or all"),
        ("yes ~ bernoulli(x)", {"random_seed": -1}, "seed"),
        ("count ~ poisson(x)", {"holdout": 0.1}, "binary outcomes"),
    ],
)
def test_bad_requests(text, options, reason):
    with pytest.raises(dentspec.DentspecError, match=reason):
        dentspec.compare(fit(text), **options)


def test_a_column_is_the_same_whether_or_not_it_is_declared_a_factor():
    frame = TABLE.assign(girl=np.where(TABLE.girl, "yes", "no"))
    fits = {"a": fit("yes ~ bernoulli(girl)", frame), "b": fit("factor girl\nyes ~ bernoulli(girl)", frame[::-1])}
    assert len(Contest(fits, None, 1, pytest.fail).units.scored) == 48


@pytest.mark.slow
def test_hold_out_errors_alone_compare_a_pseudo_likelihood_with_a_full_one():
    fits = fit("yes ~ bernoulli(1)"), fit(MOUTH + "yes ~ bernoulli(neighbors(same), likelihood = pseudo)")
    result = dentspec.compare(*fits, holdout=0.25)
    assert list(result.table) == ["cv0", "cv1"] and result.unit is None and "No LOO or DIC" in repr(result)


def test_a_fit_to_the_priors_alone_is_refused():
    with pytest.raises(dentspec.DentspecError, match="priors alone"):
        fit("yes ~ bernoulli(x)", prior_only=True).loo()


def test_a_cut_has_no_dic_and_no_importance_sampling(tmp_path):
    pd.DataFrame({"t": [0, 1] * 10, "w1": [0, 1] * 9 + [1, 0]}).to_csv(tmp_path / "v.csv", index=False)
    cut = fit(f'latent t ~ bernoulli(x)\nw1 ~ misclassified(t, validation = "{tmp_path}/v.csv", cut = true)')
    for criterion in (cut.dic, lambda: cut.loo(refit=False)):
        with pytest.raises(dentspec.DentspecError, match="has a cut"):
            criterion()


def test_the_command_writes_a_safe_table_and_flags_unconverged_fits(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, formula in (("=plain", "x"), ("selected", "select(x)")):
        with pytest.warns(dentspec.DentspecWarning):
            dentspec.parse(f"yes ~ bernoulli({formula})").fit(TABLE, random_seed=1, chains=2, draws=100).save(
                name, report=False
            )
    words = ["compare", "=plain", "selected", "--no-refit", "--out", "table.csv"]
    assert main(words) == 3
    shown, table = capsys.readouterr(), pd.read_csv("table.csv", index_col="fit")
    assert "NOT CONVERGED" in shown.out and "selected has no DIC" in shown.out and "has not converged" in shown.err
    assert np.isnan(table.dic["selected"]) and table.dic["'=plain"] == pytest.approx(-2 * table.elpd["'=plain"], abs=1)
    assert main(words) == 2 and "--overwrite" in capsys.readouterr().err

"""Layouts of readings and validation tables that must be told apart."""

import numpy as np
import pandas as pd
import pytest
from support.models import bound, table

from dentspec import DentspecError

TRUTH = "latent t ~ bernoulli(x)\n"


def validated(tmp_path, side, options=""):
    pd.DataFrame(side).to_csv(tmp_path / "v.csv", index=False)
    return bound(f'{TRUTH}w1 ~ misclassified(t, validation = "{tmp_path / "v.csv"}"{options})')


def test_a_table_of_counts_must_say_so_and_then_counts(tmp_path):
    side = {"t": [1, 1, 0, 0], "w1": [1, 0, 1, 0], "n": [80, 20, 10, 190]}
    with pytest.raises(DentspecError, match="count = n"):
        validated(tmp_path, side)
    found = validated(tmp_path, side, ", count = n").variables[-1].family.validation
    assert (len(found.rows), found.reading[found.truth == 1].mean()) == (300, 0.8)


def test_a_rate_formula_means_the_same_in_both_tables(tmp_path):
    side = {"t": [0, 1] * 6, "w1": [0, 1] * 6, "x": range(12), "examiner": np.repeat(["a", "b", "s"], 4)}
    with pytest.raises(DentspecError, match="one mean for"):
        validated(tmp_path, side, ", sensitivity = center(x)")
    names = [quantity.name for quantity in validated(tmp_path, side, ", sensitivity = examiner").quantities]
    assert [name for name in names if "[" in name] == ["w1.sensitivity.examiner[B]", "w1.sensitivity.examiner[S]"]
    with pytest.raises(DentspecError, match="nothing informs the sensitivity of `w1` for examiner S"):
        validated(tmp_path, side | {"examiner": np.repeat(["A", "B"], 6)}, ", sensitivity = examiner")


def test_readings_are_counted_for_each_unit_and_not_for_each_line():
    assert bound("latent t ~ bernoulli(1, per = child)\nw1 ~ misclassified(t)").cautions == []
    frame = table()
    apart = frame.assign(w1=frame.w1.where(frame.index < 24), w2=frame.w2.where(frame.index >= 24))
    with pytest.raises(DentspecError, match="one reading cannot identify"):
        bound(f"{TRUTH}w1 ~ misclassified(t)\nw2 ~ misclassified(t)", apart)


def test_a_childs_value_on_its_first_row_serves_all_its_rows():
    frame = table()
    frame["z"] = frame.child.astype(float).where(~frame.child.duplicated())
    (_, slope) = bound("levels child\nscore ~ normal(z)\nimpute z", frame).predictors[-1].terms
    np.testing.assert_array_equal(slope.design().values, frame.child)


def test_impute_predicts_from_every_covariate_beside_it():
    line = bound("score ~ normal(bmi + (x > 2) + dose^2 + I(n * 2) + offset(r))\nimpute bmi").relations[-1]
    assert [str(name) for name in line.family.arguments[0].names()] == ["x", "dose", "n"]


def test_units_in_both_tables_are_flagged(tmp_path):
    pd.DataFrame({"child": [0, 1, 98, 99, 97], "t": [0, 1, 0, 1, 1], "w1": [0, 1, 0, 1, 1]}).to_csv(
        tmp_path / "v.csv", index=False
    )
    (caution,) = bound(f'levels child\n{TRUTH}w1 ~ misclassified(t, validation = "{tmp_path / "v.csv"}")').cautions
    assert "2 units of v.csv" in caution.message

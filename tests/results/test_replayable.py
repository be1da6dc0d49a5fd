"""A saved fit can be bound to its data again, and holds no more of them than the model used."""

import io
import pickle
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from support import models

import dentspec
from dentspec.bind.binder import bind
from dentspec.data.archive import Archive
from dentspec.data.prepare import prepare
from dentspec.lower.program import lower
from dentspec.plan.planner import plan

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")

FORMAT_1 = Path(__file__).parent / "format_1"


def assert_same_again(model):
    again = bind(model.spec, prepare(model.spec, Archive.from_bytes(model.data.archive().to_bytes())))
    assert [quantity.name for quantity in again.quantities] == [quantity.name for quantity in model.quantities]
    first, second = (lower(each, plan(each, "jags", plain=True)).graph for each in (model, again))
    assert first.nodes == second.nodes
    np.testing.assert_equal(first.data, second.data)


@pytest.mark.parametrize("name", ["imputed", "pseudo-likelihood", "weibull, censored, nested"])
def test_the_archive_gives_the_same_graph(name):
    assert_same_again(models.bound(models.SPECS[name]))


def test_rows_that_are_left_out_still_decide_how_a_column_is_read(tmp_path):
    rows = [f"{k % 2};{'yes' if k % 3 else 'no'};{k + 1},{k % 7}25;0{k % 9 + 1}/02/2020;{k % 4}" for k in range(30)]
    (tmp_path / "d.csv").write_text("\n".join(["y;smokes;dose;seen;n", *rows, "0;unsure;0,5;25/02/2020;1"]))
    (tmp_path / "m.dspec").write_text(
        'data "d.csv", count = n\njoin "j.csv" on y\nkeep smokes != "unsure"\nlet wait = days(start, seen)\n'
        "y ~ bernoulli(smokes + center(dose) + wait)\n"
    )
    (tmp_path / "j.csv").write_text("y,start\n0,2020-01-01\n1,2020-01-05\n")
    assert_same_again(dentspec.load(tmp_path / "m.dspec").bind())


def test_a_saved_fit_needs_no_other_file_and_holds_only_what_was_used(tmp_path):
    (study := tmp_path / "study").mkdir()
    frame = models.table().assign(name="Private Name", consent=lambda t: (t.child > 0) * 1)
    frame.to_csv(study / "d.csv", index=False)
    frame[["partly", "w1"]].dropna().to_csv(study / "v.csv", index=False)
    (study / "m.dspec").write_text(
        'data "d.csv"\nkeep consent == 1\nlatent t ~ bernoulli(x + (1 | child))\n'
        'w1 ~ misclassified(t, validation = "v.csv", truth = partly)\n'
    )
    fit = dentspec.load(study / "m.dspec").fit(random_seed=1, warmup=20, draws=20)
    fit.write(tmp_path / "fit", False)
    shutil.rmtree(study)
    again = dentspec.open_fit(tmp_path / "fit")
    assert again.model.data.size == 44
    np.testing.assert_equal(again.joint[7], pickle.loads(pickle.dumps(again)).joint[7])
    for name in ("t.x", "t.effect(child)"):
        drawn = again.idata["posterior"][name].values
        np.testing.assert_array_equal([again.joint[k][name] for k in range(80)], np.concatenate(drawn))
    stored = pd.read_parquet(io.BytesIO(ZipFile(tmp_path / "fit" / "fitted-data.zip").read("0.parquet")))
    assert set(stored) == {"", "child", "x", "w1", "consent"} and "0" not in set(stored.child)


def test_a_fit_of_format_1_opens_whole_and_says_what_it_cannot_do(tmp_path):
    fit = dentspec.open_fit(FORMAT_1)
    assert fit.summary().loc["y.x", "mean"] == pytest.approx(float(fit.idata["posterior"]["y.x"].mean()))
    assert list(fit.units["g"]["g"]) == ["a", "b", "c"] and not fit.prior_only
    with pytest.raises(dentspec.DentspecError, match="format 1, which kept no data"):
        _ = fit.model
    fit.save(tmp_path, report=False)
    pd.testing.assert_frame_equal(dentspec.open_fit(tmp_path).summary(), fit.summary())

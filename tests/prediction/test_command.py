"""`dentspec predict` on a saved fit."""

import csv

import pytest
from support import models

import dentspec
from dentspec.cli import main


@pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")
def test_it_needs_only_the_folder_and_writes_safe_cells(tmp_path, capsys):
    frame = models.table().replace({"arm": {"varnish": "=1+1"}})
    fit = dentspec.parse("score ~ normal(arm + x)").fit(frame, random_seed=1)
    fit.write(tmp_path / "fit", False)
    (tmp_path / "new.csv").write_text("Arm;x;name\n=1+1;-1,5;Private\ncontrol;0;Private\n")
    command = ["predict", str(tmp_path / "fit"), "--data", str(tmp_path / "new.csv"), "--out", str(tmp_path / "p.csv")]
    assert main(command) == 0
    first, second = csv.DictReader((tmp_path / "p.csv").read_text().splitlines())
    assert (first["line"], first["Arm"], "name" in first) == ("2", "'=1+1", False)
    means = fit.summary()["mean"]
    assert float(second["mean"]) == pytest.approx(means["score.Intercept"] + means["score.arm[control]"])
    assert main(command) == 2 and "already holds p.csv" in capsys.readouterr().err
    assert main(["predict", str(tmp_path / "fit"), "--contrast", "x"]) == 0
    (slope,) = csv.DictReader(capsys.readouterr().out.splitlines())
    assert float(slope["mean"]) == pytest.approx(means["score.x"])


@pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")
def test_a_spec_may_name_a_label_that_keep_drops(tmp_path, capsys):
    model = dentspec.parse('let out = arm == "varnish"\nkeep not out\nscore ~ normal(x)')
    model.fit(models.table(), random_seed=1, draws=20, prior_only=True).write(tmp_path, False)
    assert main(["predict", str(tmp_path)]) == 3
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 1 + 36 and "of the priors alone" in printed.err

import csv
import json

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from engine_programs import groups

from dentspec.engines import schedule
from dentspec.engines.run import sample
from dentspec.engines.settings import Settings
from dentspec.errors import DentspecError
from dentspec.fit import Fit, open_fit


def test_the_summary_is_arviz_s_of_the_tree(fit):
    summary, posterior = fit.summary(), fit.idata.posterior
    assert list(summary.index) == ["y.mu", "y.pair[a]", "y.fixed", "y.pair[b]", "positive"]
    assert ",".join(summary.reset_index()) == "parameter,mean,sd,q2.5,median,q97.5,mcse,ess_bulk,ess_tail,r_hat"
    draws = posterior["y.pair"].sel(arm="b")
    expected = [draws.mean(), draws.std(ddof=1), *draws.quantile([0.025, 0.5, 0.975])]
    expected += [az.mcse(draws), az.ess(draws), az.ess(draws, method="tail", prob=0.95), az.rhat(draws)]
    np.testing.assert_allclose(summary.loc["y.pair[b]"], [float(value) for value in expected])
    assert summary.loc["y.fixed"].tolist()[:6] == [0.1, 0, 0.1, 0.1, 0.1, 0]
    assert posterior["y.effect(child)"].dims == ("chain", "draw", "child")


def test_printing_gives_the_table_and_the_verdict(fit, awkward_fit):
    header, first, *_ = str(fit).splitlines()
    assert len(header) == len(first)
    assert float(first.split()[1]) == pytest.approx(fit.summary()["mean"].iloc[0], abs=0.005)
    assert fit.converged
    assert "\n\nConverged" in str(fit)
    assert not awkward_fit.converged
    assert "too few effective draws (ESS below 400) for y.log(a/b)" in awkward_fit.verdict
    assert "\x1b" not in str(awkward_fit)


def test_any_name_has_a_place_in_the_tree(awkward_fit):
    posterior = awkward_fit.idata.posterior
    assert posterior["y.log(a\N{DIVISION SLASH}b)"].attrs["parameter"] == "y.log(a/b)"
    assert posterior["chain_2"].attrs["parameter"] == "chain"
    assert posterior["y.arm"].dims[2] != posterior["z.arm"].dims[2]
    assert len(az.summary(awkward_fit.idata)) == 12 + 11


def test_quantities_of_one_level_are_matched_by_unit(awkward_fit):
    table = awkward_fit.units["../a/b"]
    assert list(table)[:5] == ["@id", "some.mean", "some.sd", "some.q2.5", "some.q97.5"]
    np.testing.assert_array_equal(table["some.mean"], table["all.mean"].where(table.index.isin([2, 4])))


@pytest.mark.parametrize("which", ["fit", "awkward_fit"])
def test_a_reopened_fit_equals_the_saved_one(which, request, tmp_path):
    fit = request.getfixturevalue(which)
    fit.save(tmp_path / "new" / "out", report=False)
    again = open_fit(str(tmp_path / "new" / "out"))
    (tmp_path / "new" / "out" / "posterior.nc").write_bytes(b"")  # nothing is read later
    pd.testing.assert_frame_equal(again.summary(), fit.summary(), check_exact=True)
    xr.testing.assert_identical(again.idata, fit.idata)
    assert list(again.units) == list(fit.units)
    for level, table in fit.units.items():
        pd.testing.assert_frame_equal(again.units[level], table, check_exact=True)
    for name in ("converged", "verdict", "cautions", "engine", "settings", "versions", "spec_text", "code"):
        assert getattr(again, name) == getattr(fit, name)
    again.save(tmp_path / "copy", report=False)
    assert str(open_fit(tmp_path / "copy")) == str(fit)


def test_saved_files_are_safe_and_arviz_reads_them(awkward_fit, tmp_path):
    awkward_fit.save(tmp_path, report=False)
    assert {path.name for path in (tmp_path / "units").iterdir()} == {"a_b.csv", "a_b_2.csv", "con_2.csv", "unit.csv"}
    for path in tmp_path.rglob("*.csv"):
        with path.open(encoding="utf-8", newline="") as text:
            assert not [cell for row in csv.reader(text) for cell in row if cell.startswith(("=", "@"))]
    with az.from_netcdf(tmp_path / "posterior.nc") as tree:
        assert tree.posterior.sizes["draw"] == 20


def edited(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("dentspec-fit.json", None, "no saved fit"),
        ("dentspec-fit.json", lambda content: content[:40], "damaged"),
        ("dentspec-fit.json", lambda content: b"[]", "damaged"),
        ("dentspec-fit.json", edited(format=3), "format 3"),
        ("dentspec-fit.json", edited(units=3), "damaged"),
        ("dentspec-fit.json", edited(files=["../notes.txt"]), "damaged"),
        ("posterior.nc", None, "cannot read posterior.nc"),
        ("posterior.nc", lambda content: b"", "cannot read posterior.nc"),
        ("posterior.nc", lambda content: content[: len(content) // 2], "cannot read posterior.nc"),
        ("summary.csv", lambda content: b"", "cannot read summary.csv"),
        ("summary.csv", lambda content: content[:-5], "cannot read summary.csv"),
        ("units/child.csv", lambda content: content.replace(b",", b";"), "cannot read units/child.csv"),
    ],
)
def test_a_damaged_fit_is_refused(fit, tmp_path, file, damage, message):
    fit.save(tmp_path, report=False)
    path = tmp_path / file
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(DentspecError, match=message):
        open_fit(tmp_path)


def test_sampler_statistics_and_thinned_effects_have_groups_of_their_own(monkeypatch, tmp_path):
    monkeypatch.setattr(schedule, "_LARGE_SNAPSHOT", 1)
    program = groups()
    run = sample(program, "nuts", Settings(seed=1, chains=1, draws=40))
    fit = Fit.from_run(run, program, spec_text="", code="", description="", cautions=[])
    assert fit.idata.sample_stats["diverging"].dtype == bool
    assert fit.idata.sample_stats["diverging"].shape == (1, 40)
    assert fit.idata.posterior_units["y.effect(child)"].shape == (1, 10, 6)
    fit.save(tmp_path, report=False)
    xr.testing.assert_identical(open_fit(tmp_path).idata, fit.idata)


@pytest.mark.filterwarnings("error")
def test_a_single_draw_is_summarised_and_not_converged(tmp_path):
    program = groups()
    run = sample(program, "jags", Settings(seed=1, chains=1, warmup=0, draws=1))
    Fit.from_run(run, program, spec_text="", code="", description="", cautions=[]).save(tmp_path, report=False)
    fit = open_fit(tmp_path)
    assert "too few draws to judge y.mu" in str(fit)
    assert fit.summary()["sd"].isna().all()

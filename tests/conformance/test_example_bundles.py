"""A shipped example's bundles, run without dentspec, against dentspec's own fit."""

from importlib.resources import files

import pandas as pd
import pytest
from support.oracles import require, run_bundle

import dentspec

SPECS = files("dentspec") / "specs"


@pytest.mark.parametrize("runner", ["jags", "nimble"])
def test_the_arrest_bundle_matches_the_fit(tmp_path, runner):
    require(runner)
    frame = pd.read_csv(SPECS / "arrest.csv").query("child <= 100")
    text = (SPECS / "arrest.dspec").read_text()
    expected = dentspec.parse(text).fit(frame, random_seed=1).summary()
    dentspec.parse(f"{text}sampling chains = 2, warmup = 500, draws = 1500").compile(frame, runner, out=tmp_path)
    found = run_bundle(tmp_path, runner)
    assert set(found) == set(expected.index)
    for name, (mean, sd) in found.items():
        if name.startswith("time."):
            assert abs(mean - expected.loc[name, "mean"]) < 0.3 * expected.loc[name, "sd"], name
            assert sd == pytest.approx(expected.loc[name, "sd"], rel=0.25), name

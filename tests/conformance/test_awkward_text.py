"""Whatever columns and labels are called, the code is valid on every target, and none of the text is run."""

import numpy as np
import pandas as pd
import pytest
from support.models import points, program
from support.oracles import jags_log_density, require, run_bundle

import dentspec
from dentspec.evaluate.density import log_density_function

NAMES = ["model", "in", "T", "for", "_x", "âge", "a b", "a.b", "a_b", "i", "年齢", "年齡", "exp", "1st"]
LABELS = ["plain", 'say "no"', "it's", "two\nlines", '"); file.create("ran"); ("', "*/ }\nx <- 1", "=1+1", "[k]"]
SPEC = f"`var` ~ normal({' + '.join(f'`{name}`' for name in NAMES)} + `if` + (1 | `data`))"


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(size=160).round(2) for name in NAMES}
    columns |= {"if": np.resize(LABELS, 160), "data": rng.permutation(np.resize(LABELS, 160))}
    outcome = sum(k * columns[name] for k, name in enumerate(NAMES)) + rng.normal(0, 0.5, 160)
    return pd.DataFrame(columns | {"var": outcome})


def test_jags_and_the_evaluator_agree(frame):
    lowered = program(SPEC, frame=frame)
    at = points(lowered)
    expected = list(map(log_density_function(lowered.graph), at))
    np.testing.assert_allclose(np.diff(jags_log_density(lowered.graph, at)), np.diff(expected), rtol=1e-7)


def test_a_fit_keeps_the_names_and_reopens(frame, tmp_path):
    dentspec.parse(SPEC).fit(frame, random_seed=1).save(tmp_path, report=False)
    summary = dentspec.open_fit(tmp_path).summary()
    np.testing.assert_allclose(summary.loc[[f"var.{name}" for name in NAMES], "mean"], range(len(NAMES)), atol=0.2)
    assert {"var.if[two lines]", 'var.if["[k]"]'} <= set(summary.index)


@pytest.mark.parametrize("runner", ["jags", "rjags", "nimble"])
def test_a_bundle_runs_and_runs_nothing_else(frame, tmp_path, runner):
    require(runner)
    model = dentspec.parse(f"{SPEC}\nsampling chains = 1, warmup = 200, draws = 300")
    model.compile(frame, "nimble" if runner == "nimble" else "jags", out=tmp_path)
    found = run_bundle(tmp_path, runner)
    np.testing.assert_allclose([found[f"var.{name}"][0] for name in NAMES], range(len(NAMES)), atol=0.2)
    assert "var.if[two lines]" in found
    assert not (tmp_path / "ran").exists()

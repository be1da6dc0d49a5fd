"""What `dentspec simulate` reads and writes."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dentspec
from dentspec.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")

DESIGN = pd.DataFrame({"id": [f"{k:03}" for k in range(60)], "x": np.arange(60) / 8 - 3, "arm": ["b", "=a", "c"] * 20})


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(text, truth, capsys, *more):
    """The model that the command's advice leads to."""
    Path("m.dspec").write_text(text)
    Path("t.json").write_text(json.dumps(truth))
    assert main(["simulate", "m.dspec", "--truth", "t.json", "--out", "new/s.csv", "--seed", "1", *more]) == 0
    spec, *options = shlex.split(capsys.readouterr().err.split("dentspec fit ")[-1])[:-2]
    return spec, dentspec.load(spec).bind(*options[1:])


def test_the_same_spec_fits_the_file_and_other_columns_are_kept(capsys):
    DESIGN.to_csv("d.csv", index=False)
    spec, _ = simulate('data "d.csv"\nkeep x > -2\ny ~ normal(x)', {"y.coefficients": 1, "y.sigma": 1}, capsys)
    written, kept = pd.read_csv("new/s.csv", dtype={"id": str}), DESIGN[DESIGN.x > -2].reset_index(drop=True)
    assert spec == "m.dspec" and written[["id", "x"]].equals(kept[["id", "x"]])
    assert set(written.arm) == {"b", "'=a", "c"}


def test_a_reshaped_design_comes_with_a_spec_that_fits_it(capsys):
    wide = DESIGN.assign(n=2, d16=np.resize([0, 3, 9], 60), d26=np.resize([2, 0], 60)).drop(columns="x")
    wide.to_csv("d.csv", index=False, sep=";")
    DESIGN[["id", "x"]].to_csv("x.csv", index=False, sep=";", decimal=",")
    text = (
        'data "d.csv", count = n\njoin "x.csv" on id\nstack d = "d{tooth}"\nmissing 9 in d, x\nkeep arm != "c"\n'
        "let carious = d > 0\ncarious ~ bernoulli(x)"
    )
    spec, model = simulate(text, {"carious.Intercept": 1, "carious.x": 500}, capsys)
    written = pd.read_csv("new/s.csv")
    assert spec == "new/s.fit.dspec" and model.data.size == 160 and not {"d", "n"} & set(written)
    assert (model.variables[0].values == (written.x >= 0))[written.x != 0].all()


def test_a_simulated_value_is_not_taken_for_a_code_for_blanks(capsys):
    DESIGN.assign(y=np.arange(60) % 9).to_csv("d.csv", index=False)
    _, model = simulate('data "d.csv"\nmissing 8 in y\ny ~ poisson(1)', {"y.Intercept": 2.1}, capsys)
    values = model.variables[0].values
    assert (np.isnan(values) == (np.arange(60) % 9 == 8)).all() and (values == 8).any()


def test_a_validation_table_is_scored_again(capsys):
    DESIGN.to_csv("d.csv", index=False)
    pd.DataFrame({"t": [1, 1, 0, 0], "w": [1, 0, 1, 0], "n": [1000] * 4}).to_csv("v.csv", index=False)
    text = 'data "d.csv"\nlatent t ~ bernoulli(x)\nw ~ misclassified(t, validation = "v.csv", count = n)'
    _, model = simulate(text, {"t.coefficients": 0, "w.sensitivity": 0.7, "w.specificity": 0.9}, capsys)
    table = model.variables[1].family.validation
    assert table.truth.tolist() == [1] * 2000 + [0] * 2000
    assert table.reading.reshape(2, -1).mean(axis=1) == pytest.approx([0.7, 0.1], abs=0.035)


def test_drawn_values_are_written_and_no_file_is_lost(capsys):
    DESIGN.to_csv("d.csv", index=False)
    simulate('data "d.csv"\ny ~ bernoulli(x)', {"y.x": 0.5}, capsys, "--prior")
    assert json.loads(Path("new/s.truth.json").read_text()).keys() == {"y.Intercept", "y.x"}
    before = {path: path.read_bytes() for path in Path().rglob("*.csv")}
    assert main(["simulate", "m.dspec", "--prior", "--out", "new/s.csv"]) == 2
    assert main(["simulate", "m.dspec", "--prior", "--out", "d.csv", "--overwrite"]) == 2
    assert before == {path: path.read_bytes() for path in Path().rglob("*.csv")}


SPEC = "y ~ normal(x + arm + (1 + x + I(x^2) | id))\nprior y.Intercept = 1"
WHOLE = {"y.coefficients": 0, "y.sd": 1, "y.sigma": 1, "y.cor(id)": 0}


def test_names_are_forgiving_and_the_narrowest_wins():
    truth = WHOLE | {"y": {"arm": {"c": 3}, "SD(id,x)": 2}}
    found = dentspec.parse(SPEC).simulate(truth, DESIGN).attrs["truth"]
    names = ("y.arm[c]", "y.arm[b]", "y.sd(id, x)", "y.sd(id)", "y.Intercept")
    assert [found[name] for name in names] == [3, 0, 2, 1, 1]


def test_a_fits_summary_serves_as_the_truth():
    Path("summary.csv").write_text("parameter,mean,sd\ny.Intercept,0.25,1\nodds,9,1\n")
    found = dentspec.parse("y ~ bernoulli(1)\nreport odds = exp(y.Intercept)").simulate(".", DESIGN).attrs["truth"]
    assert found == pytest.approx({"y.Intercept": 0.25, "odds": np.exp(0.25)})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WHOLE | {"y.sigm": 1}, "did you mean `y.sigma`"),
        (WHOLE | {"y.sigma": 0}, "must be above 0"),
        (WHOLE | {"y.sd(id)": -1}, "must be 0 or more"),
        (WHOLE | {"y.x": "1"}, "finite number"),
        (WHOLE | {"y.x": float("nan")}, "finite number"),
        (WHOLE | {"y.cor(id)": -0.6}, "positive definite"),
        (WHOLE | {"y.Intercept": 2}, "the spec fixes it"),
        (WHOLE | {"y": {"sigma": 2}}, "given twice"),
        ({"y.sd": 1, "y.sigma": 1, "y.cor(id)": 0, "y.arm": 0}, "no value is given for 1 parameter: y.x"),
        ('{"y.x": 1, "y.x": 2}', "given twice"),
        ("{y.x: 1}", "not JSON"),
        ([1], "by name"),
    ],
)
def test_a_bad_truth_is_refused_by_name(content, message):
    Path("t.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(dentspec.DentspecError, match=rf"(?s)t\.json.*{message}"):
        dentspec.parse(SPEC).simulate("t.json", DESIGN)


@pytest.mark.parametrize("out", ["edges.csv", "fit/summary.csv", "base.csv"])
def test_overwrite_spares_edges_a_saved_fit_and_an_included_spec(out):
    Path("fit").mkdir()
    inputs = {
        "d.csv": "child,site\n1,1\n1,2\n2,1\n2,2\n",
        "edges.csv": "a,b\n1,2\n",
        "v.csv": "t\n0\n1\n",
        "fit/summary.csv": "parameter,mean\nt.Intercept,0\n",
        "m.dspec": 'include "base.fit.dspec"',
        "base.fit.dspec": 'data "d.csv"\nneighbors g = edges("edges.csv", site, within = child)\n'
        'latent t ~ bernoulli(neighbors(g))\nw ~ misclassified(t, validation = "v.csv", per = row)',
    }
    for name, text in inputs.items():
        Path(name).write_text(text)
    with pytest.raises(dentspec.DentspecError, match="is an input"):
        dentspec.load("m.dspec").simulate("fit", prior=True, random_seed=1, out=out, overwrite=True)
    assert inputs == {name: Path(name).read_text() for name in inputs}


def test_a_label_that_keep_dropped_may_be_named():
    text = 'keep arm != "c"\nlet other = arm == "c" or x > 0\ny ~ normal(other)'
    truth = {"y.Intercept": 0, "y.other": 100, "y.sigma": 1}
    drawn = dentspec.parse(text).simulate(truth, DESIGN, random_seed=1)
    assert len(drawn) == 40 and list(drawn.y > 50) == list(drawn.x > 0)

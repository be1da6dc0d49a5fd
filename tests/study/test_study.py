"""Whole studies, against closed forms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from scipy import stats
from support.models import SPECS, points, program

import dentspec
from dentspec.evaluate.density import log_density
from dentspec.studies.reuse import with_numbers_as_data

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")

DESIGN = pd.DataFrame({"x": np.resize([-1.0, 1.0], 16), "noise": np.arange(16) % 3})
KNOWN_SIGMA = "prior y.sigma = 1\nprior y.coefficients ~ normal(0, {})\n"
QUICK = {"data": DESIGN, "workers": 1, "chains": 2, "ess": 100}


def test_a_study_finds_the_known_error_and_power_and_counts_what_did_not_converge(tmp_path):
    known = KNOWN_SIGMA.format(100)
    fits = {
        "<right>": dentspec.parse(known + "y ~ normal(x)"),
        "half": dentspec.parse(known + "keep noise == 0\nlet z = 2 * x\ny ~ normal(z)\nsampling draws = 20"),
    }
    truth = {"y.Intercept": 0, "y.x": 0.5}
    study = dentspec.study(fits["<right>"], truth, fits, replicates=50, match="y.z=y.x", out=tmp_path, **QUICK)
    right, half = (study.summary().loc[("scenario1", *key)] for key in (("<right>", "y.x"), ("half", "y.z")))
    for measure, wanted in {"bias": 0, "sd": 0.25, "mse": 1 / 16, "power": stats.norm.sf(1.96 - 2)}.items():
        assert abs(right[measure] - wanted) < 3 * right[f"{measure}_mcse"]
    assert right["coverage"] > 0.85 and right["posterior_sd"] == pytest.approx(0.25, rel=0.05)
    assert abs(half["bias"] + 0.25) < 3 * half["bias_mcse"]
    assert half["posterior_sd"] == pytest.approx(0.5 / 6**0.5, rel=0.1)
    assert (right["unconverged"], half["unconverged"], half["replicates"]) == (0, 50, 50)
    assert pd.read_csv(tmp_path / "study.csv")["bias"].tolist() == pytest.approx(study.table["bias"].tolist())
    page = (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "&lt;right&gt;" in page and "<right>" not in page and "<img" in page and "http:" not in page


@pytest.mark.slow
def test_calibration_passes_the_right_posterior_and_fails_another():
    right, wrong = (dentspec.parse(KNOWN_SIGMA.format(sd) + "y ~ normal(select(x))") for sd in (1, 0.1))
    study = dentspec.study(
        right, fit=[right, wrong], prior=True, replicates=40, **QUICK | {"data": DESIGN.assign(y=DESIGN.x)}
    )
    least = study.table.groupby("spec")["rank_p_holm"].min()
    assert least["spec1"] > 0.01 > least["spec2"] and study.calibrated is False
    assert "NOT CALIBRATED" in str(study)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ bernoulli(x)\nprior y.x ~ flat", "flat prior"),
        ("neighbors g = all_pairs(within = noise)\ny ~ bernoulli(neighbors(g), likelihood = pseudo)", "pseudo"),
        ('latent t ~ bernoulli(x)\nw ~ misclassified(t, validation = "v.csv", cut = true)', "a cut"),
        ("y ~ normal(x)", "has no values yet"),
    ],
)
def test_calibration_refuses_what_is_no_posterior(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.csv").write_text("t\n0\n1\n")
    with pytest.raises(dentspec.DentspecError, match=message):
        dentspec.study(dentspec.parse(text), prior=True, replicates=1, **QUICK)


def test_a_mistake_in_a_fitted_spec_or_a_foreign_file_stops_the_study_before_it_starts(tmp_path):
    model, truth = dentspec.parse("y ~ bernoulli(x)"), {"y.coefficients": 0}
    with pytest.raises(dentspec.DentspecError, match="no column `age`"):
        dentspec.study(model, truth, dentspec.parse("y ~ bernoulli(age)"), replicates=1, out=tmp_path, **QUICK)
    (tmp_path / "study.csv").write_text("mine")
    with pytest.raises(dentspec.DentspecError, match="no earlier study wrote"):
        dentspec.study(model, truth, replicates=1, out=tmp_path, overwrite=True, **QUICK)
    assert [path.name for path in tmp_path.iterdir()] == ["study.csv"]


@pytest.mark.slow
def test_a_fit_does_not_depend_on_those_before_it_in_its_process():
    """JAGS's glm module, which the first needs, is biased for the second."""
    model = dentspec.parse("y ~ bernoulli(x)\nn ~ poisson(x)")
    binary, counts = map(dentspec.parse, model.spec.text.split("\n"))
    alone, after = (
        dentspec.study(model, {"*.coefficients": 0.3}, fits, replicates=2, **QUICK).replicates.query("spec == 'counts'")
        for fits in ({"counts": counts}, {"binary": binary, "counts": counts})
    )
    assert alone["mean"].tolist() == after["mean"].tolist()


@pytest.mark.parametrize("name", ["weibull, censored, nested", "priors on coefficients"])
def test_numbers_as_data_leave_the_density_alone(name):
    before = program(SPECS[name], "nuts")
    after = with_numbers_as_data(before.graph)
    assert len(after.data) > len(before.graph.data)
    (point,) = points(before, 1)
    assert log_density(after, point) == pytest.approx(log_density(before.graph, point))


def test_a_fit_that_lacks_the_reference_category_is_failed_even_in_the_first_replicate():
    """Its one intercept would be c against b, judged by the truth of c against a."""
    settings = QUICK | {"data": DESIGN.assign(d=np.resize(list("abc"), 16))}
    study = dentspec.study(dentspec.parse("d ~ categorical(1)"), {"d.Intercept": 20}, replicates=1, **settings)
    assert study.replicates["status"].tolist() == ["failed"] and "d[b].Intercept" in study.replicates["error"][0]


def test_a_model_too_large_or_a_folder_in_use_stops_the_study_before_it_starts(tmp_path, monkeypatch):
    def start():
        dentspec.study(dentspec.parse("y ~ bernoulli(x)"), {"y.coefficients": 0}, replicates=1, out=tmp_path, **QUICK)

    with FileLock(tmp_path / ".dentspec-lock"), pytest.raises(dentspec.DentspecError, match="another dentspec"):
        start()
    monkeypatch.setattr("dentspec.lower.memory.MAX_GRAPH_BYTES", 100)
    with pytest.raises(dentspec.DentspecError, match="memory for 2 chains"):
        start()
    assert not (tmp_path / "study.json").exists()


@pytest.mark.parametrize(("of", "biased"), [("", True), (", of = w", True), (", of = t_true", False)])
def test_the_pseudo_likelihood_is_called_biased_only_on_misclassified_neighbors(of, biased):
    model = dentspec.parse(
        f"neighbors g = all_pairs(within = noise)\nlatent t ~ bernoulli(neighbors(g{of}), likelihood = pseudo)\n"
        "w ~ misclassified(t)\nprior w.sensitivity = 0.8\nprior w.specificity = 0.9"
    )
    cautions = model.bind(DESIGN.assign(w=np.arange(16) % 2, t_true=np.arange(16) // 8)).cautions
    assert any("are biased" in str(caution) for caution in cautions) == biased


def test_a_fitted_spec_must_tell_the_copies_of_a_unit_apart():
    design = pd.DataFrame({"school": np.arange(24) // 6, "child": np.arange(24) // 3, "x": np.arange(24)})
    model, merging = map(dentspec.parse, ("y ~ normal((1 | school))", "keep x > 1\ny ~ normal((1 | child))"))
    nested, truth = dentspec.parse(f"levels school > child\n{merging}"), {"y.Intercept": 0, "y.sd": 1, "y.sigma": 1}
    settings = QUICK | {"data": design, "units": 8, "replicates": 1, "draws": 10}
    with pytest.raises(dentspec.DentspecError, match="levels school > child"):
        dentspec.study(model, truth, merging, **settings)
    assert not dentspec.study(model, truth, nested, **settings).table["failed"].any()


@pytest.mark.parametrize("slip", [{"scenarios": [{"y.x": 0}]}, {"truth": {"y.x": 0}, "match": [("y.x", "y.x")]}])
def test_a_list_in_place_of_a_dictionary_is_refused(slip):
    with pytest.raises(dentspec.DentspecError, match=r"scenarios|match"):
        dentspec.study(dentspec.parse("y ~ bernoulli(0 + x)"), replicates=1, **slip, **QUICK)

import html
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from support import models
from support.invented import invented

import dentspec
from dentspec.cli import main
from dentspec.report import page

pytestmark = [pytest.mark.usefixtures("words_only"), pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")]


def equations(report):
    parts = ("".join(ElementTree.fromstring(part).itertext()) for part in re.findall("<math>.*?</math>", report))
    return re.sub(r"\s", "", "".join(parts))


@pytest.mark.parametrize("name", models.SPECS)
def test_every_feature_is_shown_with_all_its_parameters(name):
    fit, draws = invented(models.SPECS[name])
    report = fit.report()
    for shown in (str(fit), html.unescape(fit._repr_html_()), html.unescape(report)):
        assert [parameter for parameter in draws if parameter not in shown] == []
    priors = html.unescape(report.partition('id="priors"')[2].partition("</section>")[0])
    assert [n for p in fit.model.parameters for _, n, _ in p.elements() if n not in priors] == []
    assert all(variable.name in equations(report) for variable in fit.model.variables if not variable.internal)


@pytest.mark.parametrize(
    ("name", "equation", "sentence"),
    [
        ("weibull, censored, nested", "log(λi)=β0+βarm[i]+uschool[i]+uchild[i]", "interval-censored"),
        ("bernoulli", "logit(pi)=β0+βxxi+βarm[i]", "48 rows"),
        ("two readings", "=1)=sensitivity", "independent given the true value"),
        ("imputed", "log(pi,low/pi,high)=β0", "were imputed within the model"),
    ],
)
def test_the_equations_and_the_methods_follow_the_model(name, equation, sentence):
    report = invented(models.SPECS[name])[0].report()
    assert equation in equations(report)
    assert sentence in report.partition("<blockquote>")[2]


def test_unconverged_and_prior_only_fits_say_so():
    assert "did not converge" not in invented("yes ~ bernoulli(x)")[0].report().lower()
    report = invented("yes ~ bernoulli(x)", converged=False)[0].report()
    assert "The chains did not converge" in report and "R-hat was at most" not in report
    fit, _ = invented("yes ~ bernoulli(x)", prior_only=True)
    assert "Priors only" in str(fit) and "Priors only" in fit.report() and "the priors alone" in fit.report()


def test_a_fit_of_format_1_has_a_partial_report():
    report = dentspec.open_fit(Path(__file__).parents[1] / "results" / "format_1").report()
    assert "A partial report" in report and "y.sd(g)" in report and "half_normal(2.37)" in report


@pytest.fixture
def command(tmp_path):
    models.table().to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "m.dspec").write_text('data "d.csv"\nscore ~ normal(x)')
    return ["fit", str(tmp_path / "m.dspec"), "--out", str(tmp_path / "fit"), "--seed", "1", "--chains", "1"]


def test_a_report_made_later_belongs_to_the_fit_and_replaces_nothing_unasked(command, tmp_path):
    folder, report = str(tmp_path / "fit"), tmp_path / "fit" / "report.html"
    assert main([*command, "--no-report"]) == 0 and not report.exists()
    assert main(["report", folder]) == 0 and "score.x" in report.read_text(encoding="utf-8")
    report.write_text("mine")
    assert main(["report", folder]) == 2 and report.read_text() == "mine"
    assert main(["report", folder, "--out", f"{folder}/summary.csv", "--overwrite"]) == 2
    assert main(["report", str(tmp_path)]) == 2
    dentspec.open_fit(folder).save(folder, overwrite=True, report=False)
    assert not report.exists()
    dentspec.open_fit(folder).save(folder, overwrite=True)
    assert report.exists()


@pytest.mark.parametrize(("failure", "status"), [(KeyboardInterrupt, 130), (MemoryError, 0)])
def test_a_failure_in_the_report_loses_nothing(command, tmp_path, monkeypatch, capsys, failure, status):
    def fail(fit):
        raise failure

    monkeypatch.setattr(page, "page", fail)
    assert main(command) == status
    assert "The results are saved" in capsys.readouterr().err
    with pytest.raises(failure):
        dentspec.open_fit(tmp_path / "fit").save(tmp_path / "copy")
    assert dentspec.open_fit(tmp_path / "copy").converged


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("score ~ normal(x + (1 + x | child))", "group effects for child; normal group slopes by child for x. Group"),
        ("score ~ normal(x + (1 | child), sigma = arm)", "as normal (a residual sd for each arm)"),
        ("score ~ normal(x + (1 | child), sigma = arm)", "child, with sigma[varnish]"),
        ("r ~ binomial(x, trials = n)", "(logit link; out of n trials)"),
        ("count ~ negative_binomial(x)", "μ + μ² / shape"),
        (models.SPECS["bernoulli probit, blanks"], f"Blanks in also ({models.table().also.isna().sum()} of 48)"),
        (models.SPECS["categorical"], "The odds are those of diet[low] against diet[high]"),
        (models.SPECS["categorical"], "Each equation has parameters of its own"),
        (models.SPECS["two readings"], "their sum restricted to exceed 1"),
        (models.SPECS["two readings"] + "\nprior w1.specificity = 1", "fixed specificity and unknown sensitivity"),
    ],
)
def test_the_words_hold_all_of_the_model(text, words):
    assert words in re.sub("</?code>", "", invented(text)[0].report())


def test_a_cut_claims_no_effective_sample_size(tmp_path):
    pd.DataFrame({"t": [0, 1] * 9, "w1": [0, 1] * 9}).to_csv(file := tmp_path / "v.csv", index=False)
    text = f'latent t ~ bernoulli(x)\nw1 ~ misclassified(t, validation = "{file.as_posix()}", cut = true)'
    methods = invented(text)[0].report().partition("<blockquote>")[2]
    assert "Within each of those fits" in methods and "effective sample" not in methods

import html
import re

import numpy as np
import pandas as pd
import pytest
from support import models
from support.invented import invented

import dentspec
from dentspec.figures.elements import elements
from dentspec.report.pictures import pictures
from dentspec.report.privacy import Privacy, without_folders

pytestmark = [pytest.mark.usefixtures("words_only"), pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")]
SHORT = {"random_seed": 1, "chains": 1, "warmup": 20, "draws": 30}


def test_no_identifier_or_folder_reaches_the_report(tmp_path):
    (folder := tmp_path / "Secret Folder").mkdir()
    frame = models.table().assign(kid=lambda t: "Zq Wx" + t.child.astype(str), child=lambda t: t.child + 701)
    frame["school"] = "Zqschool" + frame["school"].astype(str)
    frame.to_csv(folder / "d.csv", index=False)
    pd.DataFrame({"child": range(702, 713), "z": range(11)}).to_csv(folder / "j.csv", index=False)
    (folder / "m.dspec").write_text(
        f'data "{folder}/d.csv"  # was {folder}/old.csv; Zq Wx3 moved away\njoin "../{folder.name}/j.csv" on child\n'
        'levels school > child\nkeep child != 712 and kid != "Zq Wx10"\n'
        "yes ~ bernoulli(x + kid + (1 | school))\nscore ~ normal(arm + factor(child), sigma = school)\n"
        "prior score.factor(child)[703] ~ normal(90, 1)\nreport odds = exp(yes.coefficients)\n"
        "report shift = 2 * score.factor(child)\nreport one = yes.effect(school)[Zqschool1]\n"
    )
    fit = dentspec.load(folder / "m.dspec").fit(**SHORT)
    private = r"Zq|Wx|(?<![\d.])7(?:0\d|1[0-2])(?!\d)|Secret|lines 2, 3"
    assert all(re.search(private, text) for text in (fit.description, fit.code, fit.verdict, *fit.cautions))
    report = html.unescape(fit.report().partition("<body>")[2])
    assert re.findall(f".{{0,60}}(?:{private})", report) == [] and tmp_path.name not in report
    assert all(text in report for text in ("arm[varnish]", "odds[x]", "dropped 8 rows", '"d.csv"', "old.csv"))


@pytest.mark.parametrize("line", ["keep pid != 10423", "keep not pid in (10420, 10423)"])
def test_a_number_that_only_picks_rows_is_withheld(line):
    frame = models.table().assign(pid=lambda t: t.child + 10420)
    report = invented(f"{line}\nkeep x != 999\nscore ~ normal(x)", frame)[0].report()
    assert "10423" not in report and "!= 999" in report


def test_a_date_that_picks_rows_is_withheld():
    frame = models.table().assign(born=pd.date_range("2011-03-01", periods=48))
    assert "2011-03" not in invented('keep born != "2011-03-05"\nscore ~ normal(x)', frame)[0].report()


def test_a_figure_that_names_a_unit_is_left_out(monkeypatch):
    frame = models.table().assign(kid=lambda t: t.child + 701)
    fit = dentspec.parse("factor kid\nscore ~ normal(kid)").fit(frame, **SHORT)
    privacy = Privacy(fit, elements(fit))
    assert privacy.may_draw(["score.sigma", "10"])
    assert not privacy.may_draw(["kid[702]"]) and not privacy.may_draw(["702"])
    monkeypatch.setattr("dentspec.report.pictures.applicable", lambda fit: ["forest"])
    assert [picture.source for picture in pictures(fit, privacy)] == [None]
    table = pd.DataFrame({"trait": ["jaw", "kid", "jaw"], "unit": ["", "", "702/16"], "size": np.arange(3.0)})
    assert privacy.table(table).to_dict("records") == [{"trait": "jaw", "size": 0.0}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('data "C:\\Users\\Ann Lee\\d.csv"', 'data "d.csv"'),
        ("w ~ misclassified(x, validation = '~/ann/v.csv')", "w ~ misclassified(x, validation = 'v.csv')"),
        ('neighbors g = edges("/srv/e.csv", site)', 'neighbors g = edges("e.csv", site)'),
        ("# from \\\\server\\Ann Lee\\d.xlsx", "# from d.xlsx"),
        ('let r = a /b/c  # mg/dl/day, https://example.org/a/b\nkeep s == "a/b/c"', None),
    ],
)
def test_paths_become_file_names(text, expected):
    assert without_folders(text) == (expected or text)

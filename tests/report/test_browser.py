"""A whole report in Chromium, with markup and formulas as its labels, column names and file names."""

import csv
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import models

import dentspec
from dentspec.cli import main
from dentspec.figures.catalogue import applicable

SCRIPT, FORMULA, IMAGE = "<script>alert(1)</script>", "=1+1", "<img src=x onerror=alert(1)>"
OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
OFFLINE += ["--disable-component-update", "--disable-sync"]
SECTIONS = ["verdict", "effects", "variances", "model", "priors", "data", "diagnostics", "code", "versions", "methods"]

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    frame = models.table().replace({"arm": {"varnish": SCRIPT, "sealant": FORMULA}})
    frame = frame.rename(columns={"x": IMAGE, "count": FORMULA, "child": "<b>"})
    frame.to_csv(folder / "=1+1<script>.csv", index=False)
    (spec := folder / "<script>.dspec").write_text(
        f'data "=1+1<script>.csv"  # </pre>{SCRIPT}\nfactor arm, reference = "control"\n'
        f"`{FORMULA}` ~ poisson(arm + `{IMAGE}` + (1 | `<b>`))"
    )
    assert main(["fit", str(spec), "--out", str(folder / "fit"), "--seed", "1", "--chains", "2", "--draws", "50"]) == 3
    return folder


def test_the_page_shows_its_figures_offline_and_text_stays_text(folder):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    address, requests, problems = (folder / "fit" / "report.html").as_uri(), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda problem: problems.append(str(problem)))
        page.goto(address)
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        sections = page.evaluate("[...document.querySelectorAll('section')].map(section => section.id)")
        text, scripts = page.inner_text("body"), page.locator("script, [onerror]").count()
        assert page.locator("math").first.bounding_box()["width"] > 0
    assert [url for url in requests if not url.startswith("data:")] == [address] and problems == []
    assert len(widths) == len(applicable(dentspec.open_fit(folder / "fit"))) >= 4 and min(widths) > 500
    assert [section for section in sections if section != "further"] == SECTIONS
    assert not scripts
    assert all(
        part in text for part in (f"arm[{SCRIPT}]", f"arm[{FORMULA}]", IMAGE, "=1+1<script>.csv", "<script>.dspec")
    )


def test_no_cell_of_a_saved_table_is_a_formula(folder):
    cells = [
        cell
        for file in (folder / "fit").rglob("*.csv")
        for row in csv.reader(file.read_text("utf-8").splitlines())
        for cell in row
    ]
    assert f"'{FORMULA}.arm[{SCRIPT}]" in cells
    assert [cell for cell in cells if cell.startswith(("=", "@", "+"))] == []


def test_notebook_displays_escape_too(folder, words_only):
    fit = dentspec.open_fit(folder / "fit")
    for thing in (dentspec.load(folder / "<script>.dspec"), fit, fit.report()):
        assert "lt;script&" in (shown := thing._repr_html_()) and "<script" not in shown and "<img" not in shown

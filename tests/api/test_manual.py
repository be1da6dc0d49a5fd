"""The manual's examples work."""

import re
import shlex
from pathlib import Path

import pytest

import dentspec
from dentspec.cli import main
from dentspec.examples import example_files
from dentspec.syntax.spec import Data

PROJECT = Path(__file__).parents[2]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    for page in pages:
        for number, text in enumerate(re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)):
            yield pytest.param(text, id=f"{page.name}-{number}")


@pytest.fixture
def among_the_examples(tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path / "specs"):
        assert main(["examples", str(folder)]) == 0
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")
@pytest.mark.parametrize("text", list(blocks("dspec")))
def test_a_spec_parses_and_checks_if_its_data_are_shipped(text, among_the_examples):
    model = dentspec.parse(text)
    assert model.spec.statements
    if any(line.file.value in example_files() for line in model.spec.all(Data)) and "~" in text:
        assert "Priors" in model.check()


@pytest.mark.parametrize("text", list(blocks("python", PAGES[:1])))
def test_the_readmes_python_runs(text, among_the_examples):
    names = {}
    exec(text, names)
    assert names["fit"].converged


def test_the_readmes_fit_command_converges(among_the_examples):
    command = re.search(r"^uv run dentspec (fit [^#\n]*)", PAGES[0].read_text(encoding="utf-8"), re.M)
    assert main([*shlex.split(command[1]), "--seed", "1"]) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

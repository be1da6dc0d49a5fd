"""`dentspec plot`, on a real fit whose analyses give the tables that some figures are drawn from."""

from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from support.posed import posed

import dentspec
from dentspec.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")
WRITTEN = 3  # and not converged


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model = dentspec.load(Path(__file__).parents[2] / "specs" / "calibration.dspec")
    model.fit(random_seed=1, chains=1, warmup=100, draws=20).save(
        folder := tmp_path_factory.mktemp("fit"), report=False
    )
    return str(folder)


def test_a_folder_gets_every_kind_that_is_listed(saved, tmp_path, capsys):
    assert main(["plot", saved]) == 0
    listed = {line.split()[0] for line in capsys.readouterr().out.splitlines()}
    assert {"diagram", "agreement", "bias", "subgroups", "prevalence", "mouth_residuals"} <= listed
    assert main(["plot", saved, "--out", str(tmp_path / "new"), "--format", "svg"]) == WRITTEN
    assert {file.name for file in (tmp_path / "new").iterdir()} == {f"{kind}.svg" for kind in listed}


def test_a_file_is_replaced_only_with_overwrite(saved, tmp_path):
    (file := tmp_path / "bias.tiff").write_text("mine")
    assert main(["plot", saved, "bias", "--out", str(file)]) == 2
    with pytest.raises(dentspec.DentspecError, match="exists"):
        dentspec.open_fit(saved).plot("bias", out=file)
    assert file.read_text() == "mine"
    assert main(["plot", saved, "bias", "--out", str(file), "--overwrite"]) == WRITTEN
    with Image.open(file) as image:
        assert (image.format, image.info["dpi"]) == ("TIFF", (300, 300))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("survival --out a.pdf", "these apply: diagram, estimates"),
        ("pie --out a.pdf", "there is no figure `pie`"),
        ("trace --out a.doc", "end its name in"),
        ("trace prior --out a.pdf", "can hold one figure"),
        ("trace", "add --out"),
        ("trace --out a.pdf --by examiner", "--by means nothing"),
        ("bias trace --out folder --parameters depth.sigmas", "did you mean `depth.sigma`"),
        ("residuals --out a.pdf --variables probe", "did you mean `probed`"),
    ],
)
def test_a_bad_request_writes_nothing(saved, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    assert main(["plot", saved, *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", ["plot fit forest --out a.svg", "predict fit"])
def test_results_among_remaining_teeth_say_so(tmp_path, monkeypatch, capsys, words):
    monkeypatch.chdir(tmp_path)
    fit = posed("yes ~ bernoulli(x)", tables={"missing_teeth": pd.DataFrame()})
    monkeypatch.setattr("dentspec.fit.open_fit", lambda _: fit)
    assert main(words.split()) == 0
    assert "among remaining teeth" in "".join(capsys.readouterr()).lower()

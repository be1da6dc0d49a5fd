"""Each case of catalogue.txt is refused in exactly the words given there."""

import re
from pathlib import Path

import pytest

from dentspec.bind.binder import prepare_and_bind
from dentspec.errors import DentspecError
from dentspec.syntax.load import load_spec


def sections(text, mark):
    preface, *parts = re.split(rf"^{mark} (.*)\n", text, flags=re.M)
    return preface, {name: body.rstrip("\n") for name, body in zip(parts[::2], parts[1::2], strict=True)}


PREFACE, CASES = sections(Path(__file__).with_name("catalogue.txt").read_text(encoding="utf-8"), "===")


def refusal(files):
    for name, content in files.items():
        Path(name).write_text(content, encoding="utf-8")
    with pytest.raises(DentspecError) as caught:
        prepare_and_bind(load_spec(Path("model.dspec")))
    return str(caught.value).replace(str(Path.cwd()), "FOLDER")


@pytest.mark.parametrize("title", CASES)
def test_the_message(title, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = sections(PREFACE, "---")[1] | sections(CASES[title], "---")[1]
    expected = files.pop("says")
    assert refusal(files) == expected

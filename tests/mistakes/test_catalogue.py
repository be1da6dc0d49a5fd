"""Each case of catalogue.txt is refused in exactly the words given there."""

import pickle
import re
from pathlib import Path

import pytest

from dentspec.bind.binder import prepare_and_bind
from dentspec.errors import MAX_ERRORS, DentspecError
from dentspec.syntax.load import load_spec, parse_spec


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


def test_a_long_batch_is_cut_short_and_can_cross_between_processes():
    with pytest.raises(DentspecError) as caught:
        parse_spec("keep a & b\n" * 100)
    error = pickle.loads(pickle.dumps(caught.value))
    assert [each.span.line for each in error.errors[:3]] == [1, 2, 3]
    assert str(error).count("error:") == MAX_ERRORS
    assert f"Stopped after {MAX_ERRORS} errors" in str(error)

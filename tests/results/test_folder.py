import errno
import os
from itertools import count
from pathlib import Path

import pytest

from dentspec.errors import DentspecError
from dentspec.fit import open_fit
from dentspec.results.folder import check_destination, write_files


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_an_earlier_fit_is_replaced_only_when_asked_and_other_files_stay(fit, awkward_fit, tmp_path):
    awkward_fit.save(tmp_path, report=False)
    mine = {"notes.txt": b"mine", "units/child.csv": b"mine too"}
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    before = contents(tmp_path)
    for attempt in (check_destination, fit.save):
        with pytest.raises(DentspecError, match="already holds a fit"):
            attempt(tmp_path, False)
    check_destination(tmp_path, True)
    assert contents(tmp_path) == before
    fit.save(tmp_path, overwrite=True, report=False)
    assert open_fit(tmp_path).units["child"].equals(fit.units["child"])
    assert mine.items() <= contents(tmp_path).items()
    assert sorted(path.name for path in (tmp_path / "units").iterdir()) == ["child.csv", "child_2.csv"]
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", ["summary.csv", "model.dspec", "dentspec-fit.json", "units"])
def test_a_file_of_the_user_s_is_never_replaced(fit, tmp_path, name):
    (tmp_path / name).write_text("mine")
    for attempt in (check_destination, fit.save):
        with pytest.raises(DentspecError, match=name):
            attempt(tmp_path, True)
    assert contents(tmp_path) == {name: b"mine"}


def test_checking_a_destination_leaves_no_trace(tmp_path):
    check_destination(tmp_path / "a" / "b", False)
    assert not contents(tmp_path)
    (tmp_path / "file").touch()
    for folder in ("file", "file/below", "x" * 300):
        with pytest.raises(DentspecError, match=r"not a folder|cannot write"):
            check_destination(tmp_path / folder, False)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("owner", "step"), [(os, "fsync"), (Path, "replace")])
def test_a_failure_at_any_step_changes_nothing(tmp_path, monkeypatch, owner, step, failure):
    write_files(tmp_path, {"a": "old", "sub/b": "old"}, False)
    before, real = contents(tmp_path), getattr(owner, step)
    for failing in range(3 if step == "fsync" else 5):
        calls = count()

        def fails_once(*arguments, calls=calls, failing=failing):
            if next(calls) == failing:
                raise failure
            return real(*arguments)

        monkeypatch.setattr(owner, step, fails_once)
        with pytest.raises((DentspecError, KeyboardInterrupt), match="No space left" if failure.args else None):
            write_files(tmp_path, {"a": "new", "sub/b": "new", "more/c": "new"}, True)
        assert contents(tmp_path) == before


def test_write_files_replaces_only_when_asked(tmp_path):
    write_files(tmp_path, {"a": "old", "b": "old"}, False)
    with pytest.raises(DentspecError, match="already holds a"):
        write_files(tmp_path, {"c": "new", "a": "new"}, False)
    write_files(tmp_path, {"a": "né\n"}, True)
    assert contents(tmp_path) == {"a": "né\n".encode(), "b": b"old"}

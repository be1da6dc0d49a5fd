"""Changing several files of a folder at once: all of them, or none."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dentspec.errors import DentspecError

_SCRATCH_PREFIX = ".dentspec-"


def replace_files(folder: Path, files: Mapping[str, bytes], old: Sequence[str]) -> None:
    """Take away the `old` files in their order, then put `files` in place in theirs. Nothing else is touched.

    Everything is written in full before anything is moved, and a move that fails undoes those before it.
    """
    with writing(folder), ExitStack() as undo:
        make_folder(folder, undo.callback)
        scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX, dir=folder))
        undo.callback(quietly, scratch.rmdir)  # stays if it still holds an old file that could not be put back
        staged = [scratch / f"new-{number}" for number in range(len(files))]
        for path, content in zip(staged, files.values(), strict=True):
            undo.callback(quietly, path.unlink)
            with path.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
        moves = [(folder / name, scratch / f"old-{number}") for number, name in enumerate(old)]
        for source, target in (*moves, *zip(staged, map(folder.joinpath, files), strict=True)):
            make_folder(target.parent, undo.callback)
            undo.callback(_move_back, source, target)
            source.replace(target)
        undo.pop_all()
    shutil.rmtree(scratch, ignore_errors=True)


def check_writable(folder: Path) -> None:
    """Whether `folder` can be made and written in, leaving no trace."""
    with writing(folder), ExitStack() as undo:
        make_folder(folder, undo.callback)
        with tempfile.TemporaryFile(prefix=_SCRATCH_PREFIX, dir=folder, buffering=0) as probe:
            probe.write(b"\n")


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DentspecError(
            f"cannot write to {folder}: {error.strerror or error}",
            hint="nothing in it has changed; mend that, or choose another folder",
        ) from error


def make_folder(folder: Path, on_failure: Callable[..., object]) -> None:
    for path in (*reversed(folder.parents), folder):
        if path.is_dir():
            continue
        if os.path.lexists(path) and not path.is_dir():
            raise DentspecError(f"{path} is not a folder", hint="choose another folder")
        path.mkdir(exist_ok=True)
        on_failure(quietly, path.rmdir)


def _move_back(source: Path, target: Path) -> None:
    if not os.path.lexists(source):
        quietly(lambda: target.replace(source))


def quietly(action: Callable[[], object]) -> None:
    with suppress(OSError):
        action()

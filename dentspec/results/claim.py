"""One writer at a time in a folder of results."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dentspec.errors import DentspecError
from dentspec.results.atomic import make_folder, quietly, writing

_LOCK = ".dentspec-lock"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """The system frees the lock of a process that is killed. A new folder that stays empty is removed."""
    with ExitStack() as undo:
        with writing(folder):
            make_folder(folder, undo.callback)
            lock = FileLock(folder.resolve() / _LOCK, blocking=False, is_singleton=True)
            try:
                outermost = not lock.is_locked
                undo.enter_context(lock)
            except Timeout:
                hint = "wait for it to end, or choose another folder"
                raise DentspecError(f"another dentspec is writing to {folder}", hint=hint) from None
        if outermost:
            undo.callback(quietly, (folder / _LOCK).unlink)
        yield

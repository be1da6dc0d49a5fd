"""The draws of a run, saved as it goes, so that another run can go on from them."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from dentspec.arrays import Array
from dentspec.emit.code import emit
from dentspec.engines.driver import Driver
from dentspec.engines.settings import Settings
from dentspec.errors import Caution, DentspecError
from dentspec.graph.program import Program

PERIOD = 30.0  # seconds between saves, at least
_MOST_OF_THE_TIME = 1 / 20
_ARRAY = "an array"  # no node has this name
_AFRESH = "repeat the earlier command, or start afresh with --overwrite in place of --resume"


class Checkpoint:
    """One run's file. If it exists already, the run goes on from it with `resume`, and otherwise replaces it."""

    def __init__(self, file: Path, resume: bool, warn: Callable[[str], None]) -> None:
        self.file, self._warn = file, warn
        self._kept: dict[str, Any] = _read(file) if resume and file.exists() else {}
        self.holds_draws = bool(self._kept)  # of this run
        self._parts: dict[str, Any] = self._kept.get("parts", {})
        self._drivers: dict[int, tuple[Program, Driver]] = {}
        self._due = time.monotonic() + PERIOD

    @property
    def seed(self) -> int | None:
        return self._kept.get("seed")

    def begin(self, program: Program, engine: str, settings: Settings) -> None:
        """Refuses a run that is not the one in the file."""
        self._program = program
        self._about = {
            "version": version("dentspec"),
            "engine": engine,
            "chains": settings.chains,
            "seed": settings.seed,
        }
        for name, value in self._about.items() if self._kept else ():
            if self._kept[name] != value:
                raise DentspecError(f"the unfinished fit has {name} = {self._kept[name]}, not {value}", hint=_AFRESH)
        if self._kept and self._kept["model"] != self._model:
            raise DentspecError("the spec, data or options are not those of the unfinished fit", hint=_AFRESH)

    @cached_property
    def _model(self) -> str:
        names = [output.name for output in self._program.outputs]
        return _digest(self._program, emit(self._program.graph, "jags").text.partition("\n")[2], *names)

    def saved(self, program: Program) -> dict[str, Any] | None:
        """Of one of a cut model's several programs, or of the only one."""
        return self._parts.get(_digest(program)) if self._parts else None

    def watch(self, number: int, program: Program, driver: Driver) -> None:
        self._drivers[number] = program, driver

    def tick(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """A failure here must not end the run, which may yet be saved whole."""
        began = time.monotonic()
        new = {_digest(program): saved for program, driver in self._drivers.values() if (saved := driver.saved())}
        if new:
            try:
                _write(self.file, self._about | {"model": self._model, "parts": self._parts | new})
                self.holds_draws = True
            except OSError as error:
                message = f"cannot save the draws so far in {self.file.parent}: {error.strerror or error}"
                self._warn(str(Caution(message, hint="mend that before the fit ends")))
        self._due = time.monotonic() + max(PERIOD, (time.monotonic() - began) / _MOST_OF_THE_TIME)


def _digest(program: Program, *texts: str) -> str:
    digest = sha256(json.dumps([*texts, *program.graph.data]).encode())
    for values in program.graph.data.values():
        digest.update(np.ascontiguousarray(values))
    return digest.hexdigest()


def _write(file: Path, content: dict[str, Any]) -> None:
    arrays: list[Array] = []

    def set_aside(values: Array) -> dict[str, int]:
        arrays.append(values)
        return {_ARRAY: len(arrays)}

    text, draft = json.dumps(content, default=set_aside), file.with_name(f".{file.name}.part")
    try:
        with draft.open("wb") as stream:
            np.savez(stream, np.array(text), *arrays)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        with suppress(OSError):
            draft.unlink()


def _read(file: Path) -> dict[str, Any]:
    try:
        with np.load(file) as packed:
            content = json.loads(
                str(packed["arr_0"]), object_hook=lambda item: packed[f"arr_{item[_ARRAY]}"] if _ARRAY in item else item
            )
        return {name: content[name] for name in ("version", "engine", "chains", "seed", "model", "parts")}
    except (OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile) as error:
        hint = "start afresh with --overwrite in place of --resume"
        raise DentspecError(f"cannot go on from {file}: it is damaged, or no checkpoint", hint=hint) from error

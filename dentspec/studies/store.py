"""A study's folder: what it was run with, each finished replicate, and the results."""

import json
import os
from contextlib import suppress
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from dentspec.errors import DentspecError, listing
from dentspec.results.atomic import replace_files
from dentspec.studies.executors import Key
from dentspec.studies.job import Job
from dentspec.studies.replicate import Estimates, Replicate

RESULTS = ("study.csv", "replicates.csv", "study.html")
_MANIFEST, _FINISHED = "study.json", "finished"
_KIND = "dentspec study"


class Store:
    def __init__(self, folder: Path, job: Job, overwrite: bool) -> None:
        """Resumes if the inputs are the same, even with `overwrite`, so that the same command never loses work."""
        self._folder, self._scenarios, inputs = folder, list(job.scenarios), job.fingerprint()
        self._digest = sha256(json.dumps(inputs).encode()).hexdigest()[:12]
        earlier = self._earlier_inputs()
        if earlier == inputs:
            return
        if earlier is not None and not overwrite:
            changed = listing([what for what in inputs if earlier.get(what) != inputs[what]], len(inputs))
            hint = "choose another folder, or start afresh with --overwrite (overwrite=True in Python)"
            raise DentspecError(f"{folder} holds a study whose inputs differ in {changed}", hint=hint)
        manifest = json.dumps({"kind": _KIND, "seed": job.seed, "inputs": inputs}, indent=2).encode()
        stale = [f"{_FINISHED}/{path.name}" for path in (folder / _FINISHED).glob("*.replicate.json")]
        replace_files(folder, {_MANIFEST: manifest}, [*self._present(_MANIFEST, *RESULTS), *stale])

    def _present(self, *names: str) -> list[str]:
        return [name for name in names if os.path.lexists(self._folder / name)]

    def _earlier_inputs(self) -> dict[str, str] | None:
        if not (present := self._present(_MANIFEST, *RESULTS, _FINISHED)):
            return None
        with suppress(OSError, ValueError, TypeError, KeyError):
            if (manifest := json.loads((self._folder / _MANIFEST).read_bytes()))["kind"] == _KIND:
                return dict(manifest["inputs"])
        message = f"the study would replace {listing(present)} in {self._folder}, which no earlier study wrote"
        raise DentspecError(message, hint="choose another folder, such as a new one inside it")

    def _name(self, key: Key) -> str:
        return f"{self._digest}-{self._scenarios.index(key[0]) + 1}-{key[1]}.replicate.json"

    def load(self, key: Key) -> Replicate | None:
        """A damaged file counts as none."""
        with suppress(OSError, ValueError, TypeError, KeyError):
            content = json.loads((self._folder / _FINISHED / self._name(key)).read_bytes())
            return Replicate(content["truth"], [Estimates(**fit) for fit in content["fits"]])
        return None

    def save(self, key: Key, replicate: Replicate) -> None:
        replace_files(self._folder / _FINISHED, {self._name(key): json.dumps(asdict(replicate)).encode()}, [])

    def write(self, contents: list[bytes]) -> None:
        replace_files(self._folder, dict(zip(RESULTS, contents, strict=True)), self._present(*RESULTS))

"""Long-lived processes that run one replicate at a time, for this machine's threads or for a Dask worker's.

So a replicate meets the same conditions everywhere, JAGS is never shared between threads, and a crash costs a retry.
"""

import pickle
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING

from dentspec.engines.messages import receive, send
from dentspec.engines.workers import last_words, spawn
from dentspec.errors import DentspecError

if TYPE_CHECKING:
    from dentspec.studies.replicate import Replicate

ATTEMPTS = 3


@dataclass(frozen=True)
class Done:
    replicate: "Replicate | None"  # None if it ended every process that tried it
    seconds: float = 0.0  # of CPU
    crash: str = ""


class Process:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._process = spawn(["dentspec.studies.worker"], self._log)
        self._job = b""

    def run(self, job: bytes, scenario: str, number: int) -> Done:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):  # it has died, and the empty answer says so
            send(self._process.stdin, (job if job != self._job else None, scenario, number))
        if (answer := receive(self._process.stdout)) is None:
            return Done(None, crash=last_words(self._process, self._log).message)
        if isinstance(content := pickle.loads(answer), DentspecError):
            raise content
        self._job = job
        return Done(*content)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):  # a message that was only partly sent
                assert stream
                stream.close()


class Processes:
    """Has as many as there are threads calling `run` at once."""

    def __init__(self) -> None:
        self._idle: list[Process] = []
        self._busy: set[Process] = set()
        self._lock, self._closed = Lock(), False

    def run(self, job: bytes, scenario: str, number: int) -> Done:
        done = Done(None, crash="the study was stopped")
        for attempt in range(ATTEMPTS):
            with self._lock:
                if self._closed:
                    break
                process = self._idle.pop() if self._idle and not attempt else Process()
                self._busy.add(process)
            try:
                done = process.run(job, scenario, number)
            finally:
                with self._lock:
                    self._busy.remove(process)
                    if done.replicate and not self._closed:
                        self._idle.append(process)
                    else:
                        process.close()
            if done.replicate:
                break
        return done

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
            while self._idle:
                self._idle.pop().close()


_OF_DASK_WORKER = Processes()  # they end with the worker


def run_on_dask_worker(job: bytes, scenario: str, number: int) -> Done:
    return _OF_DASK_WORKER.run(job, scenario, number)

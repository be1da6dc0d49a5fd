"""The worker processes, as the main process sees them.

They are plain subprocesses, so a user's script needs no `__main__` guard. Each has a session of its own, so Ctrl-C
reaches only the main process, and each exits when its pipe closes.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO

from dentspec.engines.messages import Job, Report, receive, send
from dentspec.errors import DentspecError

# The chains already fill the cores.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_LOG_TAIL = 2000  # bytes

type _Inbox = SimpleQueue[bytes | _Worker]  # a worker stands for its own end


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def spawn(module: list[str], log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Run a module of dentspec's with its arguments, on one thread and behind two pipes."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", *module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def last_words(process: subprocess.Popen[bytes], log: IO[bytes]) -> DentspecError:
    status = process.wait()
    log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
    said = log.read().decode(errors="replace").strip().splitlines()
    if status < 0:
        hint = "the machine may have run out of memory; try fewer chains" if status == -signal.SIGKILL else None
        return DentspecError(f"a sampling process was killed (signal {-status})", hint=hint)
    return DentspecError(f"a sampling process failed: {said[-1] if said else f'exit status {status}'}")


class _Worker:
    def __init__(self, engine: str, inbox: _Inbox) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._process = spawn(["dentspec.engines.worker", engine], self._log)
        assert self._process.stdin and self._process.stdout
        self._jobs, self._reports = self._process.stdin, self._process.stdout
        self._reader = Thread(target=self._read, args=(inbox,), daemon=True)
        self._reader.start()

    def _read(self, inbox: _Inbox) -> None:
        while message := receive(self._reports):
            inbox.put(message)
        inbox.put(self)

    def give(self, job: Job) -> None:
        with suppress(OSError):  # it has died, and `_read` says so
            send(self._jobs, job)

    def failure(self) -> DentspecError:
        return last_words(self._process, self._log)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.wait()
        self._reader.join()
        for stream in (self._jobs, self._reports, self._log):
            with suppress(OSError):  # a job that was only partly sent
                stream.close()


class Workers:
    def __init__(self, engine: str) -> None:
        self.engine = engine
        self._inbox: _Inbox = SimpleQueue()
        self._workers: list[_Worker] = []
        atexit.register(self.close)

    def provide_for(self, chains: int) -> int:
        """Have one worker for each chain, as far as there are cores, and say how many that is."""
        count = min(chains, usable_cores())
        self._dismiss(count)
        try:
            while len(self._workers) < count:
                self._workers.append(_Worker(self.engine, self._inbox))
        except OSError as error:
            raise DentspecError(f"cannot start a sampling process: {error.strerror}") from error
        return count

    def give(self, worker: int, job: Job) -> None:
        self._workers[worker].give(job)

    def report(self, wait: float) -> Report | None:
        """The next report, if one comes within `wait` seconds. Raises what went wrong in a worker."""
        try:
            item = self._inbox.get(timeout=wait)
        except Empty:
            return None
        if isinstance(item, _Worker):
            if item in self._workers:
                raise item.failure()
            return None
        message: Report | DentspecError = pickle.loads(item)
        if isinstance(message, DentspecError):
            raise message
        return message

    def last_reports(self) -> Iterator[Report]:
        """End the workers, and give the reports that were still waiting."""
        self.close()
        while not self._inbox.empty():
            item = self._inbox.get()
            if isinstance(item, bytes) and isinstance(message := pickle.loads(item), Report):
                yield message

    def close(self) -> None:
        self._dismiss(0)
        atexit.unregister(self.close)

    def _dismiss(self, keep: int) -> None:
        for worker in self._workers[keep:]:
            worker.kill()
        while len(self._workers) > keep:
            self._workers.pop().close()

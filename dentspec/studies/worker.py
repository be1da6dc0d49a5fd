"""A process that runs replicates until its pipe closes: `python -m dentspec.studies.worker`."""

import os
import pickle
import sys
import time
from importlib.metadata import version

from dentspec.engines.chains import engine_named
from dentspec.engines.messages import receive, send
from dentspec.engines.worker import attach
from dentspec.errors import DentspecError
from dentspec.studies.job import Job
from dentspec.studies.replicate import Replicates


def main() -> None:
    pipe, replicates = attach(), None
    while message := receive(sys.stdin.buffer):
        began, (packed, scenario, number) = time.process_time(), pickle.loads(message)
        try:
            replicates = _start(pickle.loads(packed)) if packed else replicates
            assert replicates
            send(pipe, (replicates(scenario, number), time.process_time() - began))
        except DentspecError as error:
            send(pipe, error)
    os._exit(0)


def _start(job: Job) -> Replicates:
    if job.version != version("dentspec"):
        raise DentspecError(f"a worker has dentspec {version('dentspec')}, and this study needs {job.version}")
    for engine in {fit.engine for fit in job.fits}:
        engine_named(engine).load()
    return Replicates(job)


if __name__ == "__main__":
    main()

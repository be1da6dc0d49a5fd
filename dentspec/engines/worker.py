"""A worker process: `python -m dentspec.engines.worker ENGINE`. It runs its chains in turn and never waits."""

import ctypes
import os
import pickle
import signal
import sys
import time
from collections.abc import Iterator
from queue import SimpleQueue
from threading import Thread
from typing import IO

import numpy as np

from dentspec.engines.chains import Chain, engine_named
from dentspec.engines.messages import Job, Report, Series, receive, send
from dentspec.errors import DentspecError

_TURN_SECONDS = 0.2
# Each turn sets and clears monitors, at the cost of about a sweep for each, so slow models take longer turns.
_AMPLE_TURN, _LONGEST_TURN_SECONDS = 64, 2.0
_LONGEST_TURN = 50_000  # sweeps
_PR_SET_PDEATHSIG = 1


def attach() -> IO[bytes]:
    """Die with the parent, and return the pipe to it."""
    if sys.platform == "linux":
        # JAGS holds the interpreter while it compiles, so `_listen` might not see in time that the parent has died.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # Whatever a library prints must stay out of the pipe.
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return pipe


def main(engine: str) -> None:
    pipe, inbox = attach(), SimpleQueue[bytes]()
    Thread(target=_listen, args=(inbox,), daemon=True).start()
    engine_named(engine).load()
    while True:
        try:
            for report in reports(pickle.loads(inbox.get())):
                send(pipe, report)
                if not inbox.empty():
                    break
        except DentspecError as error:
            send(pipe, error)


def _listen(inbox: SimpleQueue[bytes]) -> None:
    # A stream of its own: the interpreter aborts at exit if a thread is reading `sys.stdin`.
    with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as pipe:
        while message := receive(pipe):
            inbox.put(message)
    os._exit(0)


def reports(job: Job) -> Iterator[Report]:
    schedule = job.schedule
    chains = {number: job.sampler.chain(*origin, schedule.warmup) for number, origin in job.chains.items()}
    done, turn = -schedule.warmup or job.done, 1
    while not (schedule.fixed and done >= schedule.first_check):
        # A turn ends at a check, so that the main process can stop as early as the rule allows.
        sweeps = min(turn, -done if done < 0 else schedule.check_after(done) - done)
        began = time.process_time()
        for number, chain in chains.items():
            if done < 0:
                chain.warm(sweeps)
                yield Report(job.number, number, done, done + sweeps)
            else:
                yield _advance(job, number, chain, done, sweeps)
        pace = max(time.process_time() - began, 1e-6) / (len(chains) * sweeps)
        done += sweeps
        # The pace of the warm-up says little about what follows it.
        wanted = max(1, _TURN_SECONDS / pace, min(_AMPLE_TURN, _LONGEST_TURN_SECONDS / pace))
        turn = int(min(wanted, 8 * turn, _LONGEST_TURN)) if done else 1
        done = done or job.done


def _advance(job: Job, number: int, chain: Chain, done: int, sweeps: int) -> Report:
    kept = np.array(job.schedule.draws.offsets(done, sweeps), dtype=np.int64)
    snapshots = job.schedule.snapshots.offsets(done, sweeps) if job.dtypes else range(0)
    chunk = chain.advance(sweeps, snapshots)
    with np.errstate(all="ignore"):
        nodes = {name: values.astype(job.dtypes[name]) for name, values in chunk.nodes.items()}
    return Report(
        job.number,
        number,
        done,
        done + sweeps,
        outputs=Series(done + kept, {"outputs": chunk.outputs[kept]}),
        stats=Series(done + kept, {name: values[kept] for name, values in chunk.stats.items()}),
        snapshots=Series(done + np.array(snapshots), nodes) if snapshots else None,
        divergent=tuple((done + np.flatnonzero(chunk.stats.get("diverging", ()))).tolist()),
        place=chunk.place,
    )


if __name__ == "__main__":
    main(sys.argv[1])

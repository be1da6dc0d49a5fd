"""What the main process and its workers send each other. Both ends of each pipe are dentspec's own."""

import pickle
from dataclasses import dataclass
from typing import IO

from dentspec.arrays import Array, Ints
from dentspec.engines.chains import Place, Sampler
from dentspec.engines.schedule import Schedule

_LENGTH_BYTES = 8


@dataclass(frozen=True, eq=False)
class Job:
    """Run these chains until the next job comes."""

    number: int
    sampler: Sampler
    chains: dict[int, tuple[dict[str, Array], int]]  # each one's start and seed
    schedule: Schedule
    dtypes: dict[str, str]  # how each node of a snapshot is stored
    done: int = 0  # sweeps that an earlier run has taken, which these follow after a warm-up of their own


@dataclass(frozen=True, eq=False)
class Series:
    """Arrays whose first axis runs over some sweeps of one chain."""

    sweeps: Ints
    arrays: dict[str, Array]


@dataclass(frozen=True, eq=False)
class Report:
    """One chain's progress since its last report."""

    job: int
    chain: int
    first: int  # sweeps before this report
    done: int  # sweeps with it; negative during the warm-up, when nothing else is reported
    outputs: Series | None = None  # under the one name "outputs"
    stats: Series | None = None
    snapshots: Series | None = None
    divergent: tuple[int, ...] = ()  # sweeps, whether kept or not
    place: Place | None = None


def send(pipe: IO[bytes], message: object) -> None:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    pipe.write(len(body).to_bytes(_LENGTH_BYTES))
    pipe.write(body)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes | None:
    """The next message, still pickled, or None once the other end has gone."""
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    body = pipe.read(length)
    return body if 0 < length == len(body) else None

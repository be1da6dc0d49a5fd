"""The draws of one run, as they arrive and as they are cut to a common length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dentspec.arrays import Array, Floats, Ints
from dentspec.engines.chains import Place
from dentspec.engines.messages import Report, Series
from dentspec.engines.schedule import Schedule


@dataclass(frozen=True, eq=False)
class Draws:
    """Every array is chain by draw first."""

    outputs: Floats
    stats: dict[str, Array]
    snapshots: dict[str, Array]
    snapshots_thinned: bool  # whether there is not one snapshot for each draw
    warmup: int  # sweeps, with those discarded later
    thin: int
    divergences: int
    snapshot_outputs: Floats  # the outputs in the sweeps of the snapshots


class _Tape:
    """One chain's series, in the pieces that it came in. Ctrl-C cannot leave it half changed."""

    def __init__(self) -> None:
        self._pieces: list[Series] = []

    def add(self, piece: Series | None) -> None:
        if piece is not None:
            self._pieces.append(piece)

    def prune(self, first: int, stride: int) -> None:
        pieces = (_taken(piece, (piece.sweeps >= first) & (piece.sweeps % stride == 0)) for piece in self._pieces)
        self._pieces = [piece for piece in pieces if piece.sweeps.size]

    def until(self, stop: int) -> list[Series]:
        return [_taken(piece, piece.sweeps < stop) for piece in self._pieces]


def _taken(series: Series, wanted: Array) -> Series:
    if wanted.all():
        return series
    return Series(series.sweeps[wanted], {name: values[wanted] for name, values in series.arrays.items()})


def _stacked(tapes: Sequence[_Tape], stop: int) -> tuple[Ints, dict[str, Array]]:
    """The sweeps before `stop`, and each array as chain by draw."""
    chains = [tape.until(stop) for tape in tapes]
    if not chains[0]:
        return np.zeros(0, dtype=np.int64), {}
    sweeps = np.concatenate([piece.sweeps for piece in chains[0]])
    return sweeps, {
        name: np.concatenate([piece.arrays[name] for pieces in chains for piece in pieces]).reshape(
            len(chains), len(sweeps), *example.shape[1:]
        )
        for name, example in chains[0][0].arrays.items()
    }


class Traces:
    def __init__(self, chains: int, schedule: Schedule) -> None:
        self.schedule = schedule
        self.done = [-schedule.warmup] * chains
        self._outputs, self._stats, self._snapshots = ([_Tape() for _ in range(chains)] for _ in range(3))
        self._divergent: list[int] = []
        self.places = [Place()] * chains

    def saved(self, done: int) -> dict[str, Any]:
        """All that `restored` needs of a run that stopped after `done` sweeps."""
        schedule = self.schedule
        return {
            "done": done,
            "strides": [schedule.draws.stride(done), schedule.snapshots.stride(done)],
            "series": [_stacked(tapes, done) for tapes in self._pruned(done)],
            "divergent": [sweep for sweep in self._divergent if sweep < done],
            "places": self.places,
        }

    @classmethod
    def restored(cls, saved: dict[str, Any], schedule: Schedule) -> Self:
        """Its schedule keeps no more than the earlier one did, so that the draws stay evenly spaced."""
        pairs = zip((schedule.draws, schedule.snapshots), saved["strides"], strict=True)
        draws, snapshots = (replace(each, least_stride=max(each.least_stride, stride)) for each, stride in pairs)
        traces = cls(len(saved["places"]), replace(schedule, draws=draws, snapshots=snapshots))
        traces.done, traces._divergent = [saved["done"]] * len(traces.done), saved["divergent"]
        traces.places = list(map(Place, saved["places"]))
        for tapes, (sweeps, arrays) in zip(traces._pruned(1), saved["series"], strict=True):
            for chain, tape in enumerate(tapes if len(sweeps) else ()):
                tape.add(Series(sweeps, {name: values[chain] for name, values in arrays.items()}))
        return traces

    def add(self, report: Report) -> None:
        if report.first != self.done[report.chain]:  # a repeated warm-up; or Ctrl-C lost the report before it
            return
        self._outputs[report.chain].add(report.outputs)
        self._stats[report.chain].add(report.stats)
        self._snapshots[report.chain].add(report.snapshots)
        self._divergent += report.divergent
        self.places[report.chain] = report.place or Place()
        before = min(self.done)
        self.done[report.chain] = report.done
        stride = self.schedule.snapshots.stride
        if self.schedule.fixed and before > 0 and stride(before) < stride(min(self.done)):
            self._prune(min(self.done))  # no check will come to do it

    def outputs(self, sweeps: int) -> Floats:
        """The outputs of a run that stopped after `sweeps`. Forgets whatever no longer run could need."""
        self._prune(sweeps)
        return _stacked(self._outputs, sweeps)[1]["outputs"]

    def draws(self, sweeps: int) -> Draws:
        """All that is kept of a run that stopped after `sweeps`, from the chains that got so far."""
        (kept, outputs), (_, stats), (snapped, snapshots) = (
            _stacked([tape for tape, done in zip(tapes, self.done, strict=True) if done >= sweeps], sweeps)
            for tapes in self._pruned(sweeps)
        )
        return Draws(
            outputs["outputs"],
            stats,
            snapshots,
            snapshots_thinned=not np.array_equal(kept, snapped),
            warmup=self.schedule.warmup + self.schedule.discarded(sweeps),
            thin=self.schedule.draws.stride(sweeps),
            divergences=sum(sweep < sweeps for sweep in self._divergent),
            snapshot_outputs=outputs["outputs"][:, np.isin(kept, snapped) if snapshots else slice(None)],
        )

    def _pruned(self, sweeps: int) -> tuple[list[_Tape], ...]:
        self._prune(sweeps)
        return self._outputs, self._stats, self._snapshots

    def _prune(self, sweeps: int) -> None:
        first = self.schedule.discarded(sweeps)
        for tape in (*self._outputs, *self._stats):
            tape.prune(first, self.schedule.draws.stride(sweeps))
        for tape in self._snapshots:
            tape.prune(first, self.schedule.snapshots.stride(sweeps))

"""One program's chains, from their starts until the stop rule, the clock or the user ends them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dentspec.engines.chains import Engine, Task, engine_named
from dentspec.engines.gibbs import indicators
from dentspec.engines.messages import Job
from dentspec.engines.progress import Progress, printable
from dentspec.engines.rule import Assessment, Rule
from dentspec.engines.schedule import plan_schedule
from dentspec.engines.settings import Settings
from dentspec.engines.traces import Draws, Traces
from dentspec.engines.units import snapshot_dtypes
from dentspec.engines.workers import Workers
from dentspec.errors import DentspecError
from dentspec.graph.program import Program

_POLL_SECONDS = 0.1

type Ending = Literal["finished", "max_time", "interrupted"]


@dataclass(frozen=True, eq=False)
class Part:
    """The draws of one program."""

    program: Program
    draws: Draws
    assessments: list[Assessment]


def _engine_for(program: Program, engine: str) -> Engine:
    return engine_named("gibbs" if engine == "nuts" and indicators(program.graph) else engine)


class Driver:
    def __init__(
        self,
        program: Program,
        engine: str,
        settings: Settings,
        number: int,
        fits: int,
        attempt: int,
        saved: dict[str, Any] | None = None,
    ) -> None:
        self._program, self._settings, self._attempt = program, settings, attempt
        self._number = number + attempt * fits
        self._engine = _engine_for(program, engine)
        self._dtypes = snapshot_dtypes(program)
        shapes = program.graph.shapes()
        snapshot_size = sum(int(np.prod(shapes[name])) for name in self._dtypes)
        schedule = plan_schedule(settings, self._engine.WARMUP, len(program.outputs), snapshot_size, fits)
        self._traces = Traces.restored(saved, schedule) if saved else Traces(settings.chains, schedule)
        self._schedule, self._earlier = self._traces.schedule, max(self._traces.done[0], 0)
        if settings.draws is not None and settings.draws < self._earlier:
            message = f"the unfinished fit has made {self._earlier:,} draws a chain, more than {settings.draws:,}"
            raise DentspecError(message, hint="--draws counts the earlier draws too, so ask for more")
        self._check = max(schedule.first_check, self._earlier)
        self._rule = Rule(program, settings.ess)

    def start(self, workers: Workers) -> None:
        program, chains = self._program, self._settings.chains
        count = workers.provide_for(chains)
        elements = tuple(output.element for output in program.outputs)
        sampler = self._engine.sampler(
            Task(program.graph, elements, tuple(self._dtypes), program.use_glm, self._attempt)
        )
        for worker in range(count):
            origins = {}
            for chain in range(worker, chains, count):
                key = (self._number, chain, self._earlier) if self._earlier else (self._number, chain)
                rng = np.random.default_rng(np.random.SeedSequence(self._settings.seed, spawn_key=key))
                start = self._traces.places[chain] if self._earlier else program.starts(rng)
                origins[chain] = start, int(rng.integers(1, 2**31))
            workers.give(worker, Job(self._number, sampler, origins, self._schedule, self._dtypes, self._earlier))

    def saved(self) -> dict[str, Any] | None:
        """What another driver can go on from, once every chain has ended its warm-up."""
        # Not past the next check, since saving thins the draws, and the result must not depend on when it happens.
        done = min(*self._traces.done, max(self._check, self._earlier))
        return self._traces.saved(done) | {"attempt": self._attempt} if done > 0 else None

    def follow(self, workers: Workers, progress: Progress, deadline: float, tick: Callable[[], object]) -> Part | None:
        """Collect draws until there are enough, or return None at the deadline."""
        schedule, traces = self._schedule, self._traces
        expected, waiting = float(self._check), "drawing"
        while (left := deadline - time.monotonic()) > 0:
            report = workers.report(min(left, _POLL_SECONDS))
            if report is not None and report.job == self._number:
                traces.add(report)
            if min(traces.done) >= (check := self._check):
                outputs = traces.outputs(check)
                last = schedule.fixed or check >= (self._settings.max_sweeps or np.inf)
                assessments = self._rule.assess(outputs) if last else self._rule.check(outputs)
                if assessments is not None:
                    return Part(self._program, traces.draws(check), assessments)
                slowest, shortfall = self._rule.slowest()
                waiting = f"waiting for {printable(self._program.outputs[slowest].name)}"
                self._check, expected = schedule.check_after(check), check * shortfall
            tick()
            done = sum(traces.done) / len(traces.done)
            doing = "warming up" if done < 0 else waiting
            progress.show(schedule.warmup + done, schedule.warmup + max(expected, self._check), doing)
        return None

    def so_far(self, workers: Workers) -> Part | None:
        """What there is of a run that was cut short: the chains that have any draws, at their common length."""
        for report in workers.last_reports():
            self._traces.add(report)
        sweeps = min((done for done in self._traces.done if done > 0), default=0)
        if not sweeps:
            return None
        draws, self._check = self._traces.draws(sweeps), sweeps
        return Part(self._program, draws, self._rule.assess(draws.outputs))

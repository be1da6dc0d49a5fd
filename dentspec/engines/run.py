"""Sampling a program, or the several programs of a cut model, until the stop rule is met."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec

from dentspec.engines.checkpoint import Checkpoint
from dentspec.engines.driver import Driver, Ending, Part
from dentspec.engines.in_process import InProcess
from dentspec.engines.joint import JointDraws, joint_draws
from dentspec.engines.pooling import equalised, pooled_assessments, pooled_draws, share_of
from dentspec.engines.progress import Progress
from dentspec.engines.rule import Assessment
from dentspec.engines.settings import Settings
from dentspec.engines.traces import Draws
from dentspec.engines.units import UnitResult, read_units
from dentspec.engines.workers import Workers
from dentspec.errors import DentspecError, suggest
from dentspec.graph.program import Program

ENGINES = ("jags", "nuts")

_ATTEMPTS = 3  # a run that diverges is made again with smaller steps

_started_early: list[Workers] = []


@dataclass(frozen=True, eq=False)
class Run:
    engine: str
    settings: Settings
    draws: Draws
    assessments: list[Assessment]  # one for each of `Program.outputs`
    units: list[UnitResult]
    ending: Ending
    fits: int  # how many programs the draws come from
    fits_wanted: int
    seconds: float
    joint: JointDraws

    @property
    def converged(self) -> bool:
        faults = any(assessment.faults for assessment in self.assessments)
        return self.ending == "finished" and not faults and not self.draws.divergences


def jags_available() -> bool:
    return find_spec("pyjags") is not None


def warm_up(engine: str) -> None:
    """Start the workers of the next run now, so that they import their libraries while the data are being read."""
    workers = _workers(engine)
    _started_early.append(workers)
    workers.provide_for(Settings.chains)


def sample(
    program: Program,
    engine: str,
    settings: Settings,
    meanwhile: Callable[[], object] = object,
    checkpoint: Checkpoint | None = None,
) -> Run:
    """`meanwhile` is called once, as soon as the chains are under way: the place for slow imports."""
    return sample_pooled([program], engine, settings, meanwhile, checkpoint)


def sample_pooled(
    programs: Sequence[Program],
    engine: str,
    settings: Settings,
    meanwhile: Callable[[], object] = object,
    checkpoint: Checkpoint | None = None,
) -> Run:
    """Fit programs that differ only in their data, one after the other, and pool equal numbers of their draws."""
    began = time.monotonic()
    with closing(InProcess(engine) if settings.in_process else _workers(engine)) as workers:
        parts, ending = _fit_each(programs, workers, settings, began + settings.max_time, meanwhile, checkpoint)
    if not parts and ending == "interrupted":
        raise DentspecError("interrupted before the warm-up had ended, so there are no draws to keep")
    if not parts:
        raise DentspecError(
            f"the time limit of {settings.max_time:g} s ran out before the warm-up had ended, so there are no draws",
            hint="allow more with --max-time, or shorten --warmup",
        )
    parts = equalised(parts)
    return Run(
        engine,
        settings,
        pooled_draws(parts),
        pooled_assessments(parts),
        read_units([(part.program, part.draws.snapshots) for part in parts]),
        ending,
        fits=len(parts),
        fits_wanted=len(programs),
        seconds=time.monotonic() - began,
        joint=joint_draws(parts),
    )


def _fit_each(
    programs: Sequence[Program],
    workers: Workers,
    settings: Settings,
    deadline: float,
    meanwhile: Callable[[], object],
    checkpoint: Checkpoint | None,
) -> tuple[list[Part], Ending]:
    parts: list[Part] = []
    driver, share = None, share_of(settings, len(programs))
    ending: Ending = "max_time"
    with closing(Progress(settings.progress, len(programs), deadline)) as progress:
        try:
            for number, program in enumerate(programs):
                progress.begin(number)
                saved = checkpoint.saved(program) if checkpoint else None
                for attempt in range(saved["attempt"] if saved else 0, _ATTEMPTS):
                    driver, saved = Driver(program, workers.engine, share, number, len(programs), attempt, saved), None
                    driver.start(workers)
                    if checkpoint:
                        checkpoint.watch(number, program, driver)
                    if not parts:
                        meanwhile()
                    if (
                        part := driver.follow(workers, progress, deadline, checkpoint.tick if checkpoint else object)
                    ) is None:
                        break
                    parts[number:] = [part]
                    if not part.draws.divergences or settings.draws is not None:
                        break
                if len(parts) == number:
                    break
            else:
                return parts, "finished"
        except KeyboardInterrupt:
            ending = "interrupted"
    # Pooled with whole fits, an unfinished one would cut them all to its own length.
    if not parts and driver is not None and (part := driver.so_far(workers)) is not None:
        parts.append(part)
    return parts, ending


def _workers(engine: str) -> Workers:
    if engine not in ENGINES:
        raise DentspecError(f"there is no engine `{engine}`", hint=suggest(str(engine), ENGINES, "the engines are"))
    if engine == "jags" and not jags_available():
        raise DentspecError("the JAGS engine needs pyjags, which is not installed", hint="use --engine nuts")
    while _started_early:
        workers = _started_early.pop()
        if workers.engine == engine:
            return workers
        workers.close()
    return Workers(engine)

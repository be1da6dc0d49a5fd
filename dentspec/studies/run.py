"""A simulation study, from its inputs to its results."""

import os
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, Literal

from tqdm import tqdm

from dentspec.api import Model
from dentspec.data.prepare import Source
from dentspec.engines.settings import Settings
from dentspec.engines.workers import usable_cores
from dentspec.errors import DentspecError
from dentspec.limits import MAX_CHAINS, MAX_REPLICATES
from dentspec.results.claim import claimed
from dentspec.simulation.frames import as_csv
from dentspec.simulation.run import sized_design, whole_number
from dentspec.simulation.simulator import Simulator
from dentspec.simulation.truth import Truth, TruthSource, read_truth
from dentspec.simulation.visits import Visits
from dentspec.studies import executors, tables
from dentspec.studies.executors import Key
from dentspec.studies.job import Job
from dentspec.studies.matching import Matches
from dentspec.studies.replicate import Replicate, failed
from dentspec.studies.result import Study
from dentspec.studies.setup import Specified, job_for, named, spec_of
from dentspec.studies.store import Store
from dentspec.syntax.spec import Spec

_LINE_SECONDS = 60


def study(
    model: Specified,
    truth: TruthSource | Sequence[TruthSource] | None = None,
    fit: Specified | Sequence[Specified] | Mapping[str, Specified] | None = None,
    *,
    replicates: int,
    out: str | os.PathLike[str] | None = None,
    scenarios: Mapping[str, TruthSource] | None = None,
    prior: bool = False,
    match: Matches = (),
    data: Source | None = None,
    visits: Visits | None = None,
    units: int | None = None,
    random_seed: int = 1,
    engine: Literal["jags", "nuts"] | None = None,
    chains: int | None = None,
    warmup: int | None = None,
    draws: int | None = None,
    ess: int | None = None,
    max_sweeps: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Study:
    """Simulate from `model` under each truth, or from its `prior`, and fit each of `fit` to every replicate.

    `scenarios` gives truths under names of your own. `scheduler` is a Dask scheduler's address or a client. With `out`,
    each replicate is saved as it finishes, and the same call resumes.
    """
    spec, seed = spec_of(model), Settings(seed=random_seed).seed
    warn = (model if isinstance(model, Model) else Model(spec)).warn
    sources = _sources(truth, scenarios, prior)
    numbers = range(1, 1 + whole_number("replicates", replicates, 1, MAX_REPLICATES // max(len(sources), 1)))
    workers = usable_cores() if workers is None else whole_number("workers", workers, 1, MAX_CHAINS)
    simulator = Simulator(sized_design(spec, data, units, seed), visits)
    truths: dict[str, Truth | None] = {name: read_truth(each, simulator, warn) for name, each in sources.items()}
    lengths = {"chains": chains, "warmup": warmup, "draws": draws, "ess": ess, "max_sweeps": max_sweeps}
    job = Job(simulator.design, visits, truths or {"prior": None}, [], seed)
    job = job_for(
        simulator, job, _specs(model if fit is None else fit), engine=engine, lengths=lengths, match=match, warn=warn
    )
    with nullcontext() if out is None else claimed(Path(out)):
        store = None if out is None else Store(Path(out), job, overwrite)
        # Replicate by replicate, so that a study cut short has as many of each scenario.
        keys = [(scenario, number) for number in numbers for scenario in job.scenarios]
        shown = sys.stderr.isatty() if progress is None else progress
        finished, seconds = _run(job, keys, store, workers, scheduler, warn, shown)
        long = tables.estimates(
            job, {(name, number): finished[name, number] for name in job.scenarios for number in numbers}
        )
        result = Study(tables.performance(job, long), long, seed, prior, simulator.notes, seconds)
        if store:
            from dentspec.studies.page import page

            store.write([text.encode() for text in (as_csv(result.table), as_csv(long), page(result, job))])
    return result


def _sources(
    truth: TruthSource | Sequence[TruthSource] | None, scenarios: Mapping[str, TruthSource] | None, prior: bool
) -> Mapping[str, TruthSource]:
    listed = [] if truth is None else truth if isinstance(truth, Sequence) and not isinstance(truth, str) else [truth]
    if not isinstance(scenarios, Mapping | None):
        raise DentspecError("`scenarios` must be a dictionary of truths by name", hint="pass a list as `truth`")
    if bool(listed) + bool(scenarios) + bool(prior) != 1:
        hint = "give --truth FILE... to measure performance, or --prior to test calibration"
        raise DentspecError("a study takes its true values from exactly one source", hint=hint)
    return {str(name): each for name, each in scenarios.items()} if scenarios else named(listed, listed, "scenario")


def _specs(fit: Specified | Sequence[Specified] | Mapping[str, Specified]) -> dict[str, Spec]:
    if not fit:
        raise DentspecError("there is no spec to fit", hint="leave `fit` out to fit the spec that is simulated from")
    if isinstance(fit, Mapping):
        return {str(name): spec_of(each) for name, each in fit.items()}
    specs = [spec_of(each) for each in (fit if isinstance(fit, Sequence) and not isinstance(fit, str) else [fit])]
    return named(specs, [None if spec.name.startswith("<") else spec.name for spec in specs], "spec")


def _run(
    job: Job,
    keys: list[Key],
    store: Store | None,
    workers: int,
    scheduler: Any,
    warn: Callable[[str], None],
    shown: bool,
) -> tuple[dict[Key, Replicate], list[float]]:
    finished = {key: saved for key in keys if store and (saved := store.load(key))}
    left, packed, seconds = [key for key in keys if key not in finished], pickle.dumps(job), list[float]()
    if not left:
        return finished, seconds
    results = (
        executors.locally(packed, left, workers)
        if scheduler is None
        else executors.on_dask(packed, left, scheduler, warn)
    )
    with closing(results):
        for key, done in _with_progress(results, len(finished), len(keys)) if shown else results:
            # A crash may be the machine's fault, so it is not saved, and the next run tries again.
            finished[key] = done.replicate or failed(job, done.crash)
            if done.replicate:
                seconds.append(done.seconds)
                if store:
                    store.save(key, done.replicate)
    return finished, seconds


def _with_progress[T](results: Iterable[T], before: int, total: int) -> Iterator[T]:
    """A bar on a terminal, and otherwise a plain line now and then."""
    if sys.stderr.isatty():
        yield from tqdm(results, "replicates", total, initial=before, smoothing=0, leave=False)
        return
    due = time.monotonic() + _LINE_SECONDS
    for count, result in enumerate(results, before + 1):
        yield result
        if time.monotonic() > due:
            print(f"{count:,} of {total:,} replicates", file=sys.stderr, flush=True)
            due = time.monotonic() + _LINE_SECONDS

"""From what the user asked for to a job, with every mistake found before any sampling."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from dentspec.api import Model, load
from dentspec.bind.sampling import sampling_defaults
from dentspec.engines.run import jags_available
from dentspec.engines.settings import Settings
from dentspec.errors import DentspecError
from dentspec.fitting import engine_for
from dentspec.lower.memory import check_memory
from dentspec.model.model import BoundModel
from dentspec.options import literal
from dentspec.simulation.design import Design, edge_tables
from dentspec.simulation.outcomes import option
from dentspec.simulation.run import prior_draws
from dentspec.simulation.simulator import Simulator
from dentspec.studies.binding import bind_fitted, require_same_tables, require_separate_copies
from dentspec.studies.job import Fitted, Job
from dentspec.studies.matching import Matches, paired, read_matches
from dentspec.studies.replicate import Replicates
from dentspec.syntax.spec import Spec

type Specified = Model | str | os.PathLike[str]

MAX_SWEEPS = {"jags": 20_000, "nuts": 5_000}  # per chain, unless the user says otherwise
_NO_TIME_LIMIT = 1e9  # seconds
_TRIALS = 5  # one data set may defeat a spec by chance


def spec_of(model: Specified) -> Spec:
    if not isinstance(model, Model | str | os.PathLike):
        raise DentspecError(f"a spec must be a path or a dentspec.Model, not {type(model).__name__}")
    return (model if isinstance(model, Model) else load(model)).spec


def named[T](items: Sequence[T], paths: Sequence[object], word: str) -> dict[str, T]:
    """Each under its file's stem, or its path if stems repeat, or else its number."""
    for name_of in (lambda path: Path(path).stem, os.fspath):
        names = [name_of(p) if isinstance(p, str | os.PathLike) else f"{word}{k}" for k, p in enumerate(paths, 1)]
        if len(set(names)) == len(names):
            return dict(zip(names, items, strict=True))
    raise DentspecError(f"the {word} {next(name for name in names if names.count(name) > 1)} is given twice")


def require_calibratable(simulator: Simulator, fitted: Sequence[BoundModel]) -> None:
    """Ranks are uniform only for a posterior: a proper prior times a full likelihood."""
    why = "so `--prior` cannot calibrate it"
    for model in (simulator.model, *fitted):
        for line in model.relations:
            if (given := option(line, "likelihood")) and literal(given) == "pseudo":
                raise DentspecError(f"a pseudo-likelihood gives no posterior, {why}", given.span, "use `exact`")
            if (given := option(line, "cut")) and literal(given) == "true":
                raise DentspecError(f"a cut gives no posterior, {why}", given.span, "remove `cut = true`")
        for _, name, prior in (element for parameter in model.parameters for element in parameter.elements()):
            if prior.name == "flat":
                raise DentspecError(f"`{name}` has a flat prior, {why}", prior.span, "state a proper prior")
    prior_draws(simulator, {})


def job_for(
    simulator: Simulator,
    job: Job,
    specs: Mapping[str, Spec],
    *,
    engine: Literal["jags", "nuts"] | None,
    lengths: Mapping[str, int | None],
    match: Matches,
    warn: Callable[[str], None],
) -> Job:
    """`job` with its fits."""
    design, fits = simulator.design, []
    from_files = copy(simulator.model.data)
    from_files.source, from_files.sides = None, {}
    for name, spec in specs.items():
        require_same_tables(design, spec)
        fits.append(Fitted(name, spec, edge_tables(spec, from_files)))
    if job.prior:
        require_calibratable(simulator, [bind_fitted(design, fit, design.tables) for fit in fits])
    replicates = Replicates(job, simulator)
    models = [_trial(replicates, fit) for fit in fits]
    names = {fit: _parameters(design, fit, model) for fit, model in zip(fits, models, strict=True)}
    true = [quantity.name for quantity in simulator.model.quantities]
    matches = read_matches(match, [name for own in names.values() for name in own], true)
    for caution in dict.fromkeys(str(caution) for model in models for caution in model.cautions):
        warn(caution)

    def completed(fit: Fitted, model: BoundModel) -> Fitted:
        require_separate_copies(design, model)
        chosen = engine_for(model, engine, warn)
        if chosen == "jags" and not jags_available():
            raise DentspecError("the JAGS engine needs pyjags, which is not installed", hint="use --engine nuts")
        given: dict[str, Any] = {"max_sweeps": MAX_SWEEPS[chosen]} | sampling_defaults(fit.spec)
        given |= {name: value for name, value in lengths.items() if value is not None}
        given |= {"seed": 0, "max_time": _NO_TIME_LIMIT, "in_process": True}
        settings = Settings(**given)
        check_memory(model, chosen, settings.chains)
        return replace(fit, engine=chosen, settings=settings, pairs=paired(names[fit], true, matches))

    return replace(job, fits=list(map(completed, fits, models)))


def _trial(replicates: Replicates, fit: Fitted) -> BoundModel:
    def bound(number: int) -> BoundModel:
        simulation = replicates.simulate(next(iter(replicates.job.scenarios)), number)
        return bind_fitted(replicates.job.design, fit, simulation.tables)

    for number in range(1, _TRIALS):
        with suppress(DentspecError):
            return bound(number)
    return bound(_TRIALS)


def _parameters(design: Design, fit: Fitted, trial: BoundModel) -> list[str]:
    """The design has every category, which the trial's data may not."""
    models = [trial]
    with suppress(DentspecError):  # as when the spec reads a column of true values
        models.append(bind_fitted(design, fit, design.tables))
    return list(dict.fromkeys(quantity.name for model in models for quantity in model.quantities))

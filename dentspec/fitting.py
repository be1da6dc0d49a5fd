"""From a bound model to the record of its fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from dentspec.bind.describe import describe
from dentspec.emit.stages import code_of
from dentspec.engines.checkpoint import Checkpoint
from dentspec.engines.run import ENGINES, Run, jags_available, sample, sample_pooled
from dentspec.engines.settings import Settings
from dentspec.errors import Caution, DentspecError, require_choice
from dentspec.graph.program import Program
from dentspec.lower.cut import Cut, representative
from dentspec.lower.memory import check_memory
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.plan.planner import plan

if TYPE_CHECKING:
    from dentspec.results.record import Record

type Warn = Callable[[str], None]


@dataclass(frozen=True)
class Request:
    settings: Settings
    engine: Literal["jags", "nuts"] | None = None
    plain: bool = False
    prior_only: bool = False
    data_source: str = ""  # as in `Record`
    checkpoint: Checkpoint | None = None


def fit_model[R: Record](model: BoundModel, request: Request, warn: Warn, kind: Callable[[], type[R]]) -> R:
    """`kind` gives the class of the result, whose slow imports can then wait until the chains are under way."""
    engine, prior_only = engine_for(model, request.engine, warn), request.prior_only
    check_memory(model, engine, request.settings.chains, request.plain, "ignored" if prior_only else "used")
    program = lower(model, plan(model, engine, request.plain, "ignored" if prior_only else "used"))

    def meanwhile() -> None:
        """Slow imports, and a warning that should not wait for the end, while the chains warm up."""
        kind()
        from dentspec.analysis.catalogue import foresee

        for caution in () if prior_only else foresee(model):
            warn(str(caution))

    run = _run_saving(program, engine, request, meanwhile)
    from dentspec.analysis.catalogue import analyse
    from dentspec.analysis.findings import Findings, Fitted

    findings = Findings() if prior_only else analyse(Fitted(model, program, run))
    for caution in findings.cautions:
        warn(str(caution))
    return kind().from_run(
        run,
        program,
        spec_text=model.spec.text,
        spec_folder=str(model.spec.folder),
        data_source=request.data_source,
        prior_only=prior_only,
        archive=model.data.archive(),
        code=code_of(program, "jags"),
        description=describe(model),
        cautions=[str(caution) for caution in (*model.cautions, *findings.cautions)],
        tables=findings.tables,
        units=findings.units,
    )


def engine_for(model: BoundModel, asked: Literal["jags", "nuts"] | None, warn: Warn) -> Literal["jags", "nuts"]:
    if asked is not None:
        require_choice("engine", asked, ENGINES)
        return asked
    if any(variable.family.prefers_nuts for variable in model.variables):
        return "nuts"
    if not jags_available():
        warn(str(Caution("pyjags is not installed, so this fit uses the `nuts` engine instead of JAGS")))
        return "nuts"
    return "jags"


def _run_saving(program: Program, engine: str, request: Request, meanwhile: Callable[[], object]) -> Run:
    """A run that fails or falls short leaves its checkpoint up to date."""
    if (checkpoint := request.checkpoint) is None:
        return run_program(program, engine, request.settings, meanwhile)
    checkpoint.begin(program, engine, request.settings)
    try:
        run = run_program(program, engine, request.settings, meanwhile, checkpoint)
    except DentspecError as error:
        checkpoint.save()
        if not checkpoint.holds_draws:
            raise
        hint = "; ".join(filter(None, (error.hint, "the draws so far are saved, and --resume goes on from them")))
        raise DentspecError(error.message, error.span, hint) from error
    if not run.converged or checkpoint.holds_draws:
        checkpoint.save()
    return run


def run_program(
    program: Program,
    engine: str,
    settings: Settings,
    meanwhile: Callable[[], object] = object,
    checkpoint: Checkpoint | None = None,
) -> Run:
    if not program.cut:
        return sample(program, engine, settings, meanwhile, checkpoint)
    cut = Cut(program)
    first = sample(cut.first_stage(), engine, replace(settings, draws=None, ess=max(settings.ess, 1000)), meanwhile)
    if first.ending == "interrupted":
        raise DentspecError("interrupted before the main data were reached, so there are no draws to keep")
    if not first.converged:
        raise DentspecError("the fit to the validation data alone did not converge", hint="allow more with --max-time")
    rates = first.draws.outputs.reshape(-1, first.draws.outputs.shape[-1])
    programs = [cut.second_stage(draw) for draw in representative(rates, np.random.default_rng(settings.seed))]
    left = replace(settings, max_time=max(settings.max_time - first.seconds, 1e-3))
    return sample_pooled(programs, engine, left, checkpoint=checkpoint)

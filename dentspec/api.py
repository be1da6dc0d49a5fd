"""The compiler's stages, in order, behind the Python interface."""

import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dentspec.bind.binder import bind
from dentspec.bind.describe import describe
from dentspec.bind.sampling import sampling_defaults
from dentspec.data.prepare import prepare
from dentspec.data.read import Source
from dentspec.emit.bundle import bundle
from dentspec.emit.code import emit
from dentspec.engines.run import Run, jags_available, sample, sample_pooled
from dentspec.engines.settings import Settings
from dentspec.errors import Caution, DentspecError, DentspecWarning
from dentspec.graph.program import Program
from dentspec.lower.cut import Cut, representative
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.plan.planner import Engine, plan
from dentspec.results.folder import Folder, write_files
from dentspec.syntax.load import load_spec, parse_spec
from dentspec.syntax.spec import Spec

if TYPE_CHECKING:
    from dentspec.results.fit import Fit


def _warn(message: str) -> None:
    warnings.warn(message, DentspecWarning, skip_file_prefixes=(str(Path(__file__).parent),))


def load(path: str | os.PathLike[str]) -> "Model":
    """The model in a `.dspec` file."""
    return Model(load_spec(Path(path)))


def parse(text: str) -> "Model":
    """The model in some text. Its paths are relative to the working directory."""
    return Model(parse_spec(text))


@dataclass(frozen=True, repr=False)
class Model:
    """A spec. Every method takes `data`, a DataFrame or a path, to use in place of the spec's own `data` file."""

    spec: Spec
    warn: Callable[[str], None] = _warn

    def __repr__(self) -> str:
        return self.spec.text

    def check(self, data: Source | None = None, *, plot: str | os.PathLike[str] | None = None) -> str:
        """Validate the spec and the data; describe the model, every prior, and the counts per level.

        `plot` is a file in which to draw one mouth's neighbor graphs.
        """
        model = self.bind(data)
        if plot is not None:
            from dentspec.figures import neighbor_graph, style

            style.save(neighbor_graph.draw(model.graphs), Path(plot))
        return describe(model)

    def compile(
        self,
        data: Source | None = None,
        target: Literal["jags", "nimble"] = "jags",
        *,
        plain: bool = False,
        out: Folder | None = None,
        overwrite: bool = False,
    ) -> str:
        """The generated code. With `out`, also write there a bundle that runs without dentspec and holds the data."""
        _require_choice("target", target, ("jags", "nimble"))
        model = self.bind(data)
        program = lower(model, plan(model, target, plain))
        if out is not None:
            if program.cut:
                hint = "use `dentspec fit`, or remove `cut = true` for the joint model"
                raise DentspecError("a cut is many fits in turn, which one bundle cannot run", hint=hint)
            lengths = {name: value for name, value in sampling_defaults(self.spec).items() if name in _BUNDLE_SETTINGS}
            write_files(out, bundle(program, target, **lengths), overwrite)
        return _code(program, target)

    def fit(
        self,
        data: Source | None = None,
        *,
        engine: Literal["jags", "nuts"] | None = None,
        random_seed: int | None = None,
        chains: int | None = None,
        warmup: int | None = None,
        draws: int | None = None,
        ess: int | None = None,
        max_time: float | None = None,
        plain: bool = False,
        prior_only: bool = False,
        progress: bool | None = None,
    ) -> "Fit":
        """Sample until the chains converge, or for `draws` each. Settings left out come from the `sampling` line."""
        given = {
            "seed": random_seed,
            "chains": chains,
            "warmup": warmup,
            "draws": draws,
            "ess": ess,
            "max_time": max_time,
        }
        chosen: dict[str, Any] = sampling_defaults(self.spec) | {k: v for k, v in given.items() if v is not None}
        settings = Settings(**chosen, progress=sys.stderr.isatty() if progress is None else progress)
        model = self.bind(data)
        engine = self._engine(model, engine)
        program = lower(model, plan(model, engine, plain, "ignored" if prior_only else "used"))

        def meanwhile() -> None:
            """Slow imports, and a warning that should not wait for the end, while the chains warm up."""
            import_module("dentspec.results.fit")
            from dentspec.analysis.catalogue import foresee

            for caution in () if prior_only else foresee(model):
                self.warn(str(caution))

        run = _sample(program, engine, settings, meanwhile)
        from dentspec.analysis.catalogue import analyse
        from dentspec.analysis.findings import Findings, Fitted
        from dentspec.results.fit import Fit

        findings = Findings() if prior_only else analyse(Fitted(model, program, run))
        for caution in findings.cautions:
            self.warn(str(caution))
        cautions = [str(caution) for caution in (*model.cautions, *findings.cautions)]
        code = _code(program, "jags")
        fit = Fit.from_run(
            run,
            program,
            spec_text=self.spec.text,
            spec_folder=str(self.spec.folder),
            data_source=_describe_source(data),
            code=code,
            description=describe(model),
            cautions=cautions,
            tables=findings.tables,
            units=findings.units,
        )
        if not fit.converged:
            self.warn(str(Caution(fit.verdict)))
        return fit

    def bind(self, data: Source | None = None) -> BoundModel:
        sampling_defaults(self.spec)
        model = bind(self.spec, prepare(self.spec, data))
        for caution in model.cautions:
            self.warn(str(caution))
        return model

    def program(self, data: Source | None = None, engine: Engine = "jags", plain: bool = False) -> Program:
        """The lowered graph, as an engine receives it."""
        model = self.bind(data)
        return lower(model, plan(model, engine, plain))

    def _engine(self, model: BoundModel, asked: Literal["jags", "nuts"] | None) -> Literal["jags", "nuts"]:
        if asked is not None:
            _require_choice("engine", asked, ("jags", "nuts"))
            return asked
        if any(variable.family.prefers_nuts for variable in model.variables):
            return "nuts"
        if not jags_available():
            self.warn(str(Caution("pyjags is not installed, so this fit uses the `nuts` engine instead of JAGS")))
            return "nuts"
        return "jags"


_BUNDLE_SETTINGS = ("chains", "warmup", "draws", "seed")


def _sample(program: Program, engine: str, settings: Settings, meanwhile: Callable[[], None]) -> Run:
    if not program.cut:
        return sample(program, engine, settings, meanwhile)
    cut = Cut(program)
    first = sample(cut.first_stage(), engine, replace(settings, draws=None, ess=max(settings.ess, 1000)), meanwhile)
    if first.ending == "interrupted":
        raise DentspecError("interrupted before the main data were reached, so there are no draws to keep")
    if not first.converged:
        raise DentspecError("the fit to the validation data alone did not converge", hint="allow more with --max-time")
    rates = first.draws.outputs.reshape(-1, first.draws.outputs.shape[-1])
    programs = [cut.second_stage(draw) for draw in representative(rates, np.random.default_rng(settings.seed))]
    return sample_pooled(programs, engine, replace(settings, max_time=max(settings.max_time - first.seconds, 1e-3)))


def _describe_source(data: Source | None) -> str:
    if isinstance(data, str | os.PathLike):
        return str(Path(data).absolute())
    return "" if data is None else "DataFrame"


def _code(program: Program, target: str) -> str:
    if not program.cut:
        return emit(program.graph, target).text
    first = (cut := Cut(program)).first_stage()
    return "\n".join(
        emit(stage.graph, target).text for stage in (first, cut.second_stage(np.zeros(len(first.outputs))))
    )


def _require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise DentspecError(f"`{name}` cannot be {value!r}", hint=f"choose from {', '.join(choices)}")

"""The compiler's stages, in order, behind the Python interface."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from dentspec.bind.binder import prepare_and_bind
from dentspec.bind.describe import describe
from dentspec.bind.sampling import sampling_defaults
from dentspec.data.read import Source
from dentspec.errors import Caution, DentspecError, require_choice, warn_user
from dentspec.graph.program import Program
from dentspec.lower.memory import check_memory
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.plan.planner import Engine, plan
from dentspec.results.folder import Folder, write_files
from dentspec.syntax.load import load_spec, parse_spec
from dentspec.syntax.spec import Spec

if TYPE_CHECKING:
    import pandas as pd

    from dentspec.fit import Fit
    from dentspec.simulation.truth import TruthSource
    from dentspec.simulation.visits import Visits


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
    warn: Callable[[str], None] = warn_user

    def __repr__(self) -> str:
        return self.spec.text

    def _repr_html_(self) -> str:
        from dentspec.report.notebook import model_html

        return model_html(self.spec.text)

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
        from dentspec.emit.bundle import bundle
        from dentspec.emit.stages import code_of

        require_choice("target", target, ("jags", "nimble"))
        model = self.bind(data)
        check_memory(model, target, plain=plain)
        program = lower(model, plan(model, target, plain))
        if out is not None:
            if program.cut:
                hint = "use `dentspec fit`, or remove `cut = true` for the joint model"
                raise DentspecError("a cut is many fits in turn, which one bundle cannot run", hint=hint)
            lengths = {name: value for name, value in sampling_defaults(self.spec).items() if name in _BUNDLE_SETTINGS}
            write_files(out, bundle(program, target, **lengths), overwrite)
        return code_of(program, target)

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
        checkpoint: str | os.PathLike[str] | None = None,
        resume: bool = True,
    ) -> "Fit":
        """Sample until the chains converge, or for `draws` each. Settings left out come from the `sampling` line.

        A long run saves its draws in the file `checkpoint` as it goes, and with `resume` goes on from that file.
        """
        from dentspec.engines.checkpoint import Checkpoint
        from dentspec.engines.settings import Settings
        from dentspec.fitting import Request, fit_model

        saving = None if checkpoint is None else Checkpoint(Path(checkpoint), resume, self.warn)
        given = {
            "seed": saving.seed if saving and random_seed is None else random_seed,
            "chains": chains,
            "warmup": warmup,
            "draws": draws,
            "ess": ess,
            "max_time": max_time,
        }
        chosen: dict[str, Any] = sampling_defaults(self.spec) | {k: v for k, v in given.items() if v is not None}
        settings = Settings(**chosen, progress=sys.stderr.isatty() if progress is None else progress)
        model = self.bind(data)
        request = Request(settings, engine, plain, prior_only, _describe_source(data), saving)
        fit: Fit = fit_model(model, request, self.warn, lambda: import_module("dentspec.fit").Fit)
        if not fit.converged:
            self.warn(str(Caution(fit.verdict)))
        return fit

    def simulate(
        self,
        truth: "TruthSource | None" = None,
        data: Source | None = None,
        *,
        prior: bool = False,
        visits: "Visits | None" = None,
        units: int | None = None,
        random_seed: int | None = None,
        out: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
    ) -> "pd.DataFrame":
        """The data with every modelled column redrawn from `truth`: values by name, a JSON file or a saved fit.

        `prior` draws the parameters that have no value. `attrs["truth"]` of the result holds them all.
        """
        from dentspec.simulation.run import simulate

        chosen: dict[str, Any] = {"prior": prior, "visits": visits, "units": units, "out": out, "overwrite": overwrite}
        return simulate(self.spec, truth, data, seed=random_seed, warn=self.warn, **chosen)

    def bind(self, data: Source | None = None) -> BoundModel:
        model = prepare_and_bind(self.spec, data)
        for caution in model.cautions:
            self.warn(str(caution))
        return model

    def program(self, data: Source | None = None, engine: Engine = "jags", plain: bool = False) -> Program:
        """The lowered graph, as an engine receives it."""
        model = self.bind(data)
        return lower(model, plan(model, engine, plain))


_BUNDLE_SETTINGS = ("chains", "warmup", "draws", "seed")


def _describe_source(data: Source | None) -> str:
    if isinstance(data, str | os.PathLike):
        return str(Path(data).absolute())
    return "" if data is None else "DataFrame"

"""One simulated data set."""

import os
from collections.abc import Callable
from numbers import Integral
from pathlib import Path

import numpy as np
import pandas as pd

from dentspec.data.archive import MAIN
from dentspec.data.prepare import Source
from dentspec.engines.settings import Settings
from dentspec.errors import Caution, DentspecError, listing
from dentspec.limits import MAX_ROWS
from dentspec.results.folder import write_files
from dentspec.simulation import files
from dentspec.simulation.design import Design, design_of
from dentspec.simulation.frames import as_frame
from dentspec.simulation.priors import PriorDraws
from dentspec.simulation.resample import resampled
from dentspec.simulation.simulator import Simulator
from dentspec.simulation.truth import TruthSource, read_truth
from dentspec.simulation.visits import Visits
from dentspec.syntax.spec import Spec


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise DentspecError(f"`{name}` must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)


def sized_design(spec: Spec, data: Source | None, units: int | None, seed: int) -> Design:
    design = design_of(spec, data)
    if units is None:
        return design
    return resampled(design, whole_number("units", units, 1, MAX_ROWS), np.random.default_rng([seed, 1]))


def prior_draws(simulator: Simulator, known: dict[str, float]) -> PriorDraws:
    model = simulator.model
    unscaled = {v.name for v in model.variables if v.name in simulator.design.unrecorded and not v.states}
    for parameter in (parameter for parameter in model.parameters if parameter.owner in unscaled):
        if names := [
            name for _, name, prior in parameter.elements() if not (prior.span or prior.fixed or name in known)
        ]:
            message = f"the default prior of {listing(names)} is scaled to `{parameter.owner}`, which has no values yet"
            raise DentspecError(message, hint="state its prior in the spec")
    return PriorDraws(model, known)


def simulate(
    spec: Spec,
    truth: TruthSource | None,
    data: Source | None,
    *,
    prior: bool,
    visits: Visits | None,
    units: int | None,
    seed: int | None,
    out: str | os.PathLike[str] | None,
    overwrite: bool,
    warn: Callable[[str], None],
) -> pd.DataFrame:
    """The frame's `attrs` hold the `truth`, the `seed`, `notes` on the design, and the `files` written."""
    seed = (Settings() if seed is None else Settings(seed=seed)).seed
    if out is not None and Path(out).suffix.lower() != ".csv":
        raise DentspecError(f"cannot write simulated data to {out}", hint="end its name in .csv")
    simulator, rng = Simulator(sized_design(spec, data, units, seed), visits), np.random.default_rng(seed)
    stated = read_truth({} if truth is None else truth, simulator, warn, whole=not prior)
    drawn = prior_draws(simulator, stated.parameters)(rng) if prior else {}
    simulation = simulator.draw(drawn | stated.values, rng)
    frame, written = as_frame(simulation.tables[MAIN]), {}
    if out is not None:
        written = files.contents(simulator.design, simulation, frame, Path(out), prior)
        files.refuse_inputs(spec, [truth, data], Path(out).parent, written)
        write_files(Path(out).parent, written, overwrite)
    elif not files.same_spec_fits(simulator.design, simulation, frame):
        message = "this spec cannot fit the simulated frame as it is: it reshapes its data, or has validation tables"
        warn(str(Caution(message, hint="pass `out=`, which writes every table and a spec that fits them")))
    paths = [str(Path(out or "").parent / name) for name in written]
    frame.attrs = {"truth": simulation.truth, "seed": seed, "notes": simulator.notes, "files": paths}
    return frame

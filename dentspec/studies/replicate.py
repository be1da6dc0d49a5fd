"""One replicate: simulate a data set, and fit every spec to it. Its result depends on the job and its number alone."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal

import numpy as np

from dentspec.arrays import Floats
from dentspec.errors import DentspecError
from dentspec.features.terms.selection import Selected
from dentspec.fitting import run_program
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.plan.planner import plan
from dentspec.simulation.priors import PriorDraws, freeze_priors
from dentspec.simulation.simulator import Simulation, Simulator
from dentspec.studies.binding import bind_fitted
from dentspec.studies.job import Fitted, Job
from dentspec.studies.ranks import rank
from dentspec.studies.reuse import with_numbers_as_data

STATISTICS = ("mean", "sd", "q2.5", "q97.5", "inclusion", "mean_included", "rank")
_DATA, _CHAINS, _TIES = range(3)  # a replicate's separate streams of random numbers


@dataclass(frozen=True)
class Estimates:
    status: Literal["converged", "unconverged", "failed"]
    error: str = ""
    parameters: dict[str, list[float]] = field(default_factory=dict)  # `STATISTICS`, NaN where one does not apply


@dataclass(frozen=True)
class Replicate:
    truth: dict[str, float]
    fits: list[Estimates]


def failed(job: Job, error: str) -> Replicate:
    return Replicate({}, [Estimates("failed", error)] * len(job.fits))


class Replicates:
    """Keeps what all of a job's replicates share."""

    def __init__(self, job: Job, simulator: Simulator | None = None) -> None:
        self.job, self._simulator = job, simulator or Simulator(job.design, job.visits)
        self._on_design = cache(lambda fit: bind_fitted(job.design, fit, job.design.tables))

    @cached_property
    def _prior(self) -> PriorDraws:
        return PriorDraws(self._simulator.model, {})

    def _rng(self, number: int, stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.job.seed, spawn_key=(number, stream)))

    def simulate(self, scenario: str, number: int) -> Simulation:
        rng, truth = self._rng(number, _DATA), self.job.scenarios[scenario]
        return self._simulator.draw(self._prior(rng) if truth is None else truth.values, rng)

    def __call__(self, scenario: str, number: int) -> Replicate:
        try:
            simulation = self.simulate(scenario, number)
        except DentspecError as error:
            return failed(self.job, f"simulating: {error.message}")
        fits = []
        for fit in self.job.fits:
            try:
                fits.append(self._fit(fit, simulation, number))
            except DentspecError as error:
                fits.append(Estimates("failed", error.message))
        return Replicate(simulation.truth, fits)

    def _fit(self, fit: Fitted, simulation: Simulation, number: int) -> Estimates:
        model = bind_fitted(self.job.design, fit, simulation.tables)
        if self.job.prior:
            freeze_priors(model, self._on_design(fit))
        program = replace(lower(model, plan(model, fit.engine)), unit_outputs=())
        if fit.engine == "nuts":
            program = replace(program, graph=with_numbers_as_data(program.graph))
        seed = int(self._rng(number, _CHAINS).integers(2**63))
        run = run_program(program, fit.engine, replace(fit.settings, seed=seed))
        draws = {output.name: run.draws.outputs[:, :, place].ravel() for place, output in enumerate(program.outputs)}
        # A lost category may have been the reference, and the other coefficients would then mean something else.
        if lost := [name for name in fit.pairs if name not in draws]:
            raise DentspecError(f"a category does not occur in the simulated data, so there is no {lost[0]}")
        indicators, ties, parameters = _indicators(model), self._rng(number, _TIES), {}
        for name, values in draws.items():
            ranked = self.job.prior and name in fit.pairs
            place = rank(simulation.truth[fit.pairs[name]], values, ties) if ranked else np.nan
            parameters[name] = [*_statistics(values, draws[indicators[name]] if name in indicators else None), place]
        return Estimates("converged" if run.converged else "unconverged", "", parameters)


def _indicators(model: BoundModel) -> dict[str, str]:
    terms = (term for predictor in model.predictors for term in predictor.terms if isinstance(term, Selected))
    return {effect.name: term.indicator.name for term in terms for effect in term.effects}


def _statistics(draws: Floats, included: Floats | None) -> list[float]:
    with np.errstate(all="ignore"):
        centre = (draws[0], 0.0) if draws.min() == draws.max() else (draws.mean(), draws.std(ddof=1))
        selection = (np.nan, np.nan) if included is None else (included.mean(), draws @ included / included.sum())
        return list(map(float, (*centre, *np.quantile(draws, (0.025, 0.975)), *selection)))

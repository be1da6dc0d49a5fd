"""The log-likelihood of each unit's outcomes, given its covariates and a draw of the parameters."""

import numpy as np
from tqdm import tqdm

from dentspec.arrays import Floats, Ints
from dentspec.comparison.candidate import Candidate
from dentspec.comparison.integral import Integral
from dentspec.comparison.integrand import Integrand
from dentspec.comparison.outcomes import covariate_part
from dentspec.engines.joint import JointDraws, Values
from dentspec.errors import DentspecError
from dentspec.limits import MAX_INTEGRATED

_DRAWS_IF_COSTLY, _FEWEST_DRAWS = 1000, 200
_CHEAP_WORK = 10_000_000  # draws times points times rows
_MOST_VALUES = 40_000_000  # draws times units


def tolerance(units: int) -> float:
    """For the error of a total. The standard error of a difference between models grows as this root too."""
    return max(0.05, 0.01 * units**0.5)


class UnitLikelihood:
    def __init__(self, candidate: Candidate, unit: Ints, scored: Ints, seed: int) -> None:
        self.candidate, self.unit, self._scored = candidate, unit, scored
        posterior, covariates = candidate.record.joint, covariate_part(candidate.model)
        parts = [(candidate.model, candidate.program), *([covariates] if covariates else [])]
        integrands = [Integrand(model, program, unit, posterior) for model, program in parts]
        tiers, self.held = integrands[0].tiers, integrands[0].held
        if (dimensions := sum(tier.width for tier in tiers)) > MAX_INTEGRATED:
            message = f"{candidate.name} has {dimensions:,} unknowns in one unit that must be integrated out together"
            raise DentspecError(f"{message}, and the limit is {MAX_INTEGRATED}", hint="choose a finer level with --by")
        self.integrated = [name for tier in tiers for name in tier.places]
        probes = listed(posterior.thinned(_DRAWS_IF_COSTLY))
        self._integrals = [Integral(each, probes, tolerance(len(scored)), seed) for each in integrands]
        affordable = _CHEAP_WORK // (self._integrals[0].points * len(unit)) if tiers else len(posterior)
        self._most = max(_FEWEST_DRAWS, min(_MOST_VALUES // len(scored), max(affordable, _DRAWS_IF_COSTLY)))
        self.draws = posterior.thinned(self._most)
        self.shortfall = sum(integral.shortfall for integral in self._integrals)
        self.error = self.shortfall + sum(integral.noise for integral in self._integrals)

    def over(self, posterior: JointDraws) -> Floats:
        """Chain by draw by scored unit, for evenly spaced draws."""
        draws = posterior.thinned(self._most)
        return self.at(listed(draws)).reshape(draws.chains, -1, len(self._scored))

    def at(self, draws: list[Values]) -> Floats:
        table = np.zeros((len(draws), len(self._scored)))
        name, total = self.candidate.name, len(draws) * len(self._integrals)
        with tqdm(desc=f"{name}: likelihood", total=total, leave=False, disable=None, delay=2) as bar:
            for sign, integral in zip((1, -1), self._integrals, strict=False):
                done = 0
                for batch in integral.batches(draws):
                    table[done : done + len(batch)] += sign * batch[:, self._scored]
                    done += len(batch)
                    bar.update(len(batch))
        return table


def listed(draws: JointDraws) -> list[Values]:
    return [draws[k] for k in range(len(draws))]

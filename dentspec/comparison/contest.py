"""Several fits of the same outcomes, and the choice of how to score them all alike."""

from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Integral, Real

import numpy as np

from dentspec.arrays import Bools
from dentspec.comparison import loo
from dentspec.comparison.candidate import Candidate
from dentspec.comparison.dic import dic
from dentspec.comparison.holdout import held_out, holdout
from dentspec.comparison.likelihood import UnitLikelihood, tolerance
from dentspec.comparison.matching import matched_rows
from dentspec.comparison.scores import Dic, Elpd, Holdout
from dentspec.comparison.units import Units, shared_units
from dentspec.engines.settings import Settings
from dentspec.errors import Caution, DentspecError, counted
from dentspec.results.record import Record

FOLDS = 10
_BAD_SHARE = 0.01  # of the units may have a bad Pareto k, if none is above 1
_ERROR_MARGIN = 10  # times the tolerance that the integral aims for


class Contest:
    def __init__(self, fits: Mapping[str, Record], by: str | None, seed: int, warn: Callable[[str], None]) -> None:
        self.seed, self.by, self._warn = Settings(seed=seed).seed, by, warn
        self.candidates = [Candidate(name, record) for name, record in fits.items()]
        self._rows = matched_rows(self.candidates)
        for candidate in self.candidates:
            if not candidate.record.converged:
                self.caution(f"{candidate.name} has not converged, so its criteria may be wrong", "fit it for longer")

    def caution(self, message: str, hint: str | None = None) -> None:
        self._warn(str(Caution(message, hint=hint)))

    @cached_property
    def units(self) -> Units:
        return shared_units(self.candidates, self._rows, self.by)

    @cached_property
    def likelihoods(self) -> list[UnitLikelihood]:
        pairs = zip(self.candidates, self.units.codes, strict=True)
        if any(candidate.pseudo for candidate in self.candidates):
            self.caution("a pseudo-likelihood is no probability of the data, so its LOO and DIC are rough guides")
        return [UnitLikelihood(candidate, unit, self.units.scored, self.seed) for candidate, unit in pairs]

    @cached_property
    def _averages(self) -> list[loo.Averages]:
        return [loo.averages(likelihood, self.units) for likelihood in self.likelihoods]

    def _imprecise(self, error: float) -> bool:
        return not error <= _ERROR_MARGIN * tolerance(len(self.units.scored))

    def no_likelihood(self, k: int) -> str | None:
        """Why a fit's own draws give neither LOO nor DIC, if they do not."""
        name = self.candidates[k].name
        if self.candidates[k].model.has_cut:
            return f"{name} has a cut, so its draws are not weighted by its likelihood"
        if self._imprecise(error := self.likelihoods[k].error):
            return f"in {name}, the integral over each {self.units.name} leaves an error of about {error:.2g}"
        return None

    def dics(self) -> list[Dic | None]:
        return [None if self.no_likelihood(k) else self._dic(k) for k in range(len(self.candidates))]

    def _dic(self, k: int) -> Dic:
        return dic(self.likelihoods[k], self.units.name, self._averages[k].mean_log, self._averages[k].log_mean)

    def elpds(self, folds: int | None, refit: bool) -> list[Elpd]:
        """K-fold if `folds` is given. Otherwise LOO, with as few refits as make it reliable."""
        if folds is not None and (isinstance(folds, bool) or not isinstance(folds, Integral) or folds < 2):
            raise DentspecError(f"`folds` must be a whole number, 2 or more, not {folds!r}")
        if folds is not None and not refit:
            raise DentspecError("K-fold is made of refits, so `folds` cannot be used without them")
        if not refit and (cuts := [k for k, candidate in enumerate(self.candidates) if candidate.model.has_cut]):
            raise DentspecError(f"{self.no_likelihood(cuts[0])}, and only refits can score it", hint="allow them")
        scores, unit, size = [each.psis for each in self._averages], self.units.name, len(self.units.scored)
        reasons = list(filter(None, map(self.no_likelihood, range(len(scores)))))
        pairs = zip(self.candidates, scores, strict=True)
        reasons += [_bad_ks(c.name, score) for c, score in pairs if _unreliable(score) and score.bad_k > FOLDS]
        if folds is None and reasons and refit:
            refits = counted(min(FOLDS, size) * len(scores), "refit")
            self.caution(f"{reasons[0]}. Using K-fold by {unit} instead of LOO, which takes {refits}")
            folds = FOLDS
        found = []
        for likelihood, score in zip(self.likelihoods, scores, strict=True):
            name, parts = likelihood.candidate.name, loo.random_folds(size, folds, self.seed) if folds else []
            if not parts and refit and _unreliable(score):
                self.caution(f"{_bad_ks(name, score)}. Fitting it again without each of those")
                parts = list(np.flatnonzero(~(score.pointwise["pareto_k"] <= score.good_k))[:, None])
            found.append(loo.refitted(likelihood, self.units, score, parts, self.seed) if parts else score)
            self._review(likelihood.candidate, found[-1])
        return found

    def _review(self, candidate: Candidate, score: Elpd) -> None:
        if score.bad_k:
            self.caution(f"{_bad_ks(candidate.name, score)}, so its elpd may be too high", f"use --folds {FOLDS}")
        if self._imprecise(score.error):
            self.caution(f"the elpd of {candidate.name} has a numerical error of about {score.error:.2g}")
        if candidate.record.converged and not score.converged:
            self.caution(f"a refit of {candidate.name} did not converge, so its elpd may be wrong")

    def held_rows(self, share: float) -> list[dict[str, Bools]]:
        if isinstance(share, bool) or not isinstance(share, Real) or not 0 < share < 1:
            raise DentspecError(f"the share held out must be between 0 and 1, not {share!r}", hint="0.1 is a tenth")
        return held_out(self.candidates, self._rows, share, self.seed)

    def holdouts(self, held: list[dict[str, Bools]]) -> list[Holdout]:
        found = []
        for candidate, rows in zip(self.candidates, held, strict=True):
            found.append(holdout(candidate, rows, self.seed))
            if not found[-1].converged:
                self.caution(f"the hold-out fit of {candidate.name} did not converge, so CV0 and CV1 may be wrong")
        return found


def _unreliable(score: Elpd) -> bool:
    return score.bad_k > _BAD_SHARE * len(score.pointwise) or not (score.pointwise["pareto_k"] <= 1).all()


def _bad_ks(name: str, score: Elpd) -> str:
    return f"in {name}, {score.bad_k:,} of {len(score.pointwise):,} units have a Pareto k above {score.good_k:.2f}"

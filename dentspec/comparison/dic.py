"""DIC and DIC3, with the parameters in focus and each unit's own unknowns integrated out."""

import numpy as np

from dentspec.arrays import Floats
from dentspec.comparison.likelihood import UnitLikelihood
from dentspec.comparison.scores import Dic

_PLUG_IN_REPEATS = 16  # to average out the noise of a random rule


def no_mean(likelihood: UnitLikelihood) -> str | None:
    """Why the model cannot be evaluated at its posterior mean, if it cannot."""
    model = likelihood.candidate.model
    if any(variable.internal for variable in model.variables):
        return "the atoms of a Dirichlet process swap places from draw to draw"
    if any(quantity.indicator and quantity.owner for quantity in model.quantities):
        return "an inclusion indicator is either 0 or 1"
    if any(variable.name in likelihood.held and variable.family.kind != "continuous" for variable in model.variables):
        return "its imputed values are discrete"
    return None


def dic(likelihood: UnitLikelihood, unit: str, mean_log: Floats, log_mean: Floats) -> Dic:
    """From each unit's posterior mean log-likelihood, and the log of its mean likelihood."""
    deviance, at_mean = -2 * float(mean_log.sum()), np.nan
    if not no_mean(likelihood):
        draws = likelihood.draws
        mean = {name: values.mean(axis=0) for name, values in (draws.parameters | draws.units).items()}
        at_mean = -2 * float(likelihood.at([mean] * _PLUG_IN_REPEATS).mean(axis=0).sum())
    p, p3 = deviance - at_mean, deviance + 2 * float(log_mean.sum())
    return Dic(unit, deviance, deviance + p, p, deviance + p3, p3, 2 * likelihood.error)

"""Priors as densities of the parameters as they are reported."""

from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from scipy import stats

from dentspec.arrays import Floats
from dentspec.evaluate.forward import LAWS
from dentspec.graph.bounds import Bounds
from dentspec.graph.expr import compute
from dentspec.model.model import BoundModel
from dentspec.model.priors import SHAPES, Prior


@dataclass(frozen=True)
class Density:
    prior: Prior
    law: Any  # SciPy's distribution of the parameter to `power`, before it is cut to `support`
    power: int
    support: Bounds

    @property
    def _ends(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.sort(self.law.cdf(np.array(self.support) ** float(self.power))))

    def log(self, values: Floats) -> Floats:
        """Of the parameter itself, so that a gamma on a precision and an inverse gamma on the variance agree."""
        with np.errstate(divide="ignore", invalid="ignore"):
            slope = 0 if self.power == 1 else np.log(abs(self.power)) + (self.power - 1) * np.log(values)
            inside = self.law.logpdf(values ** float(self.power)) + slope - np.log(np.ptp(self._ends))
        return np.asarray(np.where((values >= self.support[0]) & (values <= self.support[1]), inside, -np.inf))

    def mean_log(self) -> float:
        """The mean of `log` under the prior itself."""
        low, high = self._ends
        return float(self.log(self.law.ppf(np.linspace(low, high, 2001)[1::2]) ** (1 / self.power)).mean())


def densities(model: BoundModel) -> dict[str, Density]:
    """By name, for each parameter whose prior has constant arguments. A correlation's is its marginal."""
    found: dict[str, Density] = {}
    for parameter in model.parameters:
        for _, name, prior in parameter.elements():
            if prior.fixed or prior.constants is None:
                continue
            if prior.name == "lkj":
                names = correlations(model, name)
                shape = prior.constants[0] - 1 + dimension(len(names)) / 2
                found |= dict.fromkeys(names, Density(prior, stats.beta(shape, shape, -1, 2), 1, (-1.0, 1.0)))
            else:
                found[name] = _density(prior, parameter.support)
    return found


def _density(prior: Prior, support: Bounds) -> Density:
    shape = SHAPES[prior.name]
    law = shape.law(*prior.arguments)
    frozen = LAWS[law.name](*(compute(argument, lambda _: np.nan) for argument in law.arguments))
    limits = max(support[0], shape.support[0]), min(support[1], shape.support[1])
    return Density(prior, frozen, prior.power * shape.power, limits)


def correlations(model: BoundModel, matrix: str) -> list[str]:
    """The names of its lower triangle, row by row."""
    return [quantity.name for quantity in model.quantities if quantity.base == matrix]


def dimension(pairs: int) -> int:
    return (1 + isqrt(1 + 8 * pairs)) // 2

"""What is predicted of an outcome, from its distribution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize.elementwise import find_root

from dentspec.arrays import Array, Floats
from dentspec.errors import DentspecError
from dentspec.expr import labelled
from dentspec.model.priors import POSITIVE
from dentspec.model.variable import Variable
from dentspec.prediction.mixtures import Mixture

_LOG_RANGE = 700.0  # of a float


@dataclass(frozen=True)
class Wanted:
    name: str
    value: Callable[[Mixture], Floats]  # unit by draw
    time: float = np.nan
    cost: int = 1


def wanted(variable: Variable, times: Sequence[float], new_values: bool) -> list[Wanted]:
    family = variable.family
    if len(times) and family.kind != "continuous":
        raise DentspecError(f"`{variable.name}` is not a time, so it has no survival to give at `times`")
    if family.kind == "category":
        return [Wanted(labelled("probability", label), partial(_share, k)) for k, label in enumerate(variable.labels)]
    if family.kind == "binary":
        return [Wanted("probability", _mean)]
    found = [Wanted("median", _median, cost=8)] if family.kind == "continuous" and family.support == POSITIVE else []
    found += [Wanted("mean", _mean), *(Wanted("survival", partial(_survival, time), time) for time in times)]
    return [*found, Wanted("new_value", partial(_new_value, np.random.default_rng(0)))] if new_values else found


def _share(category: int, mixture: Mixture) -> Floats:
    return mixture.mean_of(mixture.law[..., category])


def _mean(mixture: Mixture) -> Floats:
    return mixture.mean_of(mixture.law.mean())


def _survival(time: float, mixture: Mixture) -> Floats:
    return mixture.mean_of(mixture.law.sf(time))


def _median(mixture: Mixture) -> Floats:
    """That of the mixture, which lies among those of its components."""
    each = mixture.law.median()
    if len(mixture.weights) == 1:
        return np.asarray(each)
    logs = np.log(each.reshape(-1, len(mixture.weights))).clip(-_LOG_RANGE, _LOG_RANGE)

    def excess(log_time: Floats, cases: Array) -> Floats:
        return np.asarray(_at(mixture, "cdf", cases.astype(int), np.exp(log_time)[:, None]) @ mixture.weights - 0.5)

    ends = logs.min(axis=1) - 1e-6, logs.max(axis=1) + 1e-6
    root = find_root(excess, ends, args=(np.arange(len(logs)) * 1.0,), tolerances={"xatol": 1e-6})
    return np.asarray(np.exp(root.x).reshape(len(each), -1))


def _new_value(rng: np.random.Generator, mixture: Mixture) -> Floats:
    units, components = np.shape(mixture.law.median())
    cases = units * components // len(mixture.weights)
    chosen = np.arange(cases), rng.choice(len(mixture.weights), cases, p=mixture.weights)
    return np.asarray(_at(mixture, "rvs", chosen, random_state=rng), dtype=float).reshape(units, -1)


def _at(mixture: Mixture, method: str, cases: Any, *first: Floats, **more: Any) -> Any:
    """A method of the law, for some of its elements when they are arranged as case by component."""
    law = mixture.law

    def part(values: Array) -> Array:
        return np.asarray(np.reshape(values, (-1, len(mixture.weights)))[cases])

    named = {name: part(values) for name, values in law.kwds.items()}
    return getattr(law.dist, method)(*first, *map(part, law.args), **named, **more)

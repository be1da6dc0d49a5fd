"""Draws of the predictions of one outcome, a few at a time."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from tqdm import tqdm

from dentspec.arrays import Floats
from dentspec.engines.joint import JointDraws
from dentspec.errors import DentspecError, require_choice
from dentspec.limits import MAX_PREDICTED_POINTS
from dentspec.prediction.binding import bind_rows
from dentspec.prediction.mixtures import Mixtures
from dentspec.prediction.quantities import wanted
from dentspec.prediction.rows import Rows
from dentspec.prediction.units import UNITS, Unit, translation
from dentspec.replay.generator import Generator

STATISTICS = ["mean", "sd", "q2.5", "median", "q97.5"]
_AT_ONCE = 500_000  # units times components
_WORK = 40_000_000  # units times components, over all draws; past it, fewer draws are used
_FEWEST_DRAWS, _FIELD_COST = 200, 10
_FIELD_POINTS, _FEWEST_FIELD_POINTS, _POOLED_SITES = 256, 4, 100_000


@dataclass(frozen=True)
class Question:
    unit: Unit
    times: Sequence[float] = ()
    new_values: bool = False
    pooled: bool = False  # whether only means over many rows are wanted, in which the rows' own errors cancel

    def __post_init__(self) -> None:
        require_choice("unit", self.unit, UNITS)
        if np.ndim(self.times) != 1 or not all(isinstance(t, Real) and np.isfinite(float(t)) for t in self.times):
            raise DentspecError(f"`times` must be a list of finite numbers, not {self.times!r}")


class Predictions:
    def __init__(self, rows: Rows, outcome: str, question: Question, joint: JointDraws) -> None:
        self.bound = bound = bind_rows(rows, outcome, with_units=question.unit == "known")
        generator, units = Generator(bound.model), bound.variable.level.size
        self.wanted = wanted(bound.variable, question.times, question.new_values)
        self._translate = translation(rows, bound, generator, question.unit)
        few = int(np.clip(_POOLED_SITES // units, _FEWEST_FIELD_POINTS, _FIELD_POINTS))
        example = self._translate(joint[0])
        self._mixtures = Mixtures(generator, bound.variable, example, few if question.pooled else _FIELD_POINTS)
        self._size = units * len(self._mixtures.rule.weights)
        if self._size > MAX_PREDICTED_POINTS:
            message = f"{units:,} distinct rows, each averaged over {self._size // units:,} points, are too many"
            message += f": the limit is {MAX_PREDICTED_POINTS:,} points in all"
            raise DentspecError(message, hint="split the rows into several files, or predict for a typical unit")
        cost = sum(each.cost for each in self.wanted) * (_FIELD_COST if bound.has_field else 1)
        self.affordable = joint.thinned(max(_WORK // (self._size * cost), _FEWEST_DRAWS))

    def chunks(self, draws: JointDraws) -> Iterator[Floats]:
        """Quantity by unit by draw."""
        step = max(_AT_ONCE // self._size, 1)
        for first in tqdm(range(0, len(draws), step), delay=3, leave=False, disable=not sys.stderr.isatty()):
            with np.errstate(all="ignore"):
                some = range(first, min(first + step, len(draws)))
                mixture = self._mixtures.at([self._translate(draws[draw]) for draw in some])
                chunk = np.stack([each.value(mixture) for each in self.wanted])
            yield chunk


def summarised(draws: Floats) -> pd.DataFrame:
    """A row for each row of `draws`."""
    with np.errstate(all="ignore"):
        quantiles = np.quantile(draws, [0.025, 0.5, 0.975], axis=1)
        columns = draws.mean(axis=1), draws.std(axis=1, ddof=1), *quantiles
    return pd.DataFrame(dict(zip(STATISTICS, columns, strict=True)))

"""Parts of a model as small dense regressions that a check can refit. Group effects stay at their posterior means."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from dentspec.analysis.estimates import Point
from dentspec.arrays import Floats, Ints
from dentspec.features.misclassified.rates import PlainRate, Rate, beta_like
from dentspec.graph.expr import ARRAY_FUNCTIONS
from dentspec.model.predictor import Predictor
from dentspec.model.variable import Variable

# A factor with more categories stays at its posterior means too.
_MOST_CELLS = 30
_VAGUE_SD = 1e3

type State = Mapping[Variable, float]


@dataclass(frozen=True, eq=False)
class Coefficient:
    name: str
    column: Floats  # state by row
    estimate: float
    prior_mean: float
    prior_sd: float


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: list[Coefficient]
    offset: Floats  # state by row

    def matrix(self) -> Floats:
        """State by row by coefficient."""
        columns = np.array([coefficient.column for coefficient in self.coefficients])
        return np.ascontiguousarray(np.moveaxis(columns.reshape(len(columns), *self.offset.shape), 0, -1))


def of_predictor(estimates: Point, predictor: Predictor, rows: Ints, states: Sequence[State]) -> Regression:
    coefficients, offset = [], np.zeros((len(states), len(rows)))
    for term in predictor.terms:
        designs = []
        for position, state in enumerate(states):
            with _supposing(state):
                designs.append(term.design())
                if isinstance(part := estimates.term(predictor, term), np.ndarray):
                    offset[position] += part[rows]
        if term.coefficient is None or len(term.coefficient.priors) > _MOST_CELLS or None in designs:
            continue
        means = estimates.means(term.coefficient)
        for cell, name, prior in term.coefficient.elements():
            if not prior.fixed:
                column = np.array([d.values[rows] * (d.codes[rows] == cell) for d in designs if d])
                coefficients.append(Coefficient(name, column, means[cell], *prior.moments() or (0.0, _VAGUE_SD)))
                offset -= column * means[cell]
    return Regression(coefficients, offset)


def of_rate(estimates: Point, rate: Rate, rows: Ints, states: Sequence[State]) -> Regression:
    """On the logit scale."""
    if not isinstance(rate, PlainRate):
        return of_predictor(estimates, rate.predictors[0], rows, states)
    logits = ARRAY_FUNCTIONS["logit"](estimates.means(rate.parameter).clip(1e-9, 1 - 1e-9))
    groups, coefficients = np.tile(rate.groups[rows], (len(states), 1)), []
    for cell, name, prior in rate.parameter.elements() if len(logits) <= _MOST_CELLS else ():
        if not prior.fixed:
            right, wrong = beta_like(prior)
            moments = np.log(right / wrong), np.sqrt(1 / right + 1 / wrong)
            coefficients.append(Coefficient(name, 1.0 * (groups == cell), logits[cell], *moments))
            logits[cell] = 0.0
    return Regression(coefficients, logits[groups])


@contextmanager
def _supposing(state: State) -> Iterator[None]:
    """Terms read an unknown through its guess, so this makes them read it as `state` says."""
    guesses = {variable: variable.guess for variable in state}
    try:
        for variable, value in state.items():
            variable.guess = np.full(variable.level.size, value)
        yield
    finally:
        for variable, guess in guesses.items():
            variable.guess = guess

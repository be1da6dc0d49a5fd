"""The exact likelihood as a rough fit sees it: each site's score and information, at given strengths."""

from itertools import count

import numpy as np

from dentspec.arrays import Floats
from dentspec.features.autologistic.field import Field
from dentspec.features.autologistic.passes import Passes
from dentspec.graph.expr import ARRAY_FUNCTIONS
from dentspec.model.predictor import Working

_SURE = 1e-9  # how near to 0 or 1 a recorded state counts as
_LEAST_INFORMATION = 0.2  # as a share of what the true states would give
# Averaging over log odds this far to each side allows for the uncertainty of the effects, and gives a slope.
_NUDGE = 0.35
_EXACT_ROUNDS = 14  # each costs four passes; later rounds extrapolate from the last


def working(field: Field, strengths: list[Floats], offset: Floats, chances: Floats) -> Working:
    """`chances` are the sites' probabilities from their own evidence alone."""
    logit, chances = ARRAY_FUNCTIONS["logit"], chances.clip(_SURE, 1 - _SURE)
    evidence = logit(chances) - logit(chances.mean())

    def mean_and_slope(log_odds: Floats) -> tuple[Floats, Floats]:
        low, high = (Passes(field.blocks, log_odds + sign * _NUDGE, strengths).marginals() for sign in (-1, 1))
        return (low + high) / 2, (high - low) / (2 * _NUDGE)

    calls, last = count(), (offset, offset, offset)

    def score_and_information(predictor: Floats) -> tuple[Floats, Floats]:
        nonlocal last
        if next(calls) < _EXACT_ROUNDS:
            (free, spread), (given, left) = (mean_and_slope(predictor + offset + more) for more in (0.0, evidence))
            # With negative strengths a slope can be negative too.
            spread = np.maximum(spread, _LEAST_INFORMATION * free * (1 - free))
            last = predictor.copy(), given - free, np.maximum(spread - left, _LEAST_INFORMATION * spread)
        at, score, information = last
        return score - information * (predictor - at), information

    return score_and_information

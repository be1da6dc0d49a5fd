"""A plan: how to write a model for one engine. No plan changes the posterior of a named parameter."""

from dataclasses import dataclass, field
from typing import Literal

from dentspec.arrays import Floats


@dataclass(frozen=True, eq=False)
class Guess:
    """A rough estimate, and how far from it chains may start."""

    centre: Floats | float
    spread: Floats | float


@dataclass(frozen=True, eq=False)
class Form:
    """How a group effect is sampled."""

    # "direct" samples the effect itself. "scaled" samples a standard normal that the sd multiplies. "standardised"
    # samples its distance from where `estimate` and the prior together would put it, in units of their joint sd.
    kind: Literal["direct", "scaled", "standardised"] = "direct"
    absorbs: bool = False  # whether its mean is the part of the predictor that is constant within its units
    reason: str = ""
    estimate: Floats | float = 0.0  # of each unit's effect, with what it absorbs, from its own data alone
    information: Floats | float = 0.0  # the precision of that estimate


@dataclass(eq=False)
class Plan:
    """The defaults are the textbook model. Keys are the model's own parameters, terms and variables."""

    data: Literal["used", "pointwise", "ignored", "drawn"] = "used"
    given: bool = False  # whether the parameters are supplied by name, and have no priors
    integrates: bool = False  # censored values, instead of sampling them
    hoists: bool = False  # each term to the highest level where it is constant
    merges: bool = False  # equal rows
    conjugate: bool = True  # whether the engine gains from standard distributions, so that they are kept
    rearranges: bool = False  # for JAGS: decorrelates the parameters, and writes long loops as vectors
    use_glm: bool = False
    guesses: dict[object, Guess] = field(default_factory=dict)
    forms: dict[object, Form] = field(default_factory=dict)
    centred: set[object] = field(default_factory=set)  # terms, and predictors whose family shifts the intercept
    eased: set[object] = field(default_factory=set)  # group effects whose sd the data seldom keep from 0
    stretching: set[object] = field(default_factory=set)  # group effects whose sd is divided out of the coefficients
    summed: set[object] = field(default_factory=set)  # discrete unknowns

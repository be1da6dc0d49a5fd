"""The log-likelihood of each unit, given the parameters and the continuous per-unit unknowns."""

from dentspec.arrays import Floats
from dentspec.engines.joint import Values
from dentspec.evaluate.density import pointwise_function
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.plan.given import for_likelihood
from dentspec.replay.points import Points


class Likelihood:
    """Censored values and discrete unknowns are integrated out. Validation tables are no part of it."""

    def __init__(self, model: BoundModel) -> None:
        self.program = lower(model, for_likelihood(model))
        self.points = Points(self.program)
        self._function = pointwise_function(self.program)

    def __call__(self, values: Values) -> Floats:
        return self._function(self.points(values))

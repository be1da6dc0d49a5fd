"""The model run forwards: draws of its unknowns and outcomes, and the distributions that they come from."""

from collections.abc import Collection
from typing import Any

import numpy as np

from dentspec.engines.joint import Values
from dentspec.evaluate import forward
from dentspec.graph.nodes import Stochastic
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable
from dentspec.plan.given import for_drawing
from dentspec.replay.points import Points


class Generator:
    """Values are true ones, before any censoring or rounding; a category is its position among the labels."""

    def __init__(self, model: BoundModel) -> None:
        self.model, self.program = model, lower(model, for_drawing())
        self.points = Points(self.program)

    def draw(self, values: Values, rng: np.random.Generator) -> Values:
        """Every per-unit unknown and every variable: as in `values`, and drawn where that is NaN or absent."""
        return self.points.named(forward.draw(self.program.graph, rng, self.points(values)))

    def given_data(self, values: Values, but: Collection[Variable] = ()) -> Values:
        """`values` with the recorded ones among them, and with none for the variables in `but`."""
        held = dict(values)
        for variable in self.model.variables:
            if variable in but:
                held.pop(variable.name, None)
            else:
                held[variable.name] = np.where(variable.known, variable.values, values.get(variable.name, np.nan))
        return held

    def distribution(self, variable: Variable, values: Values, rng: np.random.Generator) -> Any:
        """SciPy's frozen distribution of each unit, given `values` and a draw of what else it depends on.

        A categorical variable gives its probabilities, unit by category. An autologistic one has none.
        """
        name = self.points.units[variable.name].node
        (node,) = (node for node in self.program.graph.nodes if node.target.name == name)
        assert isinstance(node, Stochastic), "the sites of a field have no separate distributions"
        return forward.distribution(node, forward.run(self.program.graph, rng, self.points(values), before=node))

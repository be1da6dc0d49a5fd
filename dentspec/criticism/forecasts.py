"""What one draw of the posterior says of each variable: a replicate of its data, and each unit's distribution.

Both are given the parameters, the group effects and the recorded covariates. A binary or categorical variable that is
mostly unknown, such as the truth behind a reading, is drawn afresh for the replicate and summed out of the
distribution: given its posterior draw, a reading would be compared only with what was inferred from it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

import numpy as np
from scipy import stats

from dentspec.arrays import Bools, Floats
from dentspec.engines.joint import Values
from dentspec.evaluate import forward
from dentspec.evaluate.scope import Scope
from dentspec.graph.nodes import Stochastic
from dentspec.graph.simulated import Simulated
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable
from dentspec.replay.generator import Generator

type Mixture = list[tuple[Floats | float, Any]]  # weights, and SciPy's distributions or tables of probabilities
type _States = tuple[tuple[Variable, int], ...]


@dataclass(frozen=True, eq=False)
class Forecast:
    replicate: Floats  # true values, before any censoring or rounding
    mixture: Mixture
    usable: Bools  # the units for which `mixture` rests on no guess at a blank covariate

    def average(self, method: str, *arguments: Any) -> Floats:
        """Of a method of SciPy's distributions that is linear in the mixture, such as `cdf`."""
        return np.asarray(sum(weight * getattr(law, method)(*arguments) for weight, law in self.mixture))

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The mean and variance of each unit."""
        parts = [(weight, *law.stats("mv")) for weight, law in self.mixture]
        mean = sum(weight * own for weight, own, _ in parts)
        variance = sum(weight * (spread + (own - mean) ** 2) for weight, own, spread in parts)
        return np.broadcast_to(mean, self.replicate.shape), np.broadcast_to(variance, self.replicate.shape)


class Forecaster:
    def __init__(self, model: BoundModel) -> None:
        self.generator = generator = Generator(model)
        nodes = {node.target.name: node for node in generator.program.graph.nodes}
        self.nodes = {variable: nodes[generator.points.units[variable.name].node] for variable in model.variables}
        # The sites of a field can be drawn only together, so its recorded ones are hidden with the rest.
        self.hidden: dict[Variable, Bools] = {
            variable: ~variable.known | is_field
            for variable, node in self.nodes.items()
            if variable.states and variable.needed and not variable.internal
            if (is_field := isinstance(node, Simulated)) or variable.known.mean() < 0.5
        }


class Draw:
    """The forecasts of one posterior draw."""

    def __init__(self, forecaster: Forecaster, values: Values, rng: np.random.Generator) -> None:
        self._forecaster, self._generator, self._rng = forecaster, forecaster.generator, rng
        self._held = self._generator.given_data(values)
        for variable in forecaster.nodes:
            if variable in forecaster.hidden:
                self._held[variable.name] = np.where(forecaster.hidden[variable], np.nan, variable.values)
            elif not variable.dependants:  # nothing reads it, so drawing its blanks would be wasted
                self._held[variable.name] = np.nan_to_num(self._held[variable.name], nan=1)
        self._scope = forward.run(self._generator.program.graph, rng, self._generator.points(self._held))
        self._scopes: dict[_States, Scope] = {}
        self._chances: dict[tuple[Variable, int], Floats] = {}
        self._laws: dict[Variable, Any] = {}
        self._mixtures: dict[Variable, Mixture] = {}

    def forecast(self, variable: Variable) -> Forecast:
        usable = np.ones(variable.level.size, dtype=np.bool_)
        for parent in variable.family.parents():
            if parent not in self._forecaster.hidden:
                usable &= ~np.isnan(_at(variable, parent, self._held[parent.name]))
        return Forecast(self._replicate(variable), self._mixture(variable), usable)

    def _replicate(self, variable: Variable) -> Floats:
        if isinstance(node := self._forecaster.nodes[variable], Simulated):
            return node.sample(self._rng, *(self._scope.whole(argument.name) for argument in node.arguments))
        law, size = self._own_law(variable), variable.level.size
        if isinstance(law, np.ndarray):
            return self._rng.multinomial(1, law, size).argmax(axis=-1).astype(float)
        return np.asarray(law.rvs(size, random_state=self._rng), dtype=float)

    def _own_law(self, variable: Variable) -> Any:
        if variable not in self._laws:
            self._laws[variable] = self._law(variable, self._scope)
        return self._laws[variable]

    def _law(self, variable: Variable, scope: Scope) -> Any:
        if isinstance(node := self._forecaster.nodes[variable], Stochastic):
            return forward.distribution(node, scope)
        assert isinstance(node, Simulated)
        alone, *strengths = (scope.whole(argument.name) for argument in node.arguments)
        return stats.bernoulli(node.chances(self._rng, alone[None], *strengths)[0].clip(0, 1))

    def _mixture(self, variable: Variable) -> Mixture:
        if variable not in self._mixtures:
            self._mixtures[variable] = self._mix(variable)
        return self._mixtures[variable]

    def _mix(self, variable: Variable) -> Mixture:
        """Several hidden parents are weighted as if independent. Data and replicate meet the same weights."""
        parents = [parent for parent in variable.family.parents() if parent in self._forecaster.hidden]
        if not parents:
            return [(1.0, self._own_law(variable))]
        mixture: Mixture = []
        for states in product(*(range(parent.states) for parent in parents)):
            chosen = tuple(zip(parents, states, strict=True))
            weight = prod(_at(variable, parent, self._chance(parent, state)) for parent, state in chosen)
            mixture.append((weight, self._law(variable, self._supposing(chosen))))
        return mixture

    def _supposing(self, chosen: _States) -> Scope:
        if chosen not in self._scopes:
            hidden, generator = self._forecaster.hidden, self._generator
            values = self._drawn | {v.name: np.where(hidden[v], state, v.values) for v, state in chosen}
            self._scopes[chosen] = forward.run(generator.program.graph, self._rng, generator.points(values))
        return self._scopes[chosen]

    @cached_property
    def _drawn(self) -> Values:
        units = self._generator.points.units
        return self._held | self._generator.points.named({o.node: self._scope.whole(o.node) for o in units.values()})

    def _chance(self, variable: Variable, state: int) -> Floats:
        if (variable, state) not in self._chances:
            each = (w * (law[..., state] if variable.labels else law.pmf(state)) for w, law in self._mixture(variable))
            self._chances[variable, state] = np.broadcast_to(sum(each), variable.level.size)
        return self._chances[variable, state]


def _at(variable: Variable, parent: Variable, values: Floats) -> Floats:
    """A parent's values in the units of `variable`."""
    return values[parent.level.codes[variable.level.first]]

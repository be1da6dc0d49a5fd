"""The joint density of each unit's data and inner unknowns, for a batch of draws of everything else."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.arrays import Array, Floats, Ints
from dentspec.comparison.candidate import pointwise_level
from dentspec.comparison.tiers import arrange, inner_unknowns
from dentspec.engines.joint import JointDraws, Values
from dentspec.evaluate.compiled import Compiled
from dentspec.evaluate.density import Point, scope_at
from dentspec.evaluate.observed import part
from dentspec.evaluate.special import LOG_ROOT_TWO_PI
from dentspec.evaluate.tensor import ordered
from dentspec.evaluate.terms import term
from dentspec.evaluate.transforms import bounded, unbounded
from dentspec.graph.nodes import Deterministic
from dentspec.graph.program import Program
from dentspec.model.model import BoundModel
from dentspec.replay.points import Points

BATCH = 16  # draws in one call, or fewer if their arrays would have more than this many numbers:
_BATCH_VALUES = 4_000_000

type Free = list[Floats]  # for each tier: draw by member by coordinate


class Integrand:
    """A coordinate is an unknown on the whole line, counted in posterior sds from its posterior mean."""

    def __init__(self, model: BoundModel, program: Program, unit: Ints, posterior: JointDraws) -> None:
        self._graph, self._points = program.graph, Points(program)
        inner = inner_unknowns(model, self._points, unit)
        self._integrated = {each.name: each for each in inner if each.support is not None}
        self.tiers = arrange(model, program, list(self._integrated.values()), unit)
        self.held = [name for name in self._points.units if name not in self._integrated]  # at their draws
        self._moments = {}
        for name, each in self._integrated.items():
            assert each.support is not None
            draws = unbounded(posterior.units[name][:, each.blank], *each.support)
            self._moments[name] = draws.mean(axis=0), np.where(draws.std(axis=0) > 0, draws.std(axis=0), 1.0)
        # Each term counts in the finest member of its first row. One that spans several is constant in them all.
        self._finest = self.tiers[-1].codes if self.tiers else unit
        self._size = int(self._finest.max()) + 1
        assert program.pointwise is not None
        of_whole = np.append(self._finest[pointwise_level(model, program).first], self._size)
        self._members = {name: of_whole[units] for name, units in program.pointwise.units.items()}
        self._members |= {self._points.units[each.name].node: self._finest[each.level.first] for each in inner}
        depths = np.cumsum([tier.width for tier in self.tiers])
        largest = max([self._size, *(len(t.parent) * int(d) ** 2 for t, d in zip(self.tiers, depths, strict=True))])
        self.batch = int(np.clip(_BATCH_VALUES // largest, 1, BATCH))
        self._example = self.given([posterior[0]]), self.origin()

    def origin(self) -> Free:
        return [np.zeros((self.batch, *tier.used.shape)) for tier in self.tiers]

    def given(self, draws: Sequence[Values]) -> Point:
        """Up to a batch of draws as one point; the last is repeated to fill it."""
        points = [self._points(values) for values in draws]
        points += points[-1:] * (self.batch - len(points))
        integrated = {self._points.units[name].node for name in self._integrated}
        return {node: np.stack([point[node] for point in points]) for node in points[0] if node not in integrated}

    def __call__(self, given: Point, free: Free) -> Floats:
        """Draw by member of the finest tier, or by unit if there is no tier."""
        return np.asarray(self._value(given, free))

    def slopes(self, given: Point, free: Free) -> Free:
        return [np.asarray(each) for each in self._gradient(given, free)]

    @cached_property
    def _value(self) -> Compiled:
        return self._batched(self._log_density)

    @cached_property
    def _gradient(self) -> Compiled:
        return self._batched(jax.grad(lambda given, free: self._log_density(given, free).sum(), argnums=1))

    def _batched(self, function: Any) -> Compiled:
        return Compiled(lambda *both: jax.lax.map(lambda one: function(*one), both), *self._example)

    def _log_density(self, given: dict[str, Any], free: list[Any]) -> Any:
        point, sums = dict(given), jnp.zeros(self._size + 1)  # the last collects what is in no unit
        for tier, values in zip(self.tiers, free, strict=True):
            for name, places in tier.places.items():
                each, (mean, sd) = self._integrated[name], self._moments[name]
                assert each.support is not None
                value, log_slope = bounded(mean + sd * values.ravel()[places], *map(np.float64, each.support))
                point[self._points.units[name].node] = value[(each.blank.cumsum() - 1).clip(0)]
                sums = sums.at[self._finest[each.level.first[each.blank]]].add(log_slope + np.log(sd))
            if not tier.used.all():  # a spare coordinate is a standard normal that nothing reads
                spare = jnp.where(tier.used, 0, -0.5 * values**2 - LOG_ROOT_TWO_PI).sum(axis=1)
                sums = sums.at[self._finest[np.unique(tier.codes, return_index=True)[1]]].add(spare)
        nodes = [n for n in self._graph.nodes if n.target.name in self._members and not isinstance(n, Deterministic)]
        scope = scope_at(self._graph, point, [expr for node in nodes for expr in node.inputs()])
        shapes = self._graph.shapes()
        for node in nodes:
            members: Array = part(node, self._members[node.target.name].reshape(shapes[node.target.name]))
            sums = sums.at[members.ravel()].add(scope(term(node)).spread(ordered(node.plates)).ravel())
        return sums[:-1]

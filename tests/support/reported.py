"""A program as a density over what it reports, so that two ways of writing one model can be compared."""

import jax.numpy as jnp
import numpy as np

from dentspec.evaluate.density import log_density_function, on_points, scope_at
from dentspec.graph.expr import Position, Ref


class Reported:
    def __init__(self, program, seed=0):
        graph, self.program = program.graph, program
        self._template = program.starts(np.random.default_rng(seed))
        self._free = {name: ~np.isnan(values) for name, values in sorted(self._template.items())}
        units = sorted((unit for unit in program.unit_outputs if unit.reading == "value"), key=lambda unit: unit.name)
        elements = [output.element for output in program.outputs]
        elements += [Ref(unit.node, (Position(int(place)),)) for unit in units for place in unit.positions]

        def read(values):
            scope = scope_at(graph, values, elements)
            return jnp.stack([jnp.asarray(scope(element).aligned(())) for element in elements])

        self._read, self._log_density = on_points(graph, read), log_density_function(graph)

    def flat(self, point):
        return np.concatenate([np.asarray(point[name])[free] for name, free in self._free.items()])

    def point(self, flat):
        point, pieces = {}, np.split(flat, np.cumsum([free.sum() for free in self._free.values()]))
        for (name, free), piece in zip(self._free.items(), pieces, strict=False):
            point[name] = np.full(free.shape, np.nan)
            point[name][free] = piece
        return point

    def values(self, flat):
        """The summarised parameters, then each unit's effects and imputed values."""
        return np.asarray(self._read(self.point(flat)))

    def named(self, point):
        return dict(zip((output.name for output in self.program.outputs), self.values(self.flat(point)), strict=False))

    def jacobian(self, flat):
        steps = 1e-6 * np.eye(len(flat))
        return np.column_stack([(self.values(flat + step) - self.values(flat - step)) / 2e-6 for step in steps])

    def log_density(self, flat):
        jacobian = self.jacobian(flat)
        return self._log_density(self.point(flat)) - np.linalg.slogdet(jacobian.T @ jacobian)[1] / 2

    def solve(self, values):
        """The unknowns that give these reported values."""
        flat = self.flat(self._template)
        for _ in range(60):
            miss = values - self.values(flat)
            if abs(miss).max() < 1e-10:
                return flat
            step = np.linalg.lstsq(self.jacobian(flat), miss)[0]
            tries = (flat + step / 2**halvings for halvings in range(20))
            flat = next(t for t in tries if np.linalg.norm(values - self.values(t)) < np.linalg.norm(miss))
        raise AssertionError("no unknowns give these values")

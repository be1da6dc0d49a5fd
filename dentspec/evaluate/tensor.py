"""The value of an expression at every position of its plates."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.graph.expr import Plate

# A float for a number written in the graph, a NumPy value for data, a JAX array for what depends on an unknown.
type Values = Any
type Axes = tuple[Plate, ...]


def known(*values: Values) -> bool:
    return not any(isinstance(value, jax.Array) for value in values)


def library(*values: Values) -> Any:
    return np if known(*values) else jnp


def traced(values: Values) -> Values:
    """`values`, ready to meet a JAX array. JAX would write a scalar of the data into the compiled code."""
    if isinstance(values, np.ndarray | np.generic) and values.ndim == 0:
        return jnp.asarray(np.reshape(values, 1)).reshape(())
    return values


def ordered(axes: Iterable[Plate]) -> Axes:
    """Longest last: XLA vectorises only the last axis, so a short axis of states must not lie there."""
    return tuple(sorted(set(axes), key=lambda plate: (plate.size, plate.index, plate.start)))


def sizes(axes: Axes) -> tuple[int, ...]:
    return tuple(plate.size for plate in axes)


@dataclass(frozen=True, eq=False)
class Tensor:
    values: Values
    axes: Axes = ()

    @property
    def known(self) -> bool:
        return known(self.values)

    def aligned(self, axes: Axes) -> Values:
        """The values with their axes in the order of `axes`, and length 1 along those that they lack."""
        if not self.axes or self.axes == axes:
            return self.values
        values = self.values.transpose([self.axes.index(plate) for plate in axes if plate in self.axes])
        return values.reshape([plate.size if plate in self.axes else 1 for plate in axes])

    def spread(self, axes: Axes) -> Values:
        """The values at every position of `axes`."""
        return library(self.values).broadcast_to(self.aligned(axes), sizes(axes))


def combine(function: Callable[..., Values], *tensors: Tensor) -> Tensor:
    """`function` applied element by element."""
    axes = ordered(plate for tensor in tensors for plate in tensor.axes)
    arguments = [tensor.aligned(axes) for tensor in tensors]
    if not known(*arguments):
        return Tensor(function(*map(traced, arguments)), axes)
    with np.errstate(all="ignore"):
        return Tensor(function(*arguments), axes)


def stack(tensors: Sequence[Tensor], over: Plate) -> Tensor:
    """The tensors as the positions of one new plate."""
    axes = ordered(plate for tensor in tensors for plate in tensor.axes)
    values = [tensor.spread(axes) for tensor in tensors]
    return Tensor(np.stack(values) if known(*values) else jnp.stack([*map(traced, values)]), (over, *axes))

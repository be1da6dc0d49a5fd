"""A graph's expressions in plain NumPy, for the planning that must not wait for JAX or SciPy to load."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from dentspec.arrays import Array
from dentspec.graph.expr import ARRAY_FUNCTIONS, Call, Const, Expr, LogDensity, Plate, Position, Reduce, Ref, SumRange
from dentspec.lower.densities import written_out

_erfc = np.vectorize(math.erfc, otypes=[float])
_STIRLING_STEPS = 8


def _phi(x: Any) -> Any:
    return _erfc(-x / math.sqrt(2)) / 2


def _log_gamma(x: Any) -> Any:
    """Stirling's series, some steps further up where it is good to ten decimals."""
    z = x + _STIRLING_STEPS
    series = (1 / 12 - (1 / 360 - 1 / (1260 * z * z)) / (z * z)) / z
    steps = math.prod(x + step for step in range(_STIRLING_STEPS))
    return (z - 0.5) * np.log(z) - z + math.log(math.tau) / 2 + series - np.log(steps)


def _softplus(x: Any) -> Any:
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


_FUNCTIONS: dict[str, Callable[..., Any]] = ARRAY_FUNCTIONS | {
    "phi": _phi,
    "log_gamma": _log_gamma,
    "softplus": _softplus,
    "icloglog": lambda x: -np.expm1(-np.exp(x)),
    "log1mexp": lambda x: np.log(-np.expm1(-x)),
    "log_phi_between": lambda a, b: np.log(_phi(np.minimum(b, -a)) - _phi(np.minimum(a, -b))),
}


def applied(function: str, *arguments: Any) -> Any:
    values = _FUNCTIONS[function](*arguments)
    return 1.0 * values if values.dtype == bool else values


class Reader:
    """The value of an expression at every position of some plates, with their axes reversed: the long one last."""

    def __init__(self, arrays: Mapping[str, Array], plates: Sequence[Plate]) -> None:
        self._arrays, self._plates = arrays, plates
        self.shape = tuple(plate.size for plate in reversed(plates))

    def whole(self, expression: Expr) -> Array:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self(expression), self.shape)

    def __call__(self, expression: Expr) -> Any:
        match expression:
            case Call(function, arguments):
                return applied(function, *map(self, arguments))
            case Ref(name, indices):
                array = np.asarray(self._arrays[name])
                if indices and indices == tuple(self._plates[: len(indices)]):
                    return array[tuple(slice(plate.start, plate.stop) for plate in self._plates[: len(indices)])].T
                return array[tuple(np.asarray(self(index), dtype=int) for index in indices)]
            case Const(value) | Position(value):
                return np.asarray(value)
            case Plate(start=start, stop=stop):
                return np.arange(start, stop).reshape(-1, *[1] * self._plates.index(expression))
            case LogDensity():
                return self(written_out(expression))
            case Reduce(operation, body, over):
                return _REDUCTIONS[operation](Reader(self._arrays, (*self._plates, over))._spread(body, over))
        assert isinstance(expression, SumRange), expression
        (owner,), over = expression.first.indices, expression.over
        inner = Reader(self._arrays, [over if plate == owner else plate for plate in self._plates])
        assert isinstance(owner, Plate)
        first = self(expression.first).ravel() - over.start
        return np.add.reduceat(inner.whole(expression.element), first, axis=-1 - self._plates.index(owner))

    def _spread(self, body: Expr, over: Plate) -> Array:
        values = np.asarray(self(body))
        return np.broadcast_to(values, np.broadcast_shapes(values.shape, (over.size, *[1] * (len(self.shape) - 1))))


def _log_sum_exp(terms: Array) -> Any:
    largest = terms.max(axis=0)
    return largest + np.log(np.exp(terms - largest).sum(axis=0))


_REDUCTIONS: dict[str, Callable[[Array], Any]] = {
    "sum": lambda terms: terms.sum(axis=0),
    "max": lambda terms: terms.max(axis=0),
    "log_sum_exp": _log_sum_exp,
}

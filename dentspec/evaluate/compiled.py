"""Compiling array code in double precision, with the data as arguments."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jax

_KEPT_EXECUTABLES = 32


class _Source:
    """Lowered code, equal to any other with the same text."""

    def __init__(self, lowered: jax.stages.Lowered) -> None:
        self.lowered, self._text = lowered, lowered.as_text()

    def __hash__(self) -> int:
        return hash(self._text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Source) and self._text == other._text


@lru_cache(_KEPT_EXECUTABLES)
def _executable(source: _Source) -> jax.stages.Compiled:
    # LLVM's first level compiles about a quarter sooner than its default, and the code runs as fast.
    return source.lowered.compile({"xla_backend_optimization_level": 1})


class Compiled:
    """`function`, compiled for arguments shaped like `examples`. It leaves the caller's own JAX settings alone.

    The arrays that it closes over become hidden arguments, so XLA spends no time folding them, and functions that
    differ only in those arrays share one executable.
    """

    def __init__(self, function: Callable[..., Any], *examples: Any) -> None:
        with jax.enable_x64(True):
            closed, results = jax.make_jaxpr(function, return_shape=True)(*examples)

            def run(constants: list[Any], arguments: list[Any]) -> list[Any]:
                return jax.core.eval_jaxpr(closed.jaxpr, constants, *arguments)

            self._constants = jax.device_put(list(closed.consts))
            self._results = jax.tree.structure(results)
            lowered = jax.jit(run, keep_unused=True).lower(self._constants, jax.tree.leaves(examples))
            self._run = _executable(_Source(lowered))

    def __call__(self, *arguments: Any) -> Any:
        with jax.enable_x64(True):
            return jax.tree.unflatten(self._results, self._run(self._constants, jax.tree.leaves(arguments)))

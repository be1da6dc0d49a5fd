"""The NUTS engine: NumPyro's trajectories on the evaluator's gradient."""

import os
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from dentspec.arrays import Array
from dentspec.engines.chains import Task
from dentspec.engines.nuts_chain import NutsChain
from dentspec.evaluate.blanks import require_continuous

if TYPE_CHECKING:
    from dentspec.engines.nuts_kernel import Kernel

WARMUP = 200
PACKAGES = ("jax", "numpyro")


def load() -> None:
    # The workers fill the cores between them. One thread each also keeps the order of sums, and so the draws, fixed.
    os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC="1")
    import_module("jax").config.update("jax_cpu_enable_async_dispatch", False)
    import_module("dentspec.engines.nuts_kernel")


def sampler(task: Task) -> "NutsSampler":
    require_continuous(task.graph)
    return NutsSampler(task)


@dataclass(eq=False)
class NutsSampler:
    task: Task

    @cached_property
    def _kernel(self) -> "Kernel":
        from dentspec.engines.nuts_kernel import Kernel

        return Kernel(self.task)

    def chain(self, start: dict[str, Array], seed: int, warmup: int) -> NutsChain:
        return NutsChain(self._kernel, start, seed, warmup, self.task.attempt)

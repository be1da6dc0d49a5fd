"""NUTS for a model with inclusion indicators: each sweep draws them in turn, then moves everything else."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dentspec.arrays import Array
from dentspec.engines import nuts
from dentspec.engines.chains import Task
from dentspec.engines.gibbs_chain import JumpingChain
from dentspec.engines.nuts_chain import NutsChain
from dentspec.evaluate.blanks import require_continuous, unknown_nodes
from dentspec.graph.nodes import Graph, Stochastic

if TYPE_CHECKING:
    from dentspec.engines.gibbs_kernel import GibbsKernel

WARMUP, PACKAGES, load = nuts.WARMUP, nuts.PACKAGES, nuts.load

# Jumps pay where a sweep is costly. Their tables hold a value for each parameter and each unknown.
_FEWEST_UNKNOWNS, _MOST_PARAMETERS, _MOST_VALUES = 1000, 200, 20_000_000


def indicators(graph: Graph) -> list[Stochastic]:
    """The planner has summed out the unknown states of units, as each costs a pass over the data to draw here."""
    return [
        node for node in unknown_nodes(graph) if node.law.name == "bernoulli" and node.target.name not in graph.data
    ]


def given_indicators(graph: Graph) -> Graph:
    shapes, names = graph.shapes(), (node.target.name for node in indicators(graph))
    return replace(graph, data=graph.data | {name: np.ones(shapes[name]) for name in names})


def sampler(task: Task) -> "GibbsSampler":
    require_continuous(given_indicators(task.graph))
    return GibbsSampler(task)


class GibbsSampler(nuts.NutsSampler):
    @cached_property
    def _kernel(self) -> "GibbsKernel":
        from dentspec.engines.gibbs_kernel import GibbsKernel

        return GibbsKernel(self.task)

    def chain(self, start: dict[str, Array], seed: int, warmup: int) -> NutsChain:
        kernel, count = self._kernel, len(self._kernel.parameters)
        if kernel.switches and count <= _MOST_PARAMETERS and _FEWEST_UNKNOWNS <= kernel.size <= _MOST_VALUES / count:
            return JumpingChain(kernel, start, seed, warmup, self.task.attempt)
        return super().chain(start, seed, warmup)

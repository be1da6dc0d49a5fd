"""NUTS for a model with inclusion indicators: each sweep draws them in turn, then moves everything else."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dentspec.engines import nuts
from dentspec.engines.chains import Task
from dentspec.evaluate.blanks import require_continuous, unknown_nodes
from dentspec.graph.nodes import Graph, Stochastic

if TYPE_CHECKING:
    from dentspec.engines.nuts_kernel import Kernel

WARMUP, PACKAGES, load = nuts.WARMUP, nuts.PACKAGES, nuts.load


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
    def _kernel(self) -> "Kernel":
        from dentspec.engines.gibbs_kernel import GibbsKernel

        return GibbsKernel(self.task)

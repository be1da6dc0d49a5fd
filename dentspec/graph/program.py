"""A graph with what an engine needs to run it: where to start, and what to keep."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dentspec.arrays import Array, Ints
from dentspec.expr import labelled
from dentspec.graph.expr import Ref
from dentspec.graph.nodes import Graph

type Starts = Callable[[np.random.Generator], dict[str, Array]]


@dataclass(frozen=True)
class Output:
    """One summarised scalar. Those that share a `base` are one labelled vector."""

    base: str
    label: str | None
    element: Ref  # of a node, at fixed positions
    dimension: str = ""  # what the labels are, such as the factor's name
    indicator: bool = False

    @property
    def name(self) -> str:
        return self.base if self.label is None else labelled(self.base, self.label)


@dataclass(frozen=True, eq=False)
class UnitOutput:
    """A quantity with one value per unit: group effects, imputed values, true states. It is never summarised.

    How a draw of it is read from `node`:
    - "value": the node's own value; an indicator's mean is then a probability.
    - "category": the node is categorical; there is one indicator for each of `categories`.
    - "states": the node is deterministic, and its last axis holds a log weight for each state that is summed out.
      The gradient of the log density with respect to it, scaled to sum to 1 along that axis, is the posterior
      probability of each state. With no `categories` there are two states, and the second is reported.
    - "recorded": there is no node, as these units' states are in the data.

    One quantity may come as several outputs with the same name, each for some of the units.
    """

    name: str
    level: str
    node: str
    positions: Ints  # each unit's place on the node's first axis; merged units share one
    keys: dict[str, list[str]]  # the columns that identify each unit
    labels: list[str]  # one distinct name per unit
    reading: Literal["value", "category", "states", "recorded"] = "value"
    categories: tuple[str, ...] = ()
    units: Ints | None = None  # each unit's number in its level, which orders the table
    recorded: Ints | None = None
    hidden: bool = False  # kept for analyses only, because its labels mean nothing


@dataclass(frozen=True, eq=False)
class Pointwise:
    """The statements whose log densities, element by element, add up to the log-likelihood of each unit."""

    level: str
    size: int
    units: dict[str, Ints]  # for each such statement's target, the unit of each element; -1 if it has none


@dataclass(frozen=True, eq=False)
class Program:
    graph: Graph
    outputs: tuple[Output, ...]
    unit_outputs: tuple[UnitOutput, ...]
    # Dispersed values for one chain: a whole array for each node with unknown elements, marked as in
    # `Graph.data` (NaN, or -1 for positions) where the element is observed.
    starts: Starts
    pointwise: Pointwise | None = None  # only under the plan that merges no rows
    cut: tuple[str, ...] = ()  # statements about validation tables that the rest must not be fitted jointly with
    use_glm: bool = True  # whether JAGS should load its glm module
    supplied: dict[str, Ref] = field(default_factory=dict)  # under a plan with given parameters: where each goes

"""A graph as the text and the data of one target."""

from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Array
from dentspec.emit.dialects import dialect_of
from dentspec.emit.glm import suits_glm
from dentspec.emit.layout import INDENT, block, comment
from dentspec.emit.rendering import render
from dentspec.emit.statements import statements_by_section
from dentspec.emit.tables import Tables, counted_from_one
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Plate, Position, Ref
from dentspec.graph.nodes import Deterministic, Graph, Stochastic


@dataclass(frozen=True, eq=False)
class Code:
    text: str
    data: dict[str, Array]  # all that the text reads: floats, with positions counting from 1 and NaN where unobserved
    constants: frozenset[str]  # the part of `data` that NIMBLE must have as constants, and the rest as data
    positional: frozenset[str]
    suits_glm: bool  # whether JAGS's glm module would sample it exactly

    def holds_positions(self, name: str) -> bool:
        """Whether the draws of this node count from 1 where the graph counts from 0."""
        return name in self.positional

    def starts(self, values: dict[str, Array]) -> dict[str, Array]:
        """One chain of `Program.starts`, in the terms of `data`."""
        return {
            name: counted_from_one(array) if self.holds_positions(name) else np.asarray(array, dtype=float)
            for name, array in values.items()
        }


def emit(graph: Graph, target: str = "jags") -> Code:
    dialect, tables = dialect_of(target), Tables(graph)
    sections = statements_by_section(graph, dialect, tables)
    blocks = [[*comment(graph.sections[key], INDENT), *block(members, dialect)] for key, members in sections.items()]
    text = render("model", title=comment(graph.title), dialect=dialect, blocks=blocks)
    statements = [statement for members in sections.values() for statement in members]
    data, constants = tables.data(statements), tables.structural(statements)
    return Code(text, data, constants, _positional(graph, tables), suits_glm(statements))


def _positional(graph: Graph, tables: Tables) -> frozenset[str]:
    names: set[str] = set()
    for node in graph.nodes:
        match node:
            case Stochastic(law=law) if DISTRIBUTIONS[law.name].support == "category":
                names.add(node.target.name)
            case Deterministic(value=Position() | Plate()):
                names.add(node.target.name)
            case Deterministic(value=Ref(name)) if name in names or tables.holds_indices(name):
                names.add(node.target.name)
    return frozenset(names)

"""From values by name to the nodes of a graph whose parameters are given."""

from collections.abc import Collection

import numpy as np

from dentspec.arrays import Array
from dentspec.engines.joint import Values
from dentspec.evaluate.blanks import span, unknown_nodes
from dentspec.evaluate.density import Point
from dentspec.graph.program import Program
from dentspec.graph.rewrite import ancestors
from dentspec.graph.simulated import Simulated


class Points:
    def __init__(self, program: Program) -> None:
        self._program, shapes = program, program.graph.shapes()
        self._blank: Point = {
            node.target.name: np.full(shapes[node.target.name], -1 if node.law.name == "categorical" else np.nan)
            for node in unknown_nodes(program.graph)
        }
        fields = (node.target.name for node in program.graph.nodes if isinstance(node, Simulated))
        self._blank |= {name: np.full(shapes[name], np.nan) for name in fields}
        # The per-unit unknowns, by the names that their values come under.
        self.units = {output.name: output for output in program.unit_outputs if output.node in self._blank}
        self._places = {
            name: (element.name, tuple(span(index).start for index in element.indices))
            for name, element in program.supplied.items()
        }

    def __call__(self, values: Values) -> Point:
        """What `values` lacks stays blank."""
        point = {node: blank.copy() for node, blank in self._blank.items()}
        for name, (node, place) in self._places.items():
            point[node][place] = values.get(name, np.nan)
        for name in self.units.keys() & values.keys():
            output, given = self.units[name], np.asarray(values[name])
            is_category = point[output.node].dtype.kind == "i"
            point[output.node][output.positions] = np.nan_to_num(given, nan=-1) if is_category else given
        return point

    def named(self, nodes: dict[str, Array]) -> Values:
        """The per-unit unknowns among the values of a graph's nodes."""
        return {name: nodes[output.node][output.positions] for name, output in self.units.items()}

    def parameters(self, of: Collection[str]) -> list[str]:
        """Those that some per-unit unknowns depend on."""
        above = ancestors(self._program.graph.nodes, (self.units[name].node for name in of))
        return [name for name, (node, _) in self._places.items() if node in above]

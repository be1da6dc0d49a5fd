"""A model with `cut = true` as two stages, so that the main data cannot pull the error rates.

The first stage fits the validation tables alone. The second fits everything else once for each of some draws of it.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dentspec.arrays import Array, Floats
from dentspec.graph.expr import Position, Ref
from dentspec.graph.nodes import Deterministic, Graph, Node, Stochastic
from dentspec.graph.program import Output, Program, Starts
from dentspec.graph.rewrite import ancestors

FITS = 32
_SUBSETS_TRIED = 2000


@dataclass(frozen=True, eq=False)
class Cut:
    joint: Program

    @property
    def _unknowns(self) -> list[str]:
        graph = self.joint.graph
        behind = ancestors(graph.nodes, self.joint.cut) - set(self.joint.cut)
        return list(
            dict.fromkeys(n.target.name for n in graph.nodes if isinstance(n, Stochastic) and n.target.name in behind)
        )

    def first_stage(self) -> Program:
        graph, shapes = self.joint.graph, self.joint.graph.shapes()
        outputs = [
            Output(name, ",".join(str(k + 1) for k in place) or None, Ref(name, tuple(map(Position, place))), name)
            for name in self._unknowns
            for place in np.ndindex(shapes[name])
        ]
        graph = _pruned(
            replace(graph, title=f"{graph.title}\nStage 1 of a cut: the validation data alone"), self.joint.cut
        )
        starts = partial(_starts_among, self.joint.starts, self._unknowns)
        return replace(self.joint, graph=graph, outputs=tuple(outputs), unit_outputs=(), starts=starts, cut=())

    def second_stage(self, draw: Floats) -> Program:
        """`draw` holds one value for each output of the first stage."""
        joint, unknowns, shapes = self.joint, self._unknowns, self.joint.graph.shapes()
        taken = {name.replace(".", "_") for name in (*shapes, *joint.graph.data)}
        suffix = next(s for k in range(1, 99) if not any(name.endswith(s := "_drawn" * k) for name in taken))
        pieces = np.split(draw, np.cumsum([np.prod(shapes[name], dtype=int) for name in unknowns])[:-1])
        data = {name + suffix: piece.reshape(shapes[name]) for name, piece in zip(unknowns, pieces, strict=True)}

        def fixed(node: Node) -> Node:
            if not isinstance(node, Stochastic) or node.target.name not in unknowns:
                return node
            value = Ref(node.target.name + suffix, node.target.indices)
            return Deterministic(target=node.target, section=node.section, note="a draw from stage 1", value=value)

        nodes = tuple(fixed(node) for node in joint.graph.nodes if node.target.name not in self.joint.cut)
        roots = [node.target.name for node in nodes if not isinstance(node, Deterministic)]
        roots += [*(output.element.name for output in joint.outputs), *(unit.node for unit in joint.unit_outputs)]
        title = f"{joint.graph.title}\nStage 2 of a cut: fitted for each of {FITS} draws from stage 1, and pooled"
        graph = _pruned(Graph(title, nodes, joint.graph.sections, joint.graph.data | data), roots)
        return replace(
            joint, graph=graph, cut=(), starts=partial(_starts_among, joint.starts, shapes.keys() - set(unknowns))
        )


def representative(draws: Floats, rng: np.random.Generator) -> Floats:
    """`FITS` of the rows of `draws` whose means and variances are nearest to those of all of them."""
    standard = (draws - draws.mean(axis=0)) / np.where(draws.std(axis=0) > 0, draws.std(axis=0), 1.0)

    def mismatch(rows: Array) -> float:
        chosen = standard[rows]
        return float((chosen.mean(axis=0) ** 2 + (chosen.var(axis=0) - standard.var(axis=0)) ** 2 / 2).sum())

    standard = standard[:, :: max(1, standard.shape[1] // 50)]
    return draws[min((rng.integers(len(draws), size=FITS) for _ in range(_SUBSETS_TRIED)), key=mismatch)]


def _pruned(graph: Graph, roots: Collection[str]) -> Graph:
    live = ancestors(graph.nodes, roots)
    nodes = tuple(node for node in graph.nodes if node.target.name in live)
    return replace(graph, nodes=nodes, data={name: array for name, array in graph.data.items() if name in live})


def _starts_among(starts: Starts, names: Collection[str], rng: np.random.Generator) -> dict[str, Array]:
    return {name: values for name, values in starts(rng).items() if name in names}

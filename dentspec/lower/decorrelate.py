"""Whether to decorrelate a model's parameters for JAGS, which updates one at a time and so is slow along a ridge."""

import numpy as np

from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import ZERO
from dentspec.graph.nodes import Graph, Stochastic
from dentspec.graph.rewrite import ancestors, refs
from dentspec.graph.starts import Start, Starter
from dentspec.lower.arithmetic import Reader
from dentspec.lower.laplace import Unknown, approximate
from dentspec.lower.shear import Shear, elements
from dentspec.lower.unbounded import Scale, scale_of
from dentspec.model.lowering import Lowering

# Beyond these the approximation takes too long. Levels with more units stay at their rough estimates.
_MOST_SCALARS, _MOST_EFFECTS = 60, 200
# A parameter's variance, over its variance given all the others: about how many times more sweeps it needs. A small
# model is quick anyway, so there it takes more to justify the longer code.
_TANGLED, _TANGLED_IF_SMALL, _SMALL = 1.5, 2.5, 1000


def decorrelate(build: Lowering, held: set[str]) -> None:
    """`held` names what must stay as it is."""
    graph = Graph("", tuple(build.nodes), {}, build.data)
    drawn = [node for node in graph.nodes if isinstance(node, Stochastic) and node.target in build.hints]
    if any(DISTRIBUTIONS[node.law.name].discrete and node.target.name not in graph.data for node in drawn):
        return
    # The joint mode of some values and their own sd is where all are 0.
    sds = refs(node.law.arguments[1] for node in drawn if node.law.name == "normal")
    held = ancestors(graph.nodes, [*held, *(sd.name for sd in sds)]) | graph.data.keys()
    free = [(node, scale) for node in drawn if node.target.name not in held and (scale := scale_of(node))]
    scalars = [
        Unknown(element, scale, _size(build, node, scale))
        for node, scale in free
        if not any(plate.stop_name for plate in node.plates)
        for element in elements(node)
    ]
    if not 1 < len(scalars) <= _MOST_SCALARS:
        return
    first = ancestors(graph.nodes, (unknown.node.target.name for unknown in scalars))
    effects = [
        Unknown(node, scale, 1.0) for node, scale in free if _are_effects(node) and node.target.name not in first
    ]
    centres = {target: Start(hint.centre, ZERO) for target, hint in build.hints.items()}
    start = Starter(graph, centres, [node.target.name for node in drawn])(np.random.default_rng(0))
    normal = approximate(graph, start, [*scalars, *effects])
    is_small = all(plate.size < _SMALL for node in graph.nodes for plate in node.plates)
    tangled = _TANGLED_IF_SMALL if is_small else _TANGLED
    if normal and (normal.sds**2 * normal.precision.diagonal())[: len(scalars)].max() > tangled:
        shear = Shear(build, normal, scalars, effects)
        # Effects are predicted from every scalar, so the scalars go first.
        nodes = sorted(graph.nodes, key=lambda node: node.target.name not in first)
        build.nodes = [new for node in nodes for new in shear.statements(node)]


def _are_effects(node: Stochastic) -> bool:
    is_level = len(node.target.indices) == 1 and any(p.stop_name and p.size <= _MOST_EFFECTS for p in node.plates)
    return is_level and node.law.name == "normal" and node.truncated == (None, None) and not (node.above or node.below)


def _size(build: Lowering, node: Stochastic, scale: Scale) -> float:
    spread = Reader(build.data, node.plates).whole(build.hints[node.target].spread)
    return float(spread.max()) if scale.is_identity else 1.0

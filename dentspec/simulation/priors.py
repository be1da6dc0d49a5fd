"""Draws from a model's priors, and keeping those priors when the data change."""

from collections.abc import Mapping

import numpy as np

from dentspec.arrays import Array
from dentspec.engines.joint import Values
from dentspec.errors import DentspecError, listing
from dentspec.evaluate import forward
from dentspec.evaluate.blanks import span
from dentspec.evaluate.observed import part
from dentspec.evaluate.scope import Scope
from dentspec.evaluate.tensor import ordered
from dentspec.graph.expr import Const, Ref
from dentspec.graph.nodes import Stochastic
from dentspec.graph.program import Program
from dentspec.graph.rewrite import refs
from dentspec.lower.program import lower
from dentspec.model.choices import Plan
from dentspec.model.model import BoundModel
from dentspec.model.priors import Prior

_TRIES = 5000  # at meeting the restrictions


def freeze_priors(model: BoundModel, source: BoundModel) -> None:
    """Give `model` the priors of `source`: the same spec, bound to other values of the outcomes."""
    own, wanted = ({quantity.name for quantity in each.quantities} for each in (model, source))
    if own != wanted:
        raise DentspecError(
            f"a category does not occur in the simulated data, so there is no {listing(sorted(own ^ wanted))}",
            hint="simulate more units, or merge the rare category with another",
        )
    priors = {parameter.name: parameter.priors for parameter in source.parameters}
    for parameter in model.parameters:
        parameter.priors = priors[parameter.name]


def output_values(program: Program, nodes: Mapping[str, Array]) -> dict[str, float]:
    return {output.name: float(nodes[output.element.name][_box(output.element)].item()) for output in program.outputs}


def _box(element: Ref) -> tuple[slice, ...]:
    return tuple(slice(covered.start, covered.stop) for covered in map(span, element.indices))


def _prior_program(model: BoundModel, known: Mapping[str, float]) -> Program:
    """A known `param` is fixed in it, since the priors that use one may read a node for its inverse."""
    params = {each: each.priors for each in model.parameters if not each.owner and each.name in known}
    try:
        for param in params:
            param.priors = (Prior("fixed", (Const(known[param.name]),)),)
        return lower(model, Plan("ignored", conjugate=False))
    finally:
        for param, priors in params.items():
            param.priors = priors


class PriorDraws:
    """The parameters, given those in `known`. Sensitivity + specificity > 1, where imposed, is met by rejection."""

    def __init__(self, model: BoundModel, known: Mapping[str, float]) -> None:
        self._known, self._program = known, _prior_program(model, known)
        self._graph, shapes = self._program.graph, self._program.graph.shapes()
        drawn = (node.target.name for node in self._graph.nodes if isinstance(node, Stochastic))
        self._given = {name: np.full(shapes[name], np.nan) for name in drawn}
        for output in self._program.outputs:
            if output.name in known and output.element.name in self._given:
                self._given[output.element.name][_box(output.element)] = known[output.name]
        restricted = [node for node in self._graph.nodes if isinstance(node, Stochastic) and node.above is not None]
        self._restrictions = [(node, self._own_arrays(node)) for node in restricted]

    def _own_arrays(self, node: Stochastic) -> set[str]:
        """Those that a restriction ties element by element and that depend on nothing; none if it is otherwise.

        Their elements can be rejected one at a time. All of 16 examiners pass together only once in 65,536 tries.
        """
        assert node.above is not None
        read = [ref for ref in refs([node.target, node.above]) if ref.name not in self._graph.data]
        names = {ref.name for ref in read}
        roots = (n for n in self._graph.nodes if n.target.name in names)
        alone = all(isinstance(n, Stochastic) and not any(refs(n.law.arguments)) for n in roots)
        return names if alone and all(ref.indices == node.target.indices for ref in read) else set()

    def __call__(self, rng: np.random.Generator) -> Values:
        given = self._given
        for _ in range(_TRIES):
            scope = forward.run(self._graph, rng, given)
            broken = [(node, own, bad) for node, own in self._restrictions if (bad := _broken(node, scope)).any()]
            if not broken:
                names = {output.element.name for output in self._program.outputs}
                values = output_values(self._program, {name: np.asarray(scope.whole(name)) for name in names})
                return {name: np.array(value) for name, value in (values | dict(self._known)).items()}
            if not any(own for _, own, _ in broken):
                given = self._given
                continue
            given = {name: np.array(scope.whole(name), dtype=float) for name in self._given}
            for node, own, bad in broken:
                for name, box in ((name, _box(node.target)) for name in own):
                    given[name][box] = np.where(bad, self._given[name][box], given[name][box])
        hint = "check the priors and the true values of the error rates"
        raise DentspecError("the priors almost never give sensitivity + specificity > 1", hint=hint)


def _broken(node: Stochastic, scope: Scope) -> Array:
    assert node.above is not None
    return np.asarray(part(node, scope.whole(node.target.name)) <= scope(node.above).spread(ordered(node.plates)))

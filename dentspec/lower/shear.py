"""Sampling each parameter as its departure from what the earlier ones predict of it.

The change of variables is triangular, and each prior moves with its parameter, so the posterior is the same whatever
the constants are.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import ONE, ZERO, Const, Expr, Law, LogDensity, Position, Ref, law, log, total
from dentspec.graph.nodes import Deterministic, Factor, Node, Stochastic
from dentspec.graph.starts import Start
from dentspec.lower.laplace import Unknown
from dentspec.lower.normal import Normal
from dentspec.lower.row import put
from dentspec.lower.unbounded import Scale
from dentspec.model.lowering import Lowering

_DISPERSION = 3.0  # chains start up to this many sds from the mode
_WHY = (
    "A node ending in .own is a parameter less what a rough fit predicts of it from the others. These are nearly "
    "independent, so they mix fast. The priors move with them: the posterior is the same."
)


def elements(node: Stochastic) -> Iterator[Stochastic]:
    """One statement for each element that `node` defines."""
    for place in np.ndindex(*(plate.size for plate in node.plates)):
        at = [Position(plate.start + step) for plate, step in zip(node.plates, place, strict=True)]
        yield replace(put(node, node.plates, at), note="" if any(place) else node.note)


class Shear:
    def __init__(self, build: Lowering, normal: Normal, scalars: list[Unknown], effects: list[Unknown]) -> None:
        self._build, self._normal, self._scalars = build, normal, scalars
        self._unknowns, first = dict[Ref, tuple[Unknown, Ints]](), 0
        for unknown in (*scalars, *effects):
            self._unknowns[unknown.node.target] = unknown, np.arange(first, first + unknown.count)
            first += unknown.count
        self._names = {target.name for target in self._unknowns}
        self._why = _WHY

    def statements(self, node: Node) -> Iterator[Node]:
        if not isinstance(node, Stochastic) or node.target.name not in self._names:
            yield node
        elif node.plates and node.target in self._unknowns:
            yield from self._effects(*self._unknowns[node.target])
        elif next(elements(node)).target in self._unknowns:
            self._build.hints.pop(node.target)
            for element in elements(node):
                yield from self._scalar(*self._unknowns[element.target])
        else:
            yield node

    def _scalar(self, unknown: Unknown, at: Ints) -> Iterator[Node]:
        (place,), node, scale = at.tolist(), unknown.node, unknown.scale
        # A limit set by other unknowns must have a value on the unbounded scale.
        can_move = scale.is_identity or not (node.below or (node.above and scale != Scale(0, 1)))
        shift, at_mode, sd = self._predicted(np.eye(len(self._normal.mode))[place], place if can_move else 0)
        # Where the data set a limit on one side only, several sds from the mode may be far outside the posterior.
        centre, spread = Const(float(self._normal.mode[place]) - at_mode), Const(min(_DISPERSION * sd, unknown.size))
        if shift == ZERO:
            self._build.hints[node.target] = Start(scale.natural(centre), spread)
            yield node
            return
        places = (str(index.value + 1) for index in node.target.indices if isinstance(index, Position))
        stem = ".".join([self._build.wishes[node.target.name][0], *places])
        predicted, own = (Ref(self._build.name(f"{stem}.{word}")) for word in ("predicted", "own"))
        yield Deterministic(target=predicted, section=node.section, note=self._note(node), value=shift)
        yield from self._moved(node, scale, own, predicted, Start(centre, spread))
        if not scale.is_identity and not _is_flat(node):
            implied = ZERO if np.isfinite(scale.high) else -2 * log(1 - scale.low + node.target)
            yield Factor(
                target=Ref(self._build.name(f"{stem}.prior")),
                section=node.section,
                note="The stated prior, in place of the one that the logistic implies.",
                log_value=LogDensity(node.target, node.law) - implied,
                weight=ONE,
                is_probability=False,
            )

    def _effects(self, unknown: Unknown, at: Ints) -> Iterator[Node]:
        build, node, normal = self._build, unknown.node, self._normal
        stem, (plate,) = build.wishes[node.target.name][0], node.plates
        weights, shares = normal.best_predicted(at, len(self._scalars))
        shift, at_mode, _ = self._predicted(weights, len(self._scalars))
        centre, spread = normal.mode[at] - shares * at_mode, _DISPERSION / 2 * normal.precision[at, at] ** -0.5
        start = Start(*(build.array("start", values).at(plate) for values in (centre, spread)))
        if shift == ZERO:
            build.hints[node.target] = start
            yield node
            return
        del build.hints[node.target]
        predicted, share = Ref(build.name(f"{stem}.predicted")), build.array(f"{stem}.share", shares).at(plate)
        yield Deterministic(target=predicted, section=node.section, note=self._note(node), value=shift)
        yield from self._moved(node, unknown.scale, Ref(build.name(f"{stem}.own"), (plate,)), share * predicted, start)

    def _predicted(self, weights: Floats, count: int) -> tuple[Expr, float, float]:
        """What the first scalars predict of a weighted sum; that prediction at the mode; and the sd left."""
        slopes, left = self._normal.regression(weights, count)
        terms, at_mode = [], 0.0
        for place, exact in slopes.items():
            unknown, mode, sd = self._scalars[place], self._normal.mode[place], self._normal.sds[place]
            slope, centre = _rounded(exact, left / sd), _rounded(mode, sd)
            term = abs(slope) * (unknown.scale.free(unknown.node.target) - centre)
            terms.append(term if slope > 0 else -term)
            at_mode += slope * (mode - centre)
        return total(terms), at_mode, left

    def _moved(self, node: Stochastic, scale: Scale, own: Ref, shift: Expr, start: Start) -> Iterator[Node]:
        self._build.hints[own] = start
        above, below = (limit and scale.free(limit) - shift for limit in (node.above, node.below))
        if scale.is_identity:
            names = DISTRIBUTIONS[node.law.name].parameters
            arguments = (a - shift if name == "mean" else a for name, a in zip(names, node.law.arguments, strict=True))
            prior, note = Law(node.law.name, tuple(arguments)), ""
        else:
            prior = law("logistic", -shift, 1)
            note = "A logistic prior on the logit is a uniform one on the parameter." if _is_flat(node) else ""
        yield Stochastic(target=own, section=node.section, note=note, law=prior, above=above, below=below)
        yield Deterministic(target=node.target, section=node.section, value=scale.natural(own + shift))

    def _note(self, node: Node) -> str:
        why, self._why = self._why, ""
        return "\n".join(filter(None, (why, node.note)))


def _is_flat(node: Stochastic) -> bool:
    return node.law.name == "uniform" or node.law == law("beta", 1, 1)


def _rounded(value: float, sd: float) -> float:
    """To a tenth of `sd` or finer."""
    return round(float(value), 1 - int(np.floor(np.log10(max(sd, 1e-300)))))

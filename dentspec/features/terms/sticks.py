"""The atoms and weights of truncated Dirichlet processes, by stick-breaking."""

from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Floats
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Const, Plate, Position, Reduce, Ref, call, exp, law
from dentspec.graph.starts import Start
from dentspec.model.lowering import Lowering
from dentspec.model.parameter import Parameter

_HEADING = (
    "The Dirichlet process {}. Atom k takes the share 1 - exp(-break[k]) of the stick that is left, "
    "which is beta(1, concentration); the last atom takes the rest."
)
_LEADING_WEIGHT = 1 / 3  # an atom that expects this much is seldom without units


@dataclass(frozen=True)
class Nodes:
    """For each process: its atoms, the breaks of its stick, the weights that those give, and the weighted mean."""

    atom: Ref
    gap: Ref
    weight: Ref
    mean: Ref


@dataclass(frozen=True, eq=False)
class Sticks:
    stem: str
    name: str
    atoms: Parameter
    concentration: Parameter
    prior_weights: Floats  # of each atom
    rows: Floats  # how many each process has
    zero: str | None  # the level after them, which has no effect

    def nodes(self, build: Lowering) -> Nodes:
        return build.once(self, lambda: self._write(build))

    def _node(self, build: Lowering, word: str) -> Ref:
        return Ref(build.name(f"{self.stem}{word}_{self.name}"))

    def _write(self, build: Lowering) -> Nodes:
        atom, weight, mean, gap, used = (self._node(build, w) for w in ("atom", "weight", "mean", "break", "used"))
        size, concentration = len(self.prior_weights), self.concentration.value(build)
        j, k, last = Plate("j", len(self.rows)), Plate("k", size), Position(size - 1)
        breaks, each = Plate("k", size - 1), Plate("l", size - 1)
        with build.section(Part.UNITS, _HEADING.format(self.name)):
            build.draw(gap.at(j, breaks), law("exponential", concentration), self._start(build, breaks))
            before = build.array("before", np.tri(size, size - 1, -1))
            build.set(used.at(j, k), Reduce("sum", before.at(k, each) * gap.at(j, each), each))
            build.set(weight.at(j, breaks), exp(-used.at(j, breaks)) * (1 - exp(-gap.at(j, breaks))))
            build.set(weight.at(j, last), exp(-used.at(j, last)))
            if self.zero is not None:
                build.set(weight.at(Position(j.size), k), build.array("first_atom", np.eye(size)[0]).at(k))
                build.set(atom.at(Position(j.size), k), ZERO, f"{self.zero} has no effect")
            if self._standardises(build):
                self._standardised(build, atom.at(j, k), weight.at(j, k), j, k)
            else:
                self.atoms.replicate(build, atom.at(j, k))
            build.set(mean.at(j), Reduce("sum", weight.at(j, k) * atom.at(j, k), k))
        return Nodes(atom, gap, weight, mean)

    def _start(self, build: Lowering, breaks: Plate) -> Start:
        """At the prior's own weights, since a chain is slow to move units between atoms that are alike."""
        left = self.prior_weights[::-1].cumsum()[::-1].clip(min=1e-12)
        return Start(build.array("start", np.log(left[:-1] / left[1:]).clip(0.02, 1)).at(breaks), Const(0.5))

    def _standardises(self, build: Lowering) -> bool:
        (prior,) = self.atoms.priors
        is_normal = prior is not None and prior.name == "normal" and prior.power == 1
        return (
            build.plan.hoists
            and not build.plan.conjugate
            and is_normal
            and float(self.prior_weights.max()) > _LEADING_WEIGHT
        )

    def _standardised(self, build: Lowering, atom: Ref, weight: Ref, j: Plate, k: Plate) -> None:
        """The more weight an atom has, the more tightly the data hold it, and NUTS diverges in that funnel.

        So each is sampled as its distance from the leading atom, in units that shrink as its weight grows.
        """
        (prior,), leading = self.atoms.priors, int(self.prior_weights.argmax())
        assert prior is not None
        mean, sd = (self.atoms.bound(build, argument) for argument in prior.arguments)
        lead, z, width = (self._node(build, word) for word in ("leading_atom", "z", "width"))
        reach, others = (
            float(np.mean(self.atoms.guess.spread)),
            Plate("k", k.size - 1) if leading else Plate("k", k.size, 1),
        )
        self.atoms.replicate(build, lead.at(j))
        build.set(width.at(j, k), 2 * reach / call("sqrt", 1 + build.array("rows", self.rows).at(j) * weight))
        unit = width.at(j, others)
        build.set(z.at(j, Position(leading)), ZERO)
        build.draw(z.at(j, others), law("normal", (mean - lead.at(j)) / unit, sd / unit), Start(ZERO, reach / unit))
        build.set(atom, lead.at(j) + width.at(j, k) * z.at(j, k))

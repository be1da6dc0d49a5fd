"""The inclusion indicators of one `select`, as one array, and their prior probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from dentspec.graph.builder import Part
from dentspec.graph.expr import ONE, ZERO, Const, Expr, Plate, Position, Ref, law
from dentspec.graph.starts import Start
from dentspec.model.lowering import Lowering
from dentspec.model.parameter import Parameter
from dentspec.model.predictor import Predictor

_EITHER = Start(Const(0.5), Const(1.0))


def runs(keys: Sequence[object]) -> Iterator[tuple[Plate | Position, range]]:
    """Each stretch of equal keys, as the index of one statement and as positions."""
    start = 0
    for _, run in groupby(keys):
        stop = start + len(list(run))
        yield Plate("k", stop, start) if stop - start > 1 else Position(start), range(start, stop)
        start = stop


@dataclass(eq=False)
class Indicators:
    predictor: Predictor
    names: list[str] = field(default_factory=list)
    chances: list[Parameter] = field(default_factory=list)

    def add(self, name: str, chance: Parameter) -> int:
        """Make room for one more term, and return its position."""
        self.names.append(name)
        self.chances.append(chance)
        return len(self.names) - 1

    def included(self, build: Lowering, index: Expr) -> Ref:
        return build.once(self, lambda: self._write(build))[0].at(index)

    def inclusion(self, build: Lowering, index: Expr) -> Ref:
        return build.once(self, lambda: self._write(build))[1].at(index)

    def _write(self, build: Lowering) -> tuple[Ref, Ref]:
        stem = f"{self.predictor.owner}.{self.predictor.prefix}"
        included, inclusion = Ref(build.name(f"{stem}included")), Ref(build.name(f"{stem}inclusion"))
        with build.section(Part.PRIORS, f"Which terms are in the model of {stem.rstrip('.')}"):
            for index, places in runs([chance.priors for chance in self.chances]):
                key = ", ".join(f"[{place + 1}] is {self.names[place]}" for place in places)
                _write_run(build, self.chances[places.start], included.at(index), inclusion.at(index), key)
        return included, inclusion


def _write_run(build: Lowering, chance: Parameter, included: Ref, inclusion: Ref, key: str) -> None:
    _, _, prior = next(chance.elements())
    if prior.name == "beta" and build.plan.hoists:
        a, b = (chance.bound(build, argument) for argument in prior.arguments)
        build.draw(included, law("bernoulli", a / (a + b)), _EITHER, note=key)
        note = "drawn after its indicator, which it would otherwise hold back; their joint prior is the same"
        build.draw(inclusion, law("beta", a + included, b + 1 - included), _EITHER, note=note)
    elif not prior.fixed:
        chance.replicate(build, inclusion)
        build.draw(included, law("bernoulli", inclusion), _EITHER, note=key)
    else:
        build.set(inclusion, value := chance.value(build))
        if value in (ZERO, ONE):
            build.set(included, value, key)
        else:
            build.draw(included, law("bernoulli", value), _EITHER, note=key)

"""A named parameter, scalar or labelled, and the nodes that give it its prior."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from math import isfinite

import numpy as np

from dentspec.errors import DentspecError, listing
from dentspec.expr import labelled
from dentspec.graph.bounds import ANY, Bounds
from dentspec.graph.builder import Part
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import ONE, ZERO, Const, Expr, Law, Plate, Position, Ref
from dentspec.graph.rewrite import rewrite
from dentspec.graph.starts import Start
from dentspec.model.choices import Guess
from dentspec.model.lowering import Lowering
from dentspec.model.priors import POSITIVE, SHAPES, UNIT, Prior
from dentspec.model.stretch import Stretch

_POWERS = {2: "variance", -2: "precision", -1: "inverse"}


@dataclass(frozen=True)
class Anchor:
    """An intercept at typical covariates is its reported value + `shift` + `rest`; `shift` is sampled with it."""

    shift: Expr = ZERO
    rest: Expr = ZERO


@dataclass(eq=False)
class Parameter:
    owner: str
    member: str
    support: Bounds
    priors: tuple[Prior | None, ...]  # one per label; None holds a reference category at 0
    labels: tuple[str, ...] | None
    guess: Guess
    hyperparameters: Mapping[str, "Parameter"]
    anchor: Callable[[Lowering], Anchor] = field(default=lambda _: Anchor())
    stretch: Callable[[Lowering], Stretch] = field(default=lambda _: Stretch())
    above: Callable[[Lowering, Expr], Expr] | None = None  # a restriction on the anchored value at a position

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.member}" if self.owner else self.member

    @property
    def stated(self) -> bool:
        return all(prior.span is not None for prior in self.priors if prior)

    @property
    def fixed(self) -> bool:
        return all(prior.fixed for prior in self.priors if prior)

    @property
    def _magnitude(self) -> float:
        """A power of 1,000, at least 1, that is about as large as the parameter may be."""
        size = np.max(np.abs(self.guess.centre)) + np.max(self.guess.spread)
        return float(1000.0 ** np.floor(np.log10(max(size, 1.0)) / 3))

    def elements(self) -> Iterator[tuple[int, str, Prior]]:
        """The position, name and prior of each element that is not a reference."""
        for position, prior in enumerate(self.priors):
            if prior is not None:
                yield position, self.name if self.labels is None else labelled(self.name, self.labels[position]), prior

    def value(self, build: Lowering, index: Expr | None = None) -> Expr:
        """The value as reported."""
        return self._select(self._nodes(build)[0], index)

    def shifted(self, build: Lowering, index: Expr | None = None) -> Expr:
        """The value plus its anchor's shift."""
        return self._select(self._nodes(build)[1], index)

    def replicate(self, build: Lowering, target: Ref) -> None:
        """Give every element of `target` this scalar parameter's prior, independently."""
        (prior,) = self.priors
        assert prior is not None
        if prior.fixed or _power(prior) != 1:
            raise DentspecError(f"`{self.name}` cannot have the prior `{prior}`", prior.span, "use `normal`")
        law = SHAPES[prior.name].law(*(self.bound(build, argument) for argument in prior.arguments))
        start = Start(*(self._hint(build, values, ()) for values in (self.guess.centre, self.guess.spread)))
        build.draw(target, law, start, truncated=self._cut(prior, law))

    def bound(self, build: Lowering, argument: Expr) -> Expr:
        """An argument of a prior, with the nodes of its `param`s in place."""
        return rewrite(argument, lambda e: self.hyperparameters[e.name].value(build) if isinstance(e, Ref) else e)

    def _select(self, value: Expr, index: Expr | None) -> Expr:
        if self.labels is None:
            return value
        assert isinstance(value, Ref) and index is not None
        return ZERO if isinstance(index, Position) and self.priors[index.value] is None else value.at(index)

    def _nodes(self, build: Lowering) -> tuple[Expr, Expr]:
        return build.once(self, lambda: self._declare(build))

    def _declare(self, build: Lowering) -> tuple[Expr, Expr]:
        anchor = self.anchor(build)
        heading = f"Priors for {self.owner}" if self.owner else "Priors shared by several parameters"
        with build.section(Part.PRIORS, heading):
            if anchor.shift == ZERO:
                value = self._write(build, self.name, anchor)
                return value, value
            shift = anchor.shift
            note = f"{self.name} is sampled at typical values; its prior moves with it, so nothing changes"
            moved = Anchor(build.define(f"{self.name}_shift", (), shift, note), anchor.rest)
            shifted = self._write(build, f"{self.name}_centred", moved)
            plates = () if self.labels is None else (Plate("k", len(self.labels)),)
            return build.define(self.name, plates, self._select(shifted, *plates or (None,)) - moved.shift), shifted

    def _write(self, build: Lowering, wish: str, anchor: Anchor) -> Expr:
        if self.labels is None:
            assert self.priors[0] is not None
            return self._element(build, wish, (), self.priors[0], anchor)
        array, start = Ref(build.name(wish)), 0
        for prior, run in groupby(self.priors):
            stop = start + len(list(run))
            # A prior on a power needs an array of its own, which must be whole.
            together = stop - start > 1 and (stop - start == len(self.priors) or _power(prior) == 1)
            for index in [Plate("k", stop, start)] if together else map(Position, range(start, stop)):
                if prior is None:
                    build.set(array.at(index), ZERO, f"the reference: {listing(self.labels[start:stop])}")
                elif (value := self._element(build, wish, (index,), prior, anchor, array)) != array.at(index):
                    build.set(array.at(index), value)
            start = stop
        return array

    def _element(
        self, build: Lowering, wish: str, at: tuple[Expr, ...], prior: Prior, anchor: Anchor, array: Ref | None = None
    ) -> Expr:
        arguments = [self.bound(build, argument) for argument in prior.arguments]
        if prior.fixed:
            return arguments[0] ** (1 / prior.power)
        if build.plan.given:
            return build.supply(Ref(array.name if array else build.name(wish), at), *self._names_at(at))
        shape, power = SHAPES[prior.name], _power(prior)
        law = shape.law(*arguments)
        if prior.name == "flat":
            law = Law(law.name, (ZERO, law.arguments[1] * self._magnitude ** max(power, 0)))
        moved = (a + anchor.shift if k in shape.locations else a for k, a in enumerate(law.arguments))
        law = Law(law.name, tuple(moved))
        stretch = self.stretch(build) if prior.movable and self.support == ANY and not self.above else Stretch()
        if stretched := stretch.factor != ONE:
            law, target = stretch.divided(law), Ref(self._unstretched(build), at)
        elif power == 1:
            target = Ref(array.name if array else build.name(wish), at)
        else:
            target = Ref(build.name(f"{wish}_{_POWERS[power]}"), tuple(i for i in at if isinstance(i, Plate)))
        guess = build.plan.guesses.get(self, self.guess)
        centre, spread = (self._hint(build, values, at) for values in (guess.centre, guess.spread))
        build.draw(
            target,
            law,
            Start((centre - anchor.rest) ** power / stretch.usual, spread / stretch.usual),
            truncated=self._cut(prior, law),
            above=self.above and self.above(build, at[0] if at else Position(0)) - anchor.rest,
            note=self._labels_at(at),
        )
        value = stretch.factor * target ** (1 / power)
        return build.define(wish, (), value) if stretched and not array else value

    def _unstretched(self, build: Lowering) -> str:
        """The array that is sampled in its place. It must be whole, so it has zeros where nothing is."""

        def declare() -> str:
            array = Ref(build.name(f"{self.name}_unstretched"))
            for position, prior in enumerate(self.priors):
                if prior is None or not prior.movable:
                    build.set(array.at(Position(position)), ZERO)
            return array.name

        return build.once((self, "unstretched"), declare)

    def _names_at(self, at: tuple[Expr, ...]) -> list[str]:
        if self.labels is None:
            return [self.name]
        (index,) = at
        assert isinstance(index, Plate | Position)
        labels = self.labels[index.start : index.stop] if isinstance(index, Plate) else [self.labels[index.value]]
        return [labelled(self.name, label) for label in labels]

    def _hint(self, build: Lowering, values: object, at: tuple[Expr, ...]) -> Expr:
        each = np.broadcast_to(np.asarray(values, dtype=float), len(self.priors))
        return build.array("start", each).at(*at) if at else Const(float(each[0]))

    def _labels_at(self, at: tuple[Expr, ...]) -> str:
        if not at or self.labels is None:
            return ""
        if isinstance(at[0], Position):
            return self.labels[at[0].value]
        assert isinstance(at[0], Plate)
        shown = [f"[{k + 1}] is {self.labels[k]}" for k in range(at[0].start, at[0].stop)]
        numbered = self.labels == tuple(str(k + 1) for k in range(len(self.labels)))
        return ", ".join(shown) if len(shown) <= 12 and not numbered else ""

    def _cut(self, prior: Prior, law: Law) -> tuple[float | None, float | None]:
        """The limits of the parameter and of its prior that the law does not impose itself."""
        own = {"positive": POSITIVE, "unit": UNIT, "interval": self.support}
        natural = own.get(DISTRIBUTIONS[law.name].support, ANY)
        low, high = self.support
        if _power(prior) < 0:
            low, high = (1 / high if isfinite(high) else 0.0), np.inf
        low, high = max(low, SHAPES[prior.name].support[0]), min(high, SHAPES[prior.name].support[1])
        return low if low > natural[0] else None, high if high < natural[1] else None


def _power(prior: Prior | None) -> int:
    return 1 if prior is None or prior.fixed else prior.power * SHAPES[prior.name].power

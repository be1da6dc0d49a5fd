"""The slabs of one `select`, as one array. Two rearrangements help them mix, and neither changes the posterior.

While a term is out, its slab follows a pseudo-prior near where the data would put it, so that it can come back in.
And where a weakly informed group effect stretches the log odds, slabs are sampled with that stretch divided out.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from dentspec.features.terms.fixed import PRIOR_REACH, Fixed
from dentspec.features.terms.indicators import Indicators, runs
from dentspec.graph.builder import Part
from dentspec.graph.expr import Const, Expr, Law, Plate, Position, Ref
from dentspec.graph.slab import Slab
from dentspec.graph.starts import Start
from dentspec.model.lowering import Lowering
from dentspec.model.predictor import Predictor, rough_sd
from dentspec.model.priors import SHAPES


@dataclass(frozen=True)
class _Cell:
    term: Fixed
    position: int  # among the term's cells
    indicator: int

    @property
    def movable(self) -> bool:
        """Whether the term's priors have a location and a scale, which are then their laws' last two arguments."""
        return all(prior.movable for _, _, prior in self.term.coefficient.elements())

    def law(self, build: Lowering) -> Law:
        slab = self.term.coefficient
        prior = slab.priors[self.position]
        assert prior is not None
        return SHAPES[prior.name].law(*(slab.bound(build, argument) for argument in prior.arguments))

    def pattern(self, build: Lowering) -> object:
        """Equal for cells that can share a statement, as their laws differ only in those two numbers."""
        if not self.movable:
            return self
        *shape, mean, sd = (law := self.law(build)).arguments
        return law.name, shape, [None if isinstance(value, Const) else value for value in (mean, sd)]

    def guess(self, build: Lowering) -> tuple[float, float]:
        slab = self.term.coefficient
        guess = build.plan.guesses.get(slab, slab.guess)
        centre, spread = (np.broadcast_to(v, len(slab.priors))[self.position] for v in (guess.centre, guess.spread))
        return float(centre), float(spread)


@dataclass(eq=False)
class Slabs:
    predictor: Predictor
    indicators: Indicators
    cells: list[_Cell] = field(default_factory=list)

    def add(self, term: Fixed, indicator: int) -> dict[int, int]:
        """Make room for a term, and return the place of each of its cells that is not a reference."""
        cells = [_Cell(term, position, indicator) for position, _, _ in term.coefficient.elements()]
        self.cells += cells
        return {cell.position: place for place, cell in enumerate(cells, len(self.cells) - len(cells))}

    def effects(self, build: Lowering) -> Ref:
        return build.once(self, lambda: self._write(build))

    @property
    def _stem(self) -> str:
        return f"{self.predictor.owner}.{self.predictor.prefix}"

    def _write(self, build: Lowering) -> Ref:
        slabs, effects = Ref(build.name(f"{self._stem}slab")), Ref(build.name(f"{self._stem}selected"))
        with build.section(Part.PRIORS, f"Selection for {self._stem.rstrip('.')}: an indicator times a slab"):
            stretch = self.predictor.stretch(build).factor
            for index, places in runs([cell.pattern(build) for cell in self.cells]):
                cell = self.cells[places.start]
                if cell.movable:
                    self._draw(build, slabs.at(index), places)
                else:
                    build.set(slabs.at(index), cell.term.coefficient.value(build, Position(cell.position)) / stretch)
            every = Plate("k", len(self.cells)) if len(self.cells) > 1 else Position(0)
            build.set(effects.at(every), self._included(build, every) * slabs.at(every) * stretch)
        return effects

    def _included(self, build: Lowering, index: Expr) -> Ref:
        if isinstance(index, Position):
            index = Position(self.cells[index.value].indicator)
        elif len(self.cells) > len(self.indicators.names):
            index = build.array(f"{self._stem}term", np.array([cell.indicator for cell in self.cells])).at(index)
        return self.indicators.included(build, index)

    def _draw(self, build: Lowering, slab: Ref, places: range) -> None:
        cells, stretch = self.cells[places.start : places.stop], self.predictor.stretch(build)

        def column(wish: str, values: Iterable[float]) -> Expr:
            whole = np.zeros(len(self.cells))
            whole[places] = numbers = list(values)
            return build.array(self._stem + wish, whole).at(*slab.indices) if np.ptp(numbers) else Const(numbers[0])

        def argument(wish: str, place: int) -> Expr:
            each = [cell.law(build).arguments[place] for cell in cells]
            numbers = [value.value for value in each if isinstance(value, Const)]
            return column(wish, numbers) if numbers else each[0]

        stated = cells[0].law(build)
        law = stretch.divided(
            Law(stated.name, (*stated.arguments[:-2], argument("slab_mean", -2), argument("slab_sd", -1)))
        )
        centres, spreads = np.array([cell.guess(build) for cell in cells]).T / stretch.usual
        start = Start(column("start", centres), column("start", spreads))
        if not (build.plan.hoists and cells[0].term.coefficient in build.plan.guesses):
            build.draw(slab, law, start)
            return
        near, within = np.array([self._pseudo_prior(build, cell) for cell in cells]).T / stretch.usual
        pseudo_mean, pseudo_sd = column("pseudo_mean", map(_rounded, near)), column("pseudo_sd", map(_rounded, within))
        (*shape, mean, sd), on = law.arguments, self._included(build, *slab.indices)
        law = Law(law.name, (*shape, on * mean + (1 - on) * pseudo_mean, on * sd + (1 - on) * pseudo_sd))
        note = "while its term is out it follows a pseudo-prior, which affects only how well the chains mix"
        build.draw(slab, law, start, note=note)
        build.nodes[-1] = Slab(**vars(build.nodes[-1]), indicator=on, pseudo_mean=pseudo_mean, pseudo_sd=pseudo_sd)

    def _pseudo_prior(self, build: Lowering, cell: _Cell) -> tuple[float, float]:
        """It covers 0 as well as the rough estimate, since other terms make up for one that is out."""
        estimate, spread = cell.guess(build)
        per_sd = cell.term.reach / (PRIOR_REACH * self.predictor.scale.spread)
        between = [
            per_sd * rough_sd(build, group) / np.sqrt(group.level.size)
            for group in self.predictor.groups
            if cell.term.constant_within(group.level)
        ]
        return 2 * estimate / 3, float(np.linalg.norm([estimate / 3, spread / 2, *between]))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")

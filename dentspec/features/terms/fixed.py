"""Coefficients times covariates: the intercept, slopes, factors and their interactions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product as combinations
from math import prod

import numpy as np

from dentspec import limits
from dentspec.arrays import Array, Floats, Ints
from dentspec.errors import DentspecError, Span
from dentspec.graph.bounds import ANY
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Expr, Plate, Position, Reduce, Ref, product, total
from dentspec.model.choices import Guess
from dentspec.model.covariates import Amount, Categories
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.parameter import Parameter
from dentspec.model.predictor import Predictor
from dentspec.model.priors import Prior, default
from dentspec.model.scope import Scope
from dentspec.model.terms import Design, Term

# A default prior's sd lets a covariate move the predictor by this many of the predictor's own sds for each of its own.
PRIOR_REACH = 2.5


@dataclass(frozen=True, eq=False)
class Product:
    """Covariates multiplied together. Each combination of the factors' categories is a cell with a coefficient."""

    amounts: tuple[Amount, ...]
    factors: tuple[Categories, ...]
    contrasted: tuple[bool, ...]  # for each factor, whether its reference category is held at 0
    size: int  # of the table
    drops_first: bool = False  # whether the first cell is held at 0, as the model has an intercept already

    @cached_property
    def cells(self) -> list[tuple[int, ...]]:
        return list(combinations(*(range(len(part.factor.labels)) for part in self.factors)))

    @cached_property
    def free(self) -> list[bool]:
        held = [any(code == 0 and c for code, c in zip(cell, self.contrasted, strict=True)) for cell in self.cells]
        return [not (is_held or (self.drops_first and number == 0)) for number, is_held in enumerate(held)]

    @property
    def labels(self) -> tuple[str, ...] | None:
        def label(cell: tuple[int, ...]) -> str:
            return ",".join(part.factor.labels[code] for part, code in zip(self.factors, cell, strict=True))

        return tuple(map(label, self.cells)) if self.factors else None

    def codes(self, codes_of: dict[Categories, int] | None = None) -> Ints:
        """Each row's cell, with some factors' categories overridden."""
        codes = np.zeros(self.size, dtype=np.int64)
        for part in self.factors:
            codes = codes * len(part.factor.labels) + (codes_of or {}).get(part, part.factor.codes)
        return codes

    def values(self) -> Floats:
        return prod((amount.guess() for amount in self.amounts), start=np.ones(self.size))

    def inputs(self) -> list[Array]:
        coded = [part.variable.level.codes if part.variable else part.factor.codes for part in self.factors]
        return [*coded, *(values for amount in self.amounts for values in amount.inputs())]


class Fixed(Term):
    coefficient: Parameter

    def __init__(self, scope: Scope, predictor: Predictor, name: str, span: Span, covariates: Product) -> None:
        self.name, self.span, self.covariates, self._predictor = name, span, covariates, predictor
        variables = [part.variable for part in covariates.factors if part.variable]
        self.parents = tuple(dict.fromkeys([*variables, *(p for a in covariates.amounts for p in a.parents)]))
        cells = prod(len(part.factor.labels) for part in covariates.factors)
        if cells > limits.MAX_CELLS:
            hint = f"for one effect per unit of a level, write `(1 | {name})`"
            raise DentspecError(f"`{name}` has {cells:,} categories; the limit is {limits.MAX_CELLS:,}", span, hint)
        if not any(covariates.free):
            raise DentspecError(f"`{name}` has only one category, so it has no effect to estimate", span, "remove it")
        self._scope = scope
        for part, contrasted in zip(covariates.factors, covariates.contrasted, strict=True):
            note = f"{part.name}: the reference is {part.factor.labels[0]}"
            if contrasted and note not in scope.notes:
                scope.notes.append(note)

    def bind(self, priors: Sequence[Prior], classes: tuple[str, ...], guess: float = 0.0) -> None:
        covariates, predictor = self.covariates, self._predictor
        self.coefficient = self._scope.parameter(
            predictor.owner,
            predictor.prefix + self.name,
            ANY,
            [prior if free else None for prior, free in zip(priors, covariates.free, strict=True)],
            Guess(guess, 0.1 * self.reach / PRIOR_REACH),
            self.span,
            labels=covariates.labels,
            dimension=":".join(part.name for part in covariates.factors),
            classes=tuple(predictor.prefix + name for name in classes),
        )
        self.coefficient.stretch = predictor.stretch

    def bind_slope(self) -> None:
        self.bind([default("normal", 0, self.reach)] * len(self.covariates.cells), ("coefficients",))

    def bind_intercept(self, others: Sequence["Fixed"]) -> None:
        """Its default prior is about the intercept as reported, at covariates of 0, so it allows for the slopes."""
        scale = self._predictor.scale
        carried = [term.reach * float(np.linalg.norm(term.means)) * len(term.means) ** 0.5 for term in others]
        sd = float(np.linalg.norm([2 * PRIOR_REACH * scale.spread, scale.slack, *carried]))
        # Rounding the centre must not move it by more than a sliver of the sd.
        centre = round(scale.centre - self._predictor.mean_offset, 2 - int(np.floor(np.log10(sd))))
        prior = default("normal", 0, sd).located(centre)
        self.bind([prior] * len(self.covariates.cells), ("coefficients",), centre)
        self.coefficient.anchor = self._predictor.anchor

    @cached_property
    def reach(self) -> float:
        """The sd of the default prior."""
        values = self.covariates.values()[self._predictor.rows]
        latent = any(parent.latent for parent in self.parents)
        on_off = np.isin(values, (0, 1)).all() or (latent and all(parent.states for parent in self.parents))
        spreads = [p.family.predictors[0].scale.spread for p in self.parents if p.latent and not p.states]
        spread = 0.5 if on_off else float(values.std()) or prod(spreads) or 1.0
        return PRIOR_REACH * self._predictor.slope_spread / spread

    @cached_property
    def means(self) -> Floats:
        """The mean of each cell's column, rounded for the reader: any nearby constant serves."""
        rows, covariates = self._predictor.rows, self.covariates
        values = covariates.values()[rows]
        means = np.bincount(covariates.codes()[rows], values, len(covariates.cells)) / max(len(rows), 1)
        spread = (
            (float(values.std()) if len(rows) and not covariates.factors else 0.0) or float(abs(means).max()) or 1.0
        )
        return np.asarray(np.round(means * covariates.free, 1 - int(np.floor(np.log10(spread)))))

    def columns(self) -> Iterator[Floats]:
        """Its part of the design matrix."""
        values, codes = self.covariates.values(), self.covariates.codes()
        return (values * (codes == cell) for cell in np.flatnonzero(self.covariates.free))

    def inputs(self) -> list[Array]:
        return self.covariates.inputs()

    def design(self) -> Design:
        return Design(self.covariates.values(), self.covariates.codes(), self.means)

    def effect(self, build: Lowering, index: Expr | None = None) -> Expr:
        return self.coefficient.shifted(build, index)

    def typical(self, build: Lowering) -> Expr:
        if not self.covariates.factors:
            return float(self.means[0]) * self.effect(build)

        def declare() -> Expr:
            k = Plate("k", len(self.means))
            each, shares = self.effect(build, k), build.array(f"{self.name}_mean", self.means).at(k)
            assert isinstance(each, Ref)
            with build.section(Part.PRIORS, f"Priors for {self._predictor.owner}"):
                return build.define(f"{self.coefficient.name}_typical", (), Reduce("sum", shares * each, k))

        return build.once((self, "typical"), declare)

    def lower(self, loop: Loop) -> Expr:
        build, covariates = loop.build, self.covariates
        amount, centred = product(part.lower(loop) for part in covariates.amounts), self in build.plan.centred
        if not covariates.factors:
            return self.effect(build) * (amount - float(self.means[0]) if centred else amount)
        return self._by_cell(loop) * amount - (self.typical(build) if centred else ZERO)

    def _by_cell(self, loop: Loop) -> Expr:
        uncertain = [part for part in self.covariates.factors if part.variable]
        terms = []
        for states in combinations(*(range(len(part.factor.labels)) for part in uncertain)):
            chosen = dict(zip(uncertain, states, strict=True))
            cell = loop.positions(self.name, self.covariates.codes(chosen))
            tests = (part.variable.is_state(loop, state) for part, state in chosen.items() if part.variable)
            if not isinstance(cell, Position) or self.covariates.free[cell.value]:
                terms.append(self.effect(loop.build, cell) * product(tests))
        return total(terms)

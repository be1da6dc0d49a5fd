"""`select(a + b)`: each term's effect is an inclusion indicator times a slab."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dentspec import expr as syntax
from dentspec.errors import Caution, DentspecError
from dentspec.features.terms.coding import coded
from dentspec.features.terms.fixed import PRIOR_REACH, Fixed, Product
from dentspec.features.terms.indicators import Indicators
from dentspec.features.terms.slabs import Slabs
from dentspec.graph.bounds import ANY
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Expr, Position, Ref, call, product
from dentspec.model.arithmetic import arguments
from dentspec.model.choices import Guess
from dentspec.model.formula import Formula, Summand, summands
from dentspec.model.lowering import Lowering
from dentspec.model.predictor import Predictor
from dentspec.model.priors import UNIT, Prior, default
from dentspec.model.quantity import Quantity
from dentspec.model.terms import Term

# A slab this many times wider than the default divides every Bayes factor by as much.
_VAGUE = 5.0
_NORMAL_QUARTILE_GAP = 0.83  # of the absolute value of a standard normal


class Selected(Fixed):
    def __init__(self, formula: Formula, summand: Summand, covariates: Product, slabs: Slabs) -> None:
        scope, predictor, name, span = formula.scope, formula.predictor, summand.name, summand.source.span
        super().__init__(scope, predictor, name, span, covariates)
        owner, prefix, self.slab_sd = predictor.owner, predictor.prefix, self.reach / PRIOR_REACH
        self._slabs = slabs
        self.coefficient = scope.parameter(
            owner,
            f"{prefix}selected({name})",
            ANY,
            [default("normal", 0, self.slab_sd) if free else None for free in covariates.free],
            Guess(0.0, 0.1 * self.slab_sd),
            span,
            labels=covariates.labels,
            classes=(prefix + name, f"{prefix}selected"),
            summarised=False,
        )
        member, classes = f"{prefix}inclusion({name})", (f"{prefix}inclusion",)
        inclusion = scope.parameter(
            owner, member, UNIT, default("fixed", 0.5), Guess(0.5, 1.0), span, classes=classes, summarised=False
        )
        if all(prior.fixed and prior.constants == (0,) for _, _, prior in self.coefficient.elements()):
            inclusion.priors = (default("fixed", 0),)
        indicators, place = slabs.indicators, slabs.indicators.add(name, inclusion)
        self._places = slabs.add(self, place)
        self.effects = [
            Quantity(
                owner,
                prefix + name,
                covariates.labels[cell] if covariates.labels else None,
                partial(self.effect, index=Position(cell)),
                (f"{prefix}coefficients",),
                ":".join(part.name for part in covariates.factors),
            )
            for cell in self._places
        ]
        included = partial(self._included, index=Position(place))
        self.indicator = Quantity(
            owner, f"{prefix}included({name})", None, included, (f"{prefix}included",), indicator=True, support=UNIT
        )
        scope.quantities += [*self.effects, self.indicator]
        if not inclusion.fixed:

            def chance(build: Lowering) -> Expr:
                return inclusion.value(build) if build.plan.given else indicators.inclusion(build, Position(place))

            scope.quantities.append(Quantity(owner, member, None, chance, classes, support=UNIT))

    def effect(self, build: Lowering, index: Expr | None = None) -> Expr:
        labels, predictor = self.covariates.labels, self._predictor

        def declare() -> Ref:
            node = Ref(build.name(f"{predictor.owner}.{predictor.prefix}{self.name}"))
            names = dict(zip(self._places, (effect.name for effect in self.effects), strict=True))
            with build.section(Part.PRIORS, f"The effects of the terms selected for {predictor.owner}, by name"):
                for cell, label in enumerate(labels or [""]):
                    target = node.at(Position(cell)) if labels else node
                    if cell not in self._places:
                        build.set(target, ZERO, label)
                    elif build.plan.given:
                        build.supply(target, names[cell])
                    else:
                        build.set(target, self._slabs.effects(build).at(Position(self._places[cell])), label)
            return node

        node = build.once((self, "effect"), declare)
        return node.at(index) if labels and index is not None else node

    def _included(self, build: Lowering, index: Expr) -> Expr:
        if build.plan.given:
            return 1 - product(call("equals", effect.value(build), ZERO) for effect in self.effects)
        return self._slabs.indicators.included(build, index)

    def vague_prior(self) -> Prior | None:
        for _, _, prior in self.coefficient.elements():
            low, high = np.quantile(self._scope.priors.typical_values(prior), (0.25, 0.75))
            if high - low > _NORMAL_QUARTILE_GAP * _VAGUE * self.slab_sd:
                return prior
        return None


def bind(formula: Formula, source: syntax.Call, alias: str | None) -> list[Term]:
    if alias:
        raise DentspecError("`as` names one term; put it inside `select(...)`", source.span)
    inside = summands(arguments(source, 1)[0], intercept=False)
    outside = [summand for summand in summands(formula.source) if not formula.is_special(summand)]
    if not inside:
        raise DentspecError(f"`{source}` has no term to select", source.span, "write `select(a + b)`")
    for summand in inside:
        if formula.is_special(summand) or not summand.parts:
            raise DentspecError(f"only covariates can be selected, not `{summand.name}`", summand.source.span)
        if any(summand.key == other.key for other in outside):
            raise DentspecError(f"`{summand.name}` is both inside and outside `select`", summand.source.span)
    predictor, products = formula.predictor, coded(formula, formula.ordinary())
    slabs = Slabs(predictor, Indicators(predictor))
    terms = [Selected(formula, summand, products[summand], slabs) for summand in inside]
    # An indicator moves without the intercept, so its covariate must be centred even where glm has the coefficients.
    formula.scope.final_checks.append(partial(setattr, predictor, "gibbs", False))
    _widen_intercept(predictor, terms)
    if vague := next(((term, prior) for term in terms if (prior := term.vague_prior())), None):
        term, prior = vague
        message = f"the slab of `{term.coefficient.name}` is so wide that it pushes the term out of the model"
        hint = f"remove the prior for the default, normal(0, {term.slab_sd:.3g}), which is scaled to the data"
        formula.scope.cautions.append(Caution(message, prior.span, hint))
    return list(terms)


def _widen_intercept(predictor: Predictor, terms: Sequence[Selected]) -> None:
    """Its default prior is about covariates of 0, so it must allow for these slopes as it does for the others."""
    if predictor.intercept is None or (intercept := predictor.intercept.coefficient) is None:
        return
    carried = [term.reach * float(np.linalg.norm(term.means)) * len(term.means) ** 0.5 for term in terms]

    def widened(prior: Prior | None) -> Prior | None:
        if prior is None or prior.span or not prior.constants:
            return prior
        return default("normal", 0, float(np.linalg.norm([prior.constants[1], *carried]))).located(prior.constants[0])

    intercept.priors = tuple(map(widened, intercept.priors))

"""`select(a + b)`: each term's effect is an inclusion indicator times a slab."""

from dentspec import expr as syntax
from dentspec.errors import Caution, DentspecError
from dentspec.features.terms.coding import coded
from dentspec.features.terms.fixed import PRIOR_REACH, Fixed, Product
from dentspec.graph.bounds import ANY
from dentspec.graph.builder import Part
from dentspec.graph.expr import Const, Expr, Plate, Position, Ref, law
from dentspec.graph.starts import Start
from dentspec.model.arithmetic import arguments
from dentspec.model.choices import Guess
from dentspec.model.formula import Formula, Summand, summands
from dentspec.model.lowering import Lowering
from dentspec.model.priors import UNIT, default
from dentspec.model.quantity import Quantity
from dentspec.model.terms import Term

# A slab this many times wider than the default divides every Bayes factor by as much.
_VAGUE = 5.0


class Selected(Fixed):
    def __init__(self, formula: Formula, summand: Summand, covariates: Product) -> None:
        scope, predictor, name, span = formula.scope, formula.predictor, summand.name, summand.source.span
        super().__init__(scope, predictor, name, span, covariates)
        owner, prefix, self.slab_sd = predictor.owner, predictor.prefix, self.reach / PRIOR_REACH
        dimension = ":".join(part.name for part in covariates.factors)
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
        self.inclusion = scope.parameter(
            owner, member, UNIT, default("fixed", 0.5), Guess(0.5, 1.0), span, classes=classes, summarised=False
        )
        for position, _, _ in self.coefficient.elements():
            label = covariates.labels[position] if covariates.labels else None

            def value(build: Lowering, position: int = position) -> Expr:
                return self.effect(build, Position(position))

            scope.quantities.append(Quantity(owner, prefix + name, label, value, (f"{prefix}coefficients",), dimension))
        indicator = f"{prefix}included({name})"
        scope.quantities.append(Quantity(owner, indicator, None, self.included, (f"{prefix}included",), "", True, UNIT))
        if not self.inclusion.fixed:
            scope.summarise(self.inclusion, classes)

    def included(self, build: Lowering) -> Expr:
        def declare() -> Expr:
            chance, name = self.inclusion.value(build), self._predictor.owner
            if isinstance(chance, Const) and chance.value in (0, 1):
                return chance
            with build.section(Part.PRIORS, f"Selection for {name}: an effect is its indicator times its slab"):
                target = Ref(build.name(f"{name}.{self._predictor.prefix}included_{self.name}"))
                return build.draw(target, law("bernoulli", chance), Start(Const(0.5), Const(0.0)))

        return build.once((self, "included"), declare)

    def effect(self, build: Lowering, index: Expr | None = None) -> Expr:
        labels, name = self.covariates.labels, self._predictor.owner
        plates = (Plate("k", len(labels)),) if labels else ()

        def declare() -> Ref:
            value = self.included(build) * self.coefficient.value(build, *plates)
            with build.section(Part.PRIORS, f"Selection for {name}: an effect is its indicator times its slab"):
                return build.define(f"{name}.{self._predictor.prefix}{self.name}", plates, value)

        array = build.once((self, "effect"), declare)
        return array.at(index) if labels and index is not None else array

    def vague(self) -> bool:
        widths = (
            prior.moments() or (0, prior.support[1] - prior.support[0])
            for _, _, prior in self.coefficient.elements()
            if prior.constants is not None and not prior.fixed
        )
        return any(width > _VAGUE * self.slab_sd for _, width in widths)


def bind(formula: Formula, source: syntax.Call, alias: str | None) -> list[Term]:
    if alias:
        raise DentspecError("`as` names one term; put it inside `select(...)`", source.span)
    inside = summands(arguments(source, 1)[0], intercept=False)
    outside = [summand for summand in summands(formula.source) if not formula.is_special(summand)]
    for summand in inside:
        if not summand.parts or formula.is_special(summand):
            raise DentspecError(f"only covariates can be selected, not `{summand.name}`", summand.source.span)
        if any(summand.key == other.key for other in outside):
            raise DentspecError(f"`{summand.name}` is both inside and outside `select`", summand.source.span)
    products = coded(formula, [*outside, *inside])
    terms = [Selected(formula, summand, products[summand]) for summand in inside]
    if vague := [term for term in terms if term.vague()]:
        message = (
            f"the slab of `{vague[0].coefficient.name}` is so wide that it forces exclusion, whatever the data say"
        )
        hint = f"remove the prior for the default, normal(0, {vague[0].slab_sd:.3g}), which is scaled to the data"
        formula.scope.cautions.append(Caution(message, next(vague[0].coefficient.elements())[2].span, hint))
    return list(terms)

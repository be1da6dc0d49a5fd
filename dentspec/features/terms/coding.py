"""Which categories of a term get coefficients: a reference is held at 0 when the rest of the formula covers it."""

from collections.abc import Sequence

from dentspec import expr as syntax
from dentspec.features.terms.fixed import Product
from dentspec.model.covariates import Amount, Categories
from dentspec.model.formula import Formula, Summand


def coded(formula: Formula, summands: Sequence[Summand]) -> dict[Summand, Product]:
    """The products of `summands`. Simpler terms are coded first, so the order they are written in is immaterial."""
    products: dict[Summand, Product] = {}
    covered: set[frozenset[str]] = set()
    for summand in sorted(summands, key=lambda summand: len(summand.parts)):
        parts = {str(part): formula.covariate(_bare(part)) for part in summand.parts}
        factors = {text: part for text, part in parts.items() if isinstance(part, Categories)}
        contrasted = tuple(summand.key - {text} in covered for text in factors)
        amounts_alone = summand.key - set(factors)
        products[summand] = Product(
            tuple(part for part in parts.values() if isinstance(part, Amount)),
            tuple(factors.values()),
            contrasted,
            formula.table.size,
            drops_first=bool(factors) and not any(contrasted) and amounts_alone in covered,
        )
        covered |= {summand.key} if any(contrasted) else {summand.key, amounts_alone}
    return {summand: products[summand] for summand in summands}


def _bare(part: syntax.Expr) -> syntax.Expr:
    is_wrapped = isinstance(part, syntax.Call) and part.function == "I" and len(part.arguments) == 1
    return part.children()[0] if is_wrapped else part

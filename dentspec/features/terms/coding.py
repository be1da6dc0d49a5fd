"""A formula's coefficients. A factor's reference category is held at 0 when the rest of the formula covers it."""

from collections.abc import Sequence

from dentspec.features.terms.fixed import Fixed, Product
from dentspec.features.terms.scaling import widen_related
from dentspec.model.covariates import Amount, Categories, reached
from dentspec.model.formula import Formula, Summand, bare


def bind_fixed(formula: Formula, summands: Sequence[Summand]) -> list[Fixed]:
    scope, predictor = formula.scope, formula.predictor
    terms = {
        Fixed(scope, predictor, s.name, s.source.span, product): s
        for s, product in coded(formula, formula.ordinary()).items()
        if s in summands
    }
    predictor.intercept = next((t for t in terms if not t.covariates.amounts and all(t.covariates.free)), None)
    slopes = [term for term in terms if term is not predictor.intercept]
    columns = {term: {name.name for part in s.parts for name in reached(scope, part)} for term, s in terms.items()}
    widen_related(predictor, slopes, columns.__getitem__)
    for term in terms:
        if term is predictor.intercept:
            term.bind_intercept(slopes)
        else:
            term.bind_slope()
    return list(terms)


def coded(formula: Formula, summands: Sequence[Summand]) -> dict[Summand, Product]:
    """The products of `summands`. Simpler terms are coded first, so the order they are written in is immaterial."""
    products: dict[Summand, Product] = {}
    covered: set[frozenset[str]] = set()
    for summand in sorted(summands, key=lambda summand: len(summand.parts)):
        parts = {str(part): formula.covariate(bare(part)) for part in summand.parts}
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
        # With a coefficient for each of its categories, a factor also spans the term without it.
        margins = {summand.key}
        for text in (text for text, held in zip(factors, contrasted, strict=True) if not held):
            margins |= {margin - {text} for margin in margins}
        covered |= margins
    return {summand: products[summand] for summand in summands}

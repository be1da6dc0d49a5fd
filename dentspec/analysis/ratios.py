"""What each coefficient means: whether its exponential is a ratio, of what, and with what held fixed."""

from collections.abc import Iterator
from dataclasses import dataclass

from dentspec.features.autologistic.term import Neighbors
from dentspec.features.terms.fixed import Fixed
from dentspec.features.terms.offset import Offset
from dentspec.features.terms.selection import Selected
from dentspec.model.model import BoundModel
from dentspec.model.predictor import Predictor
from dentspec.model.variable import Variable

_RATIOS = {
    "log_odds": "odds ratio",
    "log_mean": "rate ratio",
    "log_rate": "hazard ratio",
    "cloglog": "hazard ratio",
    "mean_log": "ratio of medians",
}


@dataclass(frozen=True)
class Coefficient:
    name: str
    outcome: str  # as in `formula_name`
    measure: str  # of its exponential; empty if that is no ratio
    conditional_on: str
    indicator: str  # of its inclusion, if it is selected


def coefficients(model: BoundModel) -> dict[str, Coefficient]:
    found = {c.name: c for v in model.variables for p in v.family.predictors for c in _coefficients(v, p)}
    return {quantity.name: found[quantity.name] for quantity in model.quantities if quantity.name in found}


def formula_name(predictor: Predictor) -> str:
    """What its parameters' names start with, such as `y`, `diet[low]` or `w.sensitivity`."""
    return f"{predictor.owner}.{predictor.prefix}".removesuffix(".")


def ratio_name(variable: Variable, predictor: Predictor) -> str:
    if predictor.meaning == "log_mean" and variable.family.kind != "count":
        return "ratio of means"
    return _RATIOS.get(predictor.meaning, "")


def conditional_on(predictor: Predictor) -> str:
    """The unobserved effects and the neighbors that a comparison holds fixed, in words."""
    others = [term for term in predictor.terms if not isinstance(term, Fixed | Offset)]
    names = list(dict.fromkeys(term.level.name if term.level else term.name for term in others))
    parts = [f"the {in_words(names)} effects"] if names else []
    if any(isinstance(term, Neighbors) for term in predictor.terms):
        parts.append("the neighbors")
    return " and ".join(parts)


def in_words(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _coefficients(variable: Variable, predictor: Predictor) -> Iterator[Coefficient]:
    ratio = ratio_name(variable, predictor)
    for term in predictor.terms:
        if not isinstance(term, Fixed):
            continue
        # How many differences it takes. With none it is a level, as an intercept is, and compares nothing.
        product = term.covariates
        order = len(product.amounts) + sum(product.contrasted) + product.drops_first
        plural = ratio.replace("ratio", "ratios")
        measure = "" if not ratio or not order else ratio if order == 1 else f"ratio of {plural}"
        if isinstance(term, Selected):
            names, indicator = [effect.name for effect in term.effects], term.indicator.name
        else:
            names, indicator = [name for _, name, _ in term.coefficient.elements()], ""
        for name in names:
            yield Coefficient(name, formula_name(predictor), measure, conditional_on(predictor), indicator)

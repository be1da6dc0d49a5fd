"""What each coefficient means: whether its exponential is a ratio, of what, and with what held fixed."""

from collections.abc import Iterator
from dataclasses import dataclass

from dentspec.expr import Call, Expr
from dentspec.features.autologistic.term import Neighbors
from dentspec.features.terms.fixed import Fixed
from dentspec.features.terms.offset import Offset
from dentspec.features.terms.selection import Selected
from dentspec.model.model import BoundModel
from dentspec.model.predictor import Predictor
from dentspec.model.variable import Variable
from dentspec.syntax.spec import Report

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
    scale: str  # what its predictor means, such as `log_odds`
    compares: bool  # some units with others, as an intercept does not


@dataclass(frozen=True)
class ReportedRatio:
    """A `report` that takes the exponential of some log ratios."""

    conditional_on: str
    is_ratio: bool  # it is nothing but that, so 1 means no effect


def coefficients(model: BoundModel) -> dict[str, Coefficient]:
    found = {c.name: c for v in model.variables for p in v.family.predictors for c in _coefficients(v, p)}
    return {quantity.name: found[quantity.name] for quantity in model.quantities if quantity.name in found}


def reported_ratios(model: BoundModel) -> dict[str, ReportedRatio]:
    known, reports = coefficients(model), {report.name.name: report.value for report in model.spec.all(Report)}
    targets: dict[str, set[str]] = {}  # by each way of naming parameters in a report
    for q in model.quantities:
        owners = (q.owner, q.owner.partition("[")[0], "*")
        for text in {q.name, *(f"{owner}.{member}" for owner in owners for member in (q.member, *q.classes))}:
            targets.setdefault(text, set()).add(q.name)
    reads: dict[str, set[str]] = {}

    def parameters(value: Expr) -> set[str]:
        if (text := str(value)) in reads or text in targets:
            return reads[text] if text in reads else targets[text]
        return {name for part in value.children() for name in parameters(part)}

    for name in dict.fromkeys(q.base for q in model.quantities if q.base in reports):  # each after those it reads
        reads[name] = parameters(reports[name])
    found = {}
    for name, value in reports.items():
        powers = [part for part in value.walk() if isinstance(part, Call) and part.function == "exp"]
        named = sorted({each for power in powers for each in parameters(power)})
        if ratios := [known[each] for each in named if each in known and known[each].measure]:
            given = max((ratio.conditional_on for ratio in ratios), key=len)
            found[name] = ReportedRatio(given, value in powers and len(ratios) == len(named))
    return found


def conditional_reports(model: BoundModel) -> dict[str, str]:
    """For each `report` that makes a ratio of conditional coefficients, what those are conditional on."""
    return {name: ratio.conditional_on for name, ratio in reported_ratios(model).items() if ratio.conditional_on}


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
        outcome, given = formula_name(predictor), conditional_on(predictor)
        for name in names:
            yield Coefficient(name, outcome, measure, given, indicator, predictor.meaning, order > 0)

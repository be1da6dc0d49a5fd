"""The bound model as equations. A family or term that is not known here is still written, in general symbols."""

from collections.abc import Iterator
from dataclasses import dataclass

from dentspec.analysis.ratios import formula_name
from dentspec.features.autologistic.term import Neighbors
from dentspec.features.misclassified.reading import Misclassified
from dentspec.features.terms.dirichlet import Dirichlet
from dentspec.features.terms.fixed import Fixed
from dentspec.features.terms.offset import Offset
from dentspec.features.terms.selection import Selected
from dentspec.model.model import BoundModel
from dentspec.model.predictor import Predictor
from dentspec.model.terms import GroupTerm, Term
from dentspec.model.variable import Variable
from dentspec.report.mathml import Node, Part, bracketed, call, row, square, sub, sup, times, word
from dentspec.report.phrases import correlations, lines, recording, role
from dentspec.syntax.spec import Relation

# By what a predictor means: the family's parameter that it gives, and the link.
_LINKS: dict[str, tuple[str, Part | None]] = {
    "log_odds": ("p", "logit"),
    "probit": ("p", sup("Φ", row("\N{MINUS SIGN}", "1"))),
    "cloglog": ("p", "cloglog"),
    "log_mean": ("μ", "log"),
    "log_rate": ("λ", "log"),
    "mean": ("μ", None),
    "mean_log": ("μ", None),
}
_SIGMA, _GAMMA, _ALPHA = (
    "\N{GREEK SMALL LETTER SIGMA}",
    "\N{GREEK SMALL LETTER GAMMA}",
    "\N{GREEK SMALL LETTER ALPHA}",
)
_FOLLOWS, _MINUS, _GIVEN = "\N{TILDE OPERATOR}", "\N{MINUS SIGN}", "\N{DIVIDES}"


@dataclass(frozen=True)
class Equation:
    left: Node
    right: list[Node]  # each starts with its operator, and a line may break between them


@dataclass(frozen=True)
class Block:
    title: str
    equations: list[Equation]
    notes: list[str]


def blocks(model: BoundModel) -> list[Block]:
    return [_block(model, relation, variable) for relation, variables in lines(model) for variable in variables]


def _block(model: BoundModel, relation: Relation, variable: Variable) -> Block:
    predictors = variable.family.predictors
    equations = list(_law(model, relation, variable))
    for predictor in predictors:
        terms = [_term(variable, term) for term in predictor.terms] or [row("0")]
        right = [row("+" if place else "=", term) for place, term in enumerate(terms)]
        equations += [Equation(_linked(variable, predictor), right), *_effects(predictor)]
    unit = "row" if variable.level.name == "row" else f"`{variable.level.name}`"
    notes = [f"Each i is one {unit}.", role(variable), recording(relation), *_remarks(model, relation, variable)]
    return Block(f"{variable.name}: {variable.family.describe()}", equations, list(filter(None, notes)))


def _each(name: str, index: str = "i") -> Node:
    return sub(word(f"({name})" if " " in name and not name.endswith(")") else name), index)


def _at(level: str) -> Node:
    return row(word(level), row("[", "i", "]"))


def _law(model: BoundModel, relation: Relation, variable: Variable) -> Iterator[Equation]:
    family, own = variable.family, _each(variable.name)
    if isinstance(family, Misclassified):
        for state, name, rate in zip("10", ("sensitivity", "specificity"), family.rates, strict=True):
            chance = call("Pr", row(own, "=", state, _GIVEN, _each(family.truth.name), "=", state))
            by = next((str(option.value) for option in relation.family.options if option.name == "by"), "")
            symbol = _each(name) if rate.predictors else sub(word(name), _at(by)) if by else word(name)
            yield Equation(chance, [row("=", symbol)])
        return
    arguments: list[Part] = [_each(str(option.value)) for option in relation.family.options if option.name == "trials"]
    arguments += dict.fromkeys(_symbol(predictor) for predictor in family.predictors)
    if not any(isinstance(term, Neighbors) for predictor in family.predictors for term in predictor.terms):
        given = own
    else:
        given = row(own, _GIVEN, word("the other sites"))
    of_terms = {term.coefficient for predictor in family.predictors for term in predictor.terms}
    for parameter in model.parameters:
        if parameter.owner == variable.name and parameter not in of_terms and "(" not in parameter.member:
            by = next((q.dimension for q in model.quantities if q.base == parameter.name), "")
            if parameter.member == "sigma":
                arguments.append(square(_SIGMA, _at(by)) if by else sup(_SIGMA, "2"))
            else:
                arguments.append(word(parameter.member))
    yield Equation(given, [row(_FOLLOWS, call(family.name.title().replace("_", ""), *arguments))])
    if family.predictors and family.predictors[0].meaning == "log_rate":
        survival = call("exp", row(_MINUS, times(sub("λ", "i"), sup("t", word("shape")))))
        yield Equation(call("Pr", row(own, ">", "t")), [row("=", survival)])


def _symbol(predictor: Predictor) -> Node:
    if predictor.prefix:
        return _each(predictor.prefix.removesuffix("."))
    return sub(_LINKS.get(predictor.meaning, ("η", None))[0], "i")


def _linked(variable: Variable, predictor: Predictor) -> Node:
    if predictor.owner != variable.name:  # one category against the reference
        labels = formula_name(predictor).removeprefix(variable.name)[1:-1], variable.labels[0]
        chance, reference = (sub("p", "i", ",", word(label)) for label in labels)
        return call("log", row(chance, "/", reference))
    link = _LINKS.get(predictor.meaning, ("", None))[1]
    return call(link, _symbol(predictor)) if link else _symbol(predictor)


def _term(variable: Variable, term: Term) -> Node:
    if isinstance(term, Neighbors):
        centre, value = term.amount.centre, _each(variable.name, "j")
        if centre != 0:
            value = bracketed(value, _MINUS, word(f"{centre:g}") if centre else sub("m", "j"))
        graph = term.amount.graph.name
        strength = sub(_GAMMA, word(graph), *((",", _at(term.by.name)) if term.by else ()))
        return times(strength, row(sub("∑", "j", "∈", call(graph, "i")), value))
    if isinstance(term, Fixed):
        amounts, factors = term.covariates.amounts, term.covariates.factors
        index = [*([word(":".join(a.name for a in amounts))] if amounts else []), *(_at(f.name) for f in factors)]
        beta = sub("β", *[part for each in index for part in (",", each)][1:] or ["0"])
        indicator = [sub("δ", word(term.name))] if isinstance(term, Selected) else []
        return times(*indicator, beta, *(_each(amount.name) for amount in amounts))
    if isinstance(term, Offset):
        return _each(term.amount.name)
    if isinstance(term, GroupTerm):
        name, _, slope = term.name.partition(", ")
        tags = [*([name] if name != term.level.name else []), *([slope] if slope else [])]
        effect = sub("u", *(part for tag in tags for part in (word(tag), ",")), _at(term.level.name))
        return times(effect, _each(slope)) if slope else effect
    if isinstance(term, Dirichlet):
        return sub(word(term.name), _at(term.membership.level.name))
    return _each(term.name)


def _effects(predictor: Predictor) -> Iterator[Equation]:
    if any(isinstance(term, Selected) for term in predictor.terms):
        yield Equation(sub("δ", "k"), [row(_FOLLOWS, call("Bernoulli", sub(word("inclusion"), "k")))])
    if any(isinstance(term, Neighbors) and term.amount.centre is None for term in predictor.terms):
        yield Equation(sub("m", "j"), [row("=", sub("p", "j"), word("\N{NO-BREAK SPACE}without the neighbor terms"))])
    for term in predictor.terms:
        if isinstance(term, GroupTerm):
            name = word(term.name)
            yield Equation(sub("u", name), [row(_FOLLOWS, call("Normal", "0", square(_SIGMA, name)))])
        elif isinstance(term, Dirichlet):
            measure = sub("G", word(term.by_name)) if term.by_name else row("G")
            yield Equation(word(term.name), [row(_FOLLOWS, measure)])
            cut = word(f", cut at {term.size} atoms")
            yield Equation(measure, [row(_FOLLOWS, call("DP", _ALPHA, sub("G", "0")), cut)])


def _remarks(model: BoundModel, relation: Relation, variable: Variable) -> Iterator[str]:
    if len(variable.family.predictors) > 1:
        yield "Each equation has parameters of its own, even where the symbols repeat."
    if variable.family.name == "negative_binomial":
        yield "The mean is μ, and the variance μ + μ² / shape."
    for name in correlations(model, relation, variable):
        yield f"The effects in `{name}` are jointly normal, with that correlation matrix."
    for term in (term for predictor in variable.family.predictors for term in predictor.terms):
        if isinstance(term, Dirichlet):
            none = term.by.labels[term.processes :]
            zero = f", and `{term.name}` is 0 where `{term.by_name}` is {none[0]}" if none else ""
            yield f"G₀ is the prior of `{term.atoms.name}`, {_ALPHA} is `{term.concentration.name}`{zero}."

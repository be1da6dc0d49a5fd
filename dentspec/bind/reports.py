"""`report`: arithmetic on parameters, on whole classes of them, and on earlier reports."""

from collections.abc import Callable
from functools import partial
from math import isfinite

from dentspec import expr as syntax
from dentspec.errors import DentspecError, Mistakes, suggest
from dentspec.graph.bounds import bounds, may_be_undefined
from dentspec.graph.builder import Part
from dentspec.graph.expr import Const, Expr, Position, Ref
from dentspec.graph.rewrite import rewrite
from dentspec.model.arithmetic import TESTS, translate
from dentspec.model.lowering import Lowering
from dentspec.model.prior_book import spellings
from dentspec.model.quantity import Quantity
from dentspec.model.scope import Scope
from dentspec.syntax.spec import Report


def bind(scope: Scope, mistakes: Mistakes, can_judge: Callable[[syntax.Expr], bool]) -> None:
    """In written order, except that each waits for those that it uses."""
    reports = {report.name.name: report for report in scope.spec.all(Report)}
    waiting = {name: _mentioned(report.value) & reports.keys() for name, report in reports.items()}
    bound: set[str] = set()
    while ready := next((name for name, used in waiting.items() if waiting.keys().isdisjoint(used)), None):
        if waiting.pop(ready) <= bound and can_judge(reports[ready].value):
            with mistakes:
                scope.quantities += _bind(scope, reports[ready])
                bound.add(ready)
    if waiting:
        name = reports[next(iter(waiting))].name
        mistakes.add(DentspecError(f"the report `{name}` depends on itself", name.span))


def _mentioned(source: syntax.Expr) -> set[str]:
    """The names in it that could be reports'."""
    if _is_name(source) and not isinstance(source, syntax.Binary):
        return {str(source.base if isinstance(source, syntax.Labelled) else source)}
    return set() if _is_name(source) else set().union(*map(_mentioned, source.children()))


def _is_name(source: syntax.Expr) -> bool:
    is_interaction = isinstance(source, syntax.Binary) and source.operator == ":"
    return is_interaction or isinstance(source, syntax.Name | syntax.Member | syntax.Labelled)


def _bind(scope: Scope, report: Report) -> list[Quantity]:
    name = report.name.name
    if any(quantity.base == name for quantity in scope.quantities):
        raise DentspecError(f"`{name}` already names a parameter", report.name.span)
    found: dict[str, dict[str | None, Quantity]] = {}

    def leaf(source: syntax.Expr) -> Expr | None:
        if members := _lookup(scope, source):
            found[str(source)] = members
            return Ref(str(source))
        return None

    def unknown(source: syntax.Expr) -> DentspecError:
        hint = suggest(str(source), [quantity.name for quantity in scope.quantities], "the parameters are")
        return DentspecError(f"no parameter is called `{source}`", source.span, hint)

    formula = translate(report.value, leaf, unknown, lambda ref: next(iter(found[ref.name].values())).support)
    if any(isinstance(part, Const) and not isfinite(part.value) for part in formula.walk()):
        raise DentspecError(f"`{name}` is not a finite number", report.value.span)
    classes = {tuple(members) for members in found.values() if None not in members}
    if len(classes) > 1:
        raise DentspecError("the classes in one report must have the same members", report.value.span)
    is_test = isinstance(report.value, syntax.Binary | syntax.Unary) and report.value.operator in TESTS
    quantities = []
    for label in next(iter(classes), (None,)):
        chosen = {text: members.get(None) or members[label] for text, members in found.items()}
        supports = {Ref(text): quantity.support for text, quantity in chosen.items()}
        if may_be_undefined(formula, supports.__getitem__):
            message = f"`{name}` takes a log, logit, root or power of something that can be negative or out of range"
            raise DentspecError(
                message,
                report.value.span,
                "an odds, rate or hazard ratio is `exp(...)` of a coefficient; or put that part inside `abs(...)`",
            )
        value = partial(_lower, name if label is None else f"{name}.{label}", formula, chosen)
        support = bounds(formula, supports.__getitem__)
        quantities.append(Quantity("", name, label, value, (), f"{name}_of", is_test, support))
    return quantities


def _lookup(scope: Scope, source: syntax.Expr) -> dict[str | None, Quantity]:
    """One quantity under None, or the members of a class under their labels."""
    text, forgiven = spellings(source)
    if exact := [quantity for quantity in scope.quantities if quantity.name in (text, forgiven)]:
        if not _is_name(source) and source.children() and _lookup(scope, source.children()[0]):
            hint = f"for the coefficient write {exact[0].owner}.`{exact[0].member}`; or rename its term with `as`"
            raise DentspecError(f"`{source}` is both a coefficient and a calculation", source.span, hint)
        return {None: exact[0]}
    if isinstance(source, syntax.Labelled) and str(source.base) in scope.effects:
        level, effect = scope.effects[str(source.base)]
        if source.label not in (labels := level.labels()):
            raise DentspecError(
                f"there is no {level.name} `{source.label}`", source.span, suggest(source.label, labels)
            )
        return {None: Quantity("", text, None, lambda build: effect(build, Position(labels.index(source.label))))}
    members: dict[str | None, Quantity] = {}
    for quantity in scope.quantities:
        for owner in dict.fromkeys([quantity.owner, quantity.owner.partition("[")[0], "*"]):
            own_part = quantity.name.removeprefix(f"{quantity.owner}.")
            if text in (f"{owner}.{member}" if owner else member for member in (quantity.member, *quantity.classes)):
                whole_parameter = text == quantity.base
                members[
                    quantity.label if whole_parameter else own_part if owner == quantity.owner else quantity.name
                ] = quantity
    return members


def _lower(wish: str, formula: Expr, quantities: dict[str, Quantity], build: Lowering) -> Expr:
    def declare() -> Expr:
        value = rewrite(formula, lambda e: quantities[e.name].element(build) if isinstance(e, Ref) else e)
        with build.section(Part.DERIVED, "Reported quantities"):
            return build.define(wish, (), value)

    return build.once(("report", wish), declare)

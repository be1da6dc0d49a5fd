"""A formula being bound: its algebra of `+`, `:` and `*`, and the covariates that its terms name."""

from collections.abc import Collection
from dataclasses import dataclass

from dentspec import expr as syntax
from dentspec import limits
from dentspec.data.calculator import FUNCTIONS
from dentspec.errors import DentspecError, suggest
from dentspec.model.arithmetic import TESTS
from dentspec.model.covariates import Amount, Categories, covariate
from dentspec.model.predictor import Predictor
from dentspec.model.scope import Line, Scope, Table
from dentspec.model.variable import Variable


@dataclass(frozen=True)
class Summand:
    """Expressions multiplied together; none for the intercept."""

    parts: tuple[syntax.Expr, ...]
    source: syntax.Expr
    alias: str | None = None

    @property
    def key(self) -> frozenset[str]:
        return frozenset(map(str, self.parts))

    @property
    def name(self) -> str:
        return self.alias or ":".join(map(str, self.parts)) or "Intercept"


@dataclass(eq=False)
class Formula:
    scope: Scope
    line: Line
    table: Table
    predictor: Predictor
    variable: Variable
    source: syntax.Expr
    functions: Collection[str]  # those that make terms of their own

    def is_special(self, summand: Summand) -> bool:
        """Whether it is a group effect or a call such as `offset`, and no product of covariates."""
        for part in summand.parts:
            if is_special(part, self.functions):
                if len(summand.parts) > 1:
                    raise DentspecError(f"`{part}` cannot be part of an interaction", part.span)
                return True
        return False

    def ordinary(self) -> list[Summand]:
        """Every product of covariates, in written order, those inside `select` too: they are coded together."""
        found = []
        for summand in summands(self.source):
            match summand.parts:
                case [syntax.Call(function="select", arguments=[inner])]:
                    found += summands(inner, intercept=False)
                case _:
                    found.append(summand)
        return [summand for summand in found if not self.is_special(summand)]

    def covariate(self, source: syntax.Expr) -> Amount | Categories:
        if isinstance(source, syntax.Name) and source.name == self.scope.data.tooth_column:
            return Categories(source.name, self.scope.grouping(source, self.table))
        refuse_misspelt_term(source, self.functions)
        return covariate(self.scope, self.table, source, self.variable)


def is_special(part: syntax.Expr, functions: Collection[str]) -> bool:
    is_group = isinstance(part, syntax.Binary) and part.operator in ("|", "||")
    return is_group or (isinstance(part, syntax.Call) and part.function in functions)


def refuse_misspelt_term(part: syntax.Expr, functions: Collection[str]) -> None:
    """Left to `let`'s language, `ofset(n)` would be told only of functions such as `log`."""
    if isinstance(part, syntax.Call) and part.function not in FUNCTIONS:
        hint = suggest(part.function, [*FUNCTIONS, *functions])
        if any(hint == suggest(name, [name]) for name in functions):
            raise DentspecError(f"there is no function `{part.function}`", part.span, hint)


def bare(part: syntax.Expr) -> syntax.Expr:
    """What is inside `I(...)`."""
    is_wrapped = isinstance(part, syntax.Call) and part.function == "I" and len(part.arguments) == 1
    return part.children()[0] if is_wrapped else part


def summands(formula: syntax.Expr, intercept: bool = True) -> list[Summand]:
    """The terms of a formula, the intercept first if it has one, each once."""
    found: dict[object, Summand] = {}
    for sign, source in _signed(formula):
        if isinstance(source, syntax.Number) and source.value in (0, 1):
            intercept = (source.value == 1) == (sign > 0)
            continue
        for summand in _expanded(source):
            if sign > 0:
                found.setdefault((summand.key, summand.alias), summand)
            elif found.pop((summand.key, None), None) is None:
                hint = "`-` removes a term; for a difference of columns, use `let`"
                raise DentspecError(
                    f"`{summand.name}` is not in the formula, so it cannot be removed", source.span, hint
                )
    _limit(len(found), formula)
    return [Summand((), formula)] * intercept + list(found.values())


def _signed(source: syntax.Expr, sign: int = 1) -> list[tuple[int, syntax.Expr]]:
    if isinstance(source, syntax.Unary) and source.operator == "-":
        return _signed(source.operand, -sign)
    if isinstance(source, syntax.Binary) and source.operator in ("+", "-"):
        return _signed(source.left, sign) + _signed(source.right, sign if source.operator == "+" else -sign)
    return [(sign, source)]


def _expanded(source: syntax.Expr) -> list[Summand]:
    match source:
        case syntax.Renamed(term=term, name=name):
            if len(inner := _expanded(term)) != 1:
                raise DentspecError(f"`as` names one term, and `{term}` is {len(inner)}", source.span)
            return [Summand(inner[0].parts, source, name)]
        case syntax.Binary(operator="+"):
            return summands(source, intercept=False)
        case syntax.Binary(operator=":" | "*" as operator, left=left, right=right):
            first, second = _expanded(left), _expanded(right)
            _limit(len(first) * len(second), source)
            both = [tuple({str(p): p for p in (*a.parts, *b.parts)}.values()) for a in first for b in second]
            return (first + second if operator == "*" else []) + [Summand(parts, source) for parts in both]
        case syntax.Binary(operator="/" | "-") | syntax.Binary(operator="^", left=syntax.Binary(operator="+")):
            hint = f"for arithmetic write `I({source})` or use `let`; for interactions write `a:b` or `a*b`"
            raise DentspecError(f"`{source}` is ambiguous in a formula", source.span, hint)
        case syntax.Binary(operator=operator) if operator in TESTS and any(map(_is_sum, source.children())):
            hint = (
                "put a condition in brackets of its own, as in `x + (age > 40)`; for a sum in a condition use `I(...)`"
            )
            raise DentspecError(f"`{source}` is ambiguous in a formula", source.span, hint)
        case syntax.Unary(operator="not", operand=operand) if _is_sum(operand):
            raise DentspecError(f"`{source}` is ambiguous in a formula", source.span, "write `(not a) + b`")
        case syntax.Number() | syntax.Text() | syntax.Tuple():
            hint = "only 0 and 1 may stand alone; a known amount goes in `offset(...)`"
            raise DentspecError(f"`{source}` is not a term", source.span, hint)
    return [Summand((source,), source)]


def _is_sum(source: syntax.Expr) -> bool:
    if not isinstance(source, syntax.Binary):
        return False
    return source.operator in ("+", "-", "*") or (source.operator in TESTS and any(map(_is_sum, source.children())))


def _limit(count: int, source: syntax.Expr) -> None:
    if count > limits.MAX_TERMS:
        raise DentspecError(f"this formula has over {limits.MAX_TERMS} terms, which is the limit", source.span)

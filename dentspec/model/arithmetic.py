"""A spec's arithmetic on unknowns as a graph expression, for priors, reports and imputed covariates."""

from collections.abc import Callable
from math import pi

from dentspec import expr as syntax
from dentspec.errors import DentspecError, suggest
from dentspec.graph.bounds import Bounds, bounds
from dentspec.graph.expr import Const, Expr, Ref, call, total
from dentspec.options import items

type Leaf = Callable[[syntax.Expr], Expr | None]

TESTS = ("==", "!=", "<", "<=", ">", ">=", "in", "and", "or", "not")

_FUNCTIONS = {"log": "log", "exp": "exp", "sqrt": "sqrt", "abs": "abs", "inv_logit": "ilogit", "logit": "logit"}
_OPERATORS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "+": Expr.__add__,
    "-": Expr.__sub__,
    "*": Expr.__mul__,
    "/": Expr.__truediv__,
    "^": Expr.__pow__,
    "==": lambda a, b: call("equals", a, b),
    "!=": lambda a, b: 1 - call("equals", a, b),
    "<": lambda a, b: call("less", a, b),
    ">": lambda a, b: call("less", b, a),
    "<=": lambda a, b: call("at_most", a, b),
    ">=": lambda a, b: call("at_most", b, a),
    "and": Expr.__mul__,
    "or": lambda a, b: call("max", a, b),
}


def translate(
    source: syntax.Expr, leaf: Leaf, unknown: Callable[[syntax.Expr], DentspecError], of_ref: Callable[[Ref], Bounds]
) -> Expr:
    """`leaf` sees every part first and returns None to pass; `unknown` words the error for a name nobody claims."""

    def inner(part: syntax.Expr) -> Expr:
        return translate(part, leaf, unknown, of_ref)

    def condition(part: syntax.Expr) -> Expr:
        low, high = bounds(value := inner(part), of_ref)
        if low < 0 or high > 1:
            raise DentspecError(f"`{part}` is not a condition", part.span, f"compare it, as in `{part} > 0`")
        return value

    if (claimed := leaf(source)) is not None:
        return claimed
    match source:
        case syntax.Number(value=value):
            return Const(value)
        case syntax.Name(name="pi"):
            return Const(pi)
        case syntax.Unary(operator=operator, operand=operand):
            return -inner(operand) if operator == "-" else 1 - condition(operand)
        case syntax.Binary(operator="in", left=left, right=right):
            each = [syntax.Binary(span=source.span, operator="==", left=left, right=item) for item in items(right)]
            return call("min", 1, total(map(inner, each)))
        case syntax.Binary(operator=operator, left=left, right=right) if operator in _OPERATORS:
            return _OPERATORS[operator](*map(condition if operator in ("and", "or") else inner, (left, right)))
        case syntax.Call(function="if"):
            test, yes, no = arguments(source, 3)
            return (holds := condition(test)) * inner(yes) + (1 - holds) * inner(no)
        case syntax.Call(function=function) if function in _FUNCTIONS:
            return call(_FUNCTIONS[function], inner(arguments(source, 1)[0]))
        case syntax.Call(function=function):
            hint = suggest(function, [*_FUNCTIONS, "if"], "the functions are")
            raise DentspecError(f"`{function}` is not a function that can be used here", source.span, hint)
    raise unknown(source)


def arguments(source: syntax.Call, count: int, options: bool = False) -> tuple[syntax.Expr, ...]:
    if len(source.arguments) != count or (source.options and not options):
        wanted = f"{count} argument{'' if count == 1 else 's'}{', then options' if options else ''}"
        raise DentspecError(f"`{source.function}` takes {wanted}", source.span)
    return source.arguments

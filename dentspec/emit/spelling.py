"""Expressions and statements as one line of text, with no more brackets than they need."""

import math

from dentspec.emit.bugs import Named, Range, Statement
from dentspec.emit.dialects import Dialect
from dentspec.errors import DentspecError
from dentspec.graph.expr import Call, Const, Expr, Plate, Position, Ref

_COMPARISON, _SUM, _PRODUCT, _NEGATION, _POWER, _ATOM = range(6)
# Each operator's own binding, then the weakest that may stand unbracketed on its left and on its right.
_OPERATORS = {
    "<": (_COMPARISON, _SUM, _SUM),
    "<=": (_COMPARISON, _SUM, _SUM),
    "+": (_SUM, _SUM, _SUM),
    "-": (_SUM, _SUM, _PRODUCT),
    "*": (_PRODUCT, _PRODUCT, _PRODUCT),
    "/": (_PRODUCT, _PRODUCT, _NEGATION),
    "%*%": (_PRODUCT, _ATOM, _ATOM),
}
_LINKS = {"ilogit": "logit", "phi": "probit", "icloglog": "cloglog", "exp": "log"}
_NEARLY_INFINITE = 1e308  # BUGS has no word for infinity


def spell_statement(statement: Statement, dialect: Dialect) -> str:
    left, value = spell(statement.target), statement.value
    # A lone `exp` is more often a ratio to report than a link.
    if isinstance(value, Call) and value.function in _LINKS and (statement.plates or value.function != "exp"):
        left, value = f"{_LINKS[value.function]}({left})", value.arguments[0]
    right = spell(value)
    if statement.truncated != (None, None):
        lower, upper = ("" if limit is None or math.isinf(limit) else number(limit) for limit in statement.truncated)
        right = dialect.truncation.format(law=right, lower=lower, upper=upper)
    return f"{left} {statement.relation} {right}"


def spell(expression: Expr, weakest: int = _COMPARISON) -> str:
    text, binding = _spelled(expression)
    return text if binding >= weakest else f"({text})"


def number(value: float) -> str:
    """15 significant digits, which hide the rounding of folded constants."""
    if math.isnan(value):
        raise DentspecError("a constant in the model is not a number", hint="look for 0 / 0 or the log of a negative")
    value = max(-_NEARLY_INFINITE, min(value, _NEARLY_INFINITE)) + 0.0  # adding 0 drops the sign of -0
    plain = f"{value:.15g}"
    mantissa, exponent = f"{value:.14E}".split("E")
    scientific = f"{float(mantissa)}E{int(exponent):+}"
    return scientific if "e" in plain or 0 < abs(value) < 1e-3 or len(scientific) < len(plain) else plain


def _spelled(expression: Expr) -> tuple[str, int]:
    match expression:
        case Const(value):
            return number(value), _NEGATION if value < 0 else _ATOM
        case Position(value):
            return str(value + 1), _ATOM
        case Plate(index):
            return index, _ATOM
        case Ref(name, indices):
            return f"{name}[{_listed(indices)}]" if indices else name, _ATOM
        case Range(first, last):
            return f"{spell(first, _ATOM)}:{spell(last, _ATOM)}", _ATOM
        case Named(name, value):
            return f"{name} = {spell(value)}", _ATOM
    assert isinstance(expression, Call), expression
    return _spelled_call(expression)


def _spelled_call(expression: Call) -> tuple[str, int]:
    match expression:
        case Call("negate", (operand,)):
            text = spell(operand, _PRODUCT)
            binding = _PRODUCT if isinstance(operand, Call) and operand.function in ("*", "/") else _NEGATION
            return (f"-({text})", _NEGATION) if text.startswith("-") else (f"-{text}", binding)
        case Call("pow", (base, Const(power))) if power > 0:
            return f"{spell(base, _ATOM)}^{number(power)}", _POWER
        case Call(operator, (left, right)) if operator in _OPERATORS:
            binding, on_left, on_right = _OPERATORS[operator]
            return f"{spell(left, on_left)} {operator} {spell(right, on_right)}", binding
    return f"{expression.function}({_listed(expression.arguments)})", _ATOM


def _listed(expressions: tuple[Expr, ...]) -> str:
    return ", ".join(map(spell, expressions))

"""The language of `let` and `keep`."""

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.data.columns import Factor, Numeric
from dentspec.data.comparisons import COMPARISONS, compare, days
from dentspec.data.dates import DAYS_IN
from dentspec.data.factors import as_factor
from dentspec.data.labels import from_numbers, recoded, tidy
from dentspec.data.values import Value, fault, merged, raise_faults, within
from dentspec.dental.numbering import FACTORS
from dentspec.errors import DentspecError, counted, suggest
from dentspec.expr import Binary, Call, Expr, Member, Name, Number, Text, Unary
from dentspec.options import items

if TYPE_CHECKING:
    from dentspec.data.scope import Scope

_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_MATHS = {"log": np.log, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
SUMMARIES = ("center", "scale")  # these need to know the kept rows
# With how many arguments each takes.
FUNCTIONS = (
    dict.fromkeys((*_MATHS, *SUMMARIES, "present", "factor", *FACTORS), 1) | dict.fromkeys(DAYS_IN, 2) | {"if": 3}
)


class Calculator:
    """Evaluates on every row, kept or not. Inside `let x = ...`, `own` is x, and means the recorded column."""

    def __init__(self, scope: "Scope", own: str | None = None) -> None:
        self._scope, self._own, self._is_new = scope, own, scope.fitted is not scope

    def value(self, expr: Expr) -> Value:
        size = self._scope.table.size
        match expr:
            case Name():
                return self._scope.recorded(expr) if expr.name == self._own else self._scope.value(expr)
            case Number():
                return Value(Numeric(np.full(size, expr.value)))
            case Text():
                return Value(recoded(np.zeros(size, dtype=np.int64), [tidy(expr.value) or None]))
            case Unary(operator="-"):
                return self._maths(expr, np.negative, expr.operand)
            case Unary():
                truth, operand = self.condition(expr.operand)
                return Value(Numeric(1 - truth), operand.faults)
            case Binary(operator="and" | "or"):
                return _logic(expr.operator, self.condition(expr.left)[1], self.condition(expr.right)[1])
            case Binary(operator=sign) if sign in COMPARISONS or sign == "in":
                left, partial = (expr.left, self.value(expr.left)), self._scope.may_lack_labels
                sign, others = ("==", items(expr.right)) if sign == "in" else (sign, (expr.right,))
                tests = (compare(sign, left, (other, self.value(other)), partial) for other in others)
                return reduce(lambda a, b: _logic("or", a, b), tests)
            case Binary(operator=sign) if sign in _ARITHMETIC:
                return self._arithmetic(expr)
            case Call():
                return self._call(expr)
        raise DentspecError(f"`{expr}` cannot be calculated from columns", expr.span, _dotted_hint(expr))

    def condition(self, expr: Expr) -> tuple[Floats, Value]:
        """0, 1 or blank."""
        value = self.value(expr)
        numbers = value.numbers(expr)
        other = (numbers != 0) & (numbers != 1) & ~np.isnan(numbers)
        hint = f"compare it with something, as in `{expr} > 0`"
        faults = fault(other, self._error(f"`{expr}` is not a condition: it is neither 0 nor 1", expr, hint))
        truth = np.where(other, np.nan, numbers)
        return truth, Value(Numeric(truth), merged(value.faults, faults))

    def _error(self, message: str, expr: Expr, hint: str) -> Callable[[Ints], DentspecError]:
        return lambda rows: self._scope.table.origin.error(message, rows, expr.span, hint)

    def _maths(self, expr: Expr, function: Callable[..., Floats], *operands: Expr) -> Value:
        values = [self.value(operand) for operand in operands]
        return self._checked(expr, function, [v.numbers(e) for v, e in zip(values, operands, strict=True)], values)

    def _checked(
        self,
        expr: Expr,
        function: Callable[..., Floats],
        inputs: list[Floats],
        values: list[Value],
        dated: bool = False,
    ) -> Value:
        with np.errstate(all="ignore"):
            result = function(*inputs)
        blank, finite = np.isnan(np.stack(inputs)).any(axis=0), np.isfinite(np.stack(inputs)).all(axis=0)
        bad = ~blank & (np.isnan(result) | (np.isinf(result) & finite))
        error = self._error(f"`{expr}` has no finite value", expr, "guard it with `if(...)`, or `keep` other rows")
        faults = merged(*(value.faults for value in values), fault(bad, error))
        return Value(Numeric(np.where(blank | bad, np.nan, result)), faults, dated)

    def _arithmetic(self, expr: Binary) -> Value:
        left, right, sign = self.value(expr.left), self.value(expr.right), expr.operator
        dated = False
        if sign == "-" and (right.dated or (left.dated and isinstance(expr.right, Text))):
            inputs = [days(expr.left, left), days(expr.right, right)]
        elif sign in "+-" and left.dated:
            inputs, dated = [days(expr.left, left), right.numbers(expr.right)], True
        else:
            inputs = [left.numbers(expr.left), right.numbers(expr.right)]
        return self._checked(expr, _ARITHMETIC[sign], inputs, [left, right], dated)

    def _call(self, call: Call) -> Value:
        name, arguments = call.function, call.arguments
        if name not in FUNCTIONS:
            raise DentspecError(
                f"there is no function `{name}`", call.span, suggest(name, FUNCTIONS, "the functions are")
            )
        if len(arguments) != FUNCTIONS[name] or call.options:
            raise DentspecError(f"`{name}` takes {counted(FUNCTIONS[name], 'argument')} and no options", call.span)
        if name in _MATHS:
            return self._maths(call, _MATHS[name], *arguments)
        if name in FACTORS:
            anatomy, labels = FACTORS[name]
            fdi, faults = self._scope.fdi(arguments[0])
            return Value(Factor(np.where(fdi < 0, -1, anatomy(fdi)), labels), faults)
        if name == "if":
            return self._choice(call)
        values = [self.value(argument) for argument in arguments]
        if name in DAYS_IN:
            dates = [days(*pair) for pair in zip(arguments, values, strict=True)]
            return self._checked(call, lambda start, end: (end - start) / DAYS_IN[name], dates, values)
        if name == "present":
            value = values[0]
            if value.cells and value.faults:  # a word among numbers is there, whatever it means
                value = Value(value.cells.spellings)
            return Value(Numeric((~value.column.blank).astype(np.float64)), value.faults)
        return as_factor(values[0], arguments[0]) if name == "factor" else self._standardized(call, values[0])

    def _choice(self, call: Call) -> Value:
        test, *branches = call.arguments
        truth, condition = self.condition(test)
        a, b = map(self.value, branches)
        faults = merged(condition.faults, within(a.faults, truth == 1), within(b.faults, truth == 0))
        cases = [truth == 1, truth == 0]
        if a.dated or b.dated:
            return Value(Numeric(np.select(cases, [days(branches[0], a), days(branches[1], b)], np.nan)), faults, True)
        if isinstance(a.column, Numeric) and isinstance(b.column, Numeric):
            return Value(Numeric(np.select(cases, [a.column.values, b.column.values], np.nan)), faults)
        x, y = (from_numbers(c.values) if isinstance(c, Numeric) else c for c in (a.column, b.column))
        codes = np.select(cases, [x.codes, np.where(y.blank, -1, y.codes + len(x.labels))], -1)
        labels = x.labels + y.labels
        # Every label stays known, so that a comparison with one that no row has is no error.
        known = recoded(np.arange(len(labels)), labels)
        return Value(Factor(np.append(known.codes, -1)[codes], known.labels), faults)

    def _standardized(self, call: Call, value: Value) -> Value:
        kept, numbers = self._scope.fitted.kept, value.numbers(call.arguments[0])
        if kept is None:
            message = f"`keep` and `count` cannot depend on `{call}`, which is calculated from the kept rows"
            raise DentspecError(message, call.span, "compare the column with a fixed number")
        fitted = Calculator(self._scope.fitted, self._own).value(call.arguments[0]) if self._is_new else value
        raise_faults(fitted.faults, kept)
        known = fitted.numbers(call.arguments[0])[kept]
        if np.isinf(known).any():
            raise self._error(f"`{call}` has no finite value", call, "make Inf a blank")(kept[np.isinf(known)])
        known = known[~np.isnan(known)]
        if len(known) == 0 or (call.function == "scale" and np.ptp(known) == 0):
            raise DentspecError(f"`{call}` is undefined: `{call.arguments[0]}` does not vary", call.span)
        return Value(
            Numeric((numbers - known.mean()) / (known.std(ddof=1) if call.function == "scale" else 1)), value.faults
        )


def _logic(word: str, left: Value, right: Value) -> Value:
    """One side that decides the answer does so even if the other is blank or at fault."""
    assert isinstance(left.column, Numeric) and isinstance(right.column, Numeric)
    a, b, decisive = left.column.values, right.column.values, float(word == "or")
    result = np.where((a == decisive) | (b == decisive), decisive, np.where(np.isnan(a), a, b))
    doubted = reduce(np.logical_or, left.faults.values(), np.zeros(len(a), dtype=bool))
    faults = merged(within(left.faults, b != decisive), within(right.faults, (a != decisive) | doubted))
    return Value(Numeric(result), faults)


def _dotted_hint(expr: Expr) -> str | None:
    return f"put a name that has a dot in backticks: `{expr}`" if isinstance(expr, Member) else None

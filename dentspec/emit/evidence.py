"""Evidence that BUGS can state only through made-up observations: factors, and censoring."""

from collections.abc import Iterator

from dentspec.emit.bugs import Range, Statement, apply
from dentspec.emit.expressions import Expressions
from dentspec.emit.spelling import number
from dentspec.emit.tables import Tables
from dentspec.graph.expr import ONE, ZERO, Call, Const, Expr, Position, Ref, total
from dentspec.graph.nodes import Factor, Stochastic

# Above the log density of any one unit (a double ends at exp(710)), yet small enough to cost only 1e-11 in rounding.
LOG_DENSITY_CEILING = 1e5


def factor(node: Factor, expressions: Expressions, tables: Tables) -> Statement:
    weight = expressions.translate(node.weight)
    match expressions.translate(node.log_value):
        case Call("log", (p,)) if node.is_probability and weight == ONE:
            observed, law = ONE, apply("dbern", p)
            note = "Ones trick: the data hold 1 here, so dbern(p) contributes p."
        case Call("log", (p,)) if node.is_probability:
            observed, law = node.weight, apply("dbin", p, weight)
            note = "Ones trick: the data hold n here, so dbin(p, n) contributes p^n."
        case log_value:
            ceiling = 0.0 if node.is_probability else LOG_DENSITY_CEILING
            observed, law = ZERO, apply("dpois", weight * subtracted(ceiling, log_value))
            note = "Zeros trick: the data hold 0 here, so dpois(x) contributes exp(-x)."
            if ceiling:
                note += (
                    f"\nThe constant {number(ceiling)} keeps x positive where a density exceeds 1; it moves no draw."
                )
    tables.observe(node.target, observed)
    return Statement(node.target, "~", law, notes=(note,))


def subtracted(constant: float, expression: Expr) -> Expr:
    """`constant - expression` with its negations cancelled, since each would be a node in JAGS."""
    terms = [(True, Const(constant)), *_signed_terms(expression, positive=False)]
    added = total(term for positive, term in terms if positive)
    return total([added, *(-term for positive, term in terms if not positive)])


def _signed_terms(expression: Expr, positive: bool) -> Iterator[tuple[bool, Expr]]:
    match expression:
        case Call("+" | "-" as sign, (left, right)):
            yield from _signed_terms(left, positive)
            yield from _signed_terms(right, positive == (sign == "+"))
        case Call("negate", (operand,)):
            yield from _signed_terms(operand, not positive)
        case _:
            kept, size = _unsigned(expression)
            yield positive == kept, size


def _unsigned(term: Expr) -> tuple[bool, Expr]:
    """Whether `term` keeps its sign once the minus signs of its factors are gone, and what is left."""
    match term:
        case Const(value) if value < 0:
            return False, Const(-value)
        case Call("negate", (operand,)):
            kept, size = _unsigned(operand)
            return not kept, size
        case Call("*" | "/" as operator, (left, right)):
            (left_kept, left), (right_kept, right) = _unsigned(left), _unsigned(right)
            return left_kept == right_kept, Call(operator, (left, right))
    return True, term


def censoring(node: Stochastic, expressions: Expressions, tables: Tables) -> Iterator[Statement]:
    value, above, below = node.target, node.above, node.below

    def evidence(suffix: str, limits: Expr, observed: int, meaning: str) -> Statement:
        target = Ref(tables.new_name(f"{value.name}.{suffix}"), value.indices)
        tables.observe(target, Const(observed))
        note = f"{target.name} is {observed} in the data: {value.name} lies {meaning}."
        return Statement(target, "~", apply("dinterval", value, limits), notes=(note,))

    if above is not None and below is not None and tables.is_fixed(above) and tables.is_fixed(below):
        limits = Ref(tables.new_name(f"{value.name}.limits"))
        tables.observe(limits.at(*value.indices, Position(0)), above)
        tables.observe(limits.at(*value.indices, Position(1)), below)
        both = limits.at(*value.indices, Range(Position(0), Position(1)))
        yield evidence("between", both, 1, "between its two limits")
        return
    for side, limit, observed in (("above", above, 1), ("below", below, 0)):
        if limit is None:
            continue
        limit = expressions.translate(limit)
        if isinstance(limit, Call):  # NIMBLE takes no expression as a limit
            named = Ref(tables.new_name(f"{value.name}.limit"), value.indices)
            yield Statement(named, "<-", limit)
            limit = named
        yield evidence(side, limit, observed, f"{side} its limit")

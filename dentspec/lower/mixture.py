"""A sum over two states as a plain probability, where all that it weighs is a few yes-or-no readings."""

from collections.abc import Iterator

from dentspec.graph.expr import ONE, ZERO, Call, Expr, Law, LogDensity, Ref, exp, product
from dentspec.lower.row import LogSumExp

_MOST_READINGS = 12  # their product is then far from underflow


def as_probability(row: Expr) -> Expr | None:
    """`exp(row)`, if it can be had with no logarithms. Those cost JAGS several times the rest."""
    if not isinstance(row, LogSumExp) or len(row.terms) != 2:
        return None
    (*if_absent, absent), (*if_present, present) = (list(_summands(term)) for term in row.terms)
    if not isinstance(present, LogDensity) or present.law.name != "bernoulli" or present.value != ONE:
        return None
    sides = [[_chance(part) for part in side] for side in (if_absent, if_present)]
    if absent != LogDensity(ZERO, present.law) or any(None in side or len(side) > _MOST_READINGS for side in sides):
        return None
    low, high = (product(filter(None, side)) for side in sides)
    return low + (high - low) * present.law.arguments[0]


def _summands(expression: Expr) -> Iterator[Expr]:
    if isinstance(expression, Call) and expression.function == "+":
        for argument in expression.arguments:
            yield from _summands(argument)
    else:
        yield expression


def _chance(log_chance: Expr) -> Expr | None:
    match log_chance:
        case LogDensity(_, Law("bernoulli")):
            return exp(log_chance)
        case Call("*", (Ref() as times, LogDensity(_, Law("bernoulli")) as each)):
            return exp(each) ** times
    return None

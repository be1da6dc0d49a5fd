"""A row's log-likelihood as a sum of products, so that as little as possible is computed for each row.

Terms that two states share cancel in their difference, scalars move out of sums and exponentials, and the slopes of a
predictor become one matrix product.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from dentspec.emit.rows import Kind, Rows
from dentspec.graph.expr import Call, Const, Expr, LogDensity, Ref, call, exp, log, product, total
from dentspec.lower.densities import written_out
from dentspec.lower.ranges import RangedFactor
from dentspec.lower.row import LogSumExp

type Product = tuple[Expr, ...]
type Terms = dict[Product, float]

# Its exponential is exactly 0, and unlike the log of 0 it can be subtracted.
IMPOSSIBLE = Const(-1e6)
_FAR_FROM_ZERO = 4  # sds of a covariate
_LOGS = ("log", "log1mexp", "log_phi_between")


@dataclass(frozen=True)
class Linear(Expr):
    """Columns of data times their slopes."""

    name: str
    columns: tuple[Expr, ...]
    slopes: tuple[Expr, ...]

    def children(self) -> tuple[Expr, ...]:
        return *self.columns, *self.slopes


@dataclass(frozen=True)
class Sum(Expr):
    """Terms that stay together, as the argument of a function does."""

    terms: tuple[tuple[Product, float], ...]
    name: str = ""

    def children(self) -> tuple[Expr, ...]:
        return tuple(part for parts, _ in self.terms for part in parts)


@dataclass(frozen=True)
class Tabled(Expr):
    """A function of so few patterns of data that it is computed once for each."""

    value: Expr

    def children(self) -> tuple[Expr, ...]:
        return (self.value,)


def added(*sums: Terms) -> Terms:
    result = defaultdict[Product, float](float)
    for terms in sums:
        for parts, size in terms.items():
            result[parts] += size
    return {parts: size for parts, size in result.items() if size}


def scaled(terms: Terms, by: float) -> Terms:
    return {parts: by * size for parts, size in terms.items()}


def multiplied(left: Terms, right: Terms) -> Terms:
    return added(*({(*a, *b): x * y} for a, x in left.items() for b, y in right.items()))


def as_expression(terms: Iterable[tuple[Product, float]]) -> Expr:
    ordered = sorted(terms, key=lambda term: term[1] < 0)
    return total(product([Const(abs(size)), *parts]) * (1 if size > 0 else -1) for parts, size in ordered)


class Algebra:
    def __init__(self, node: RangedFactor, rows: Rows) -> None:
        self._rows, self._names, self._stem = rows, dict(node.names), node.target.name.removesuffix(".fit")
        self._known: dict[Expr, Terms] = {}

    def terms(self, expression: Expr) -> Terms:
        if expression not in self._known:
            terms = self._expanded(expression)
            name = self._names.get(expression)
            self._known[expression] = self._with_matrix(terms, name) if name else terms
        return self._known[expression]

    def of_kind(self, parts: Product, *kinds: Kind) -> Product:
        return tuple(part for part in parts if self._rows.kind(part) in kinds)

    def _expanded(self, expression: Expr) -> Terms:
        kind = self._rows.kind(expression)
        match expression:
            case Const(value):
                return added({(): value})
            case LogSumExp(terms):
                return self._log_sum_exp(list(map(self.terms, terms)))
            case Call("+" | "-" as sign, (left, right)) if kind != Kind.COLUMN:
                return added(self.terms(left), scaled(self.terms(right), 1 if sign == "+" else -1))
            case Call("negate", (operand,)):
                return scaled(self.terms(operand), -1)
            case Call("*", (left, right)) if kind != Kind.COLUMN:
                return self._product(*sorted((self.terms(left), self.terms(right)), key=len))
            case Call("/", (left, right)) if kind == Kind.VECTOR and self._rows.kind(right) != Kind.VECTOR:
                return self.terms(left * (1 / right))
            case Call() | LogDensity() if kind == Kind.VECTOR and self._has_few_patterns(expression):
                return {(Tabled(expression),): 1}
            case LogDensity() if kind != Kind.SCALAR:
                return self.terms(written_out(expression))
            case Call("exp", (operand,)) if kind == Kind.VECTOR:
                return self._exponential(self.terms(operand))
            case Call(function, arguments) if kind == Kind.VECTOR:
                inside = (_together(self.terms(part), self._names.get(part, "")) for part in arguments)
                return {(Call(function, tuple(inside)),): 1}
        return {(expression,): 1}

    def _product(self, shorter: Terms, longer: Terms) -> Terms:
        """Multiplied out, unless that would repeat the work on a vector."""
        is_heavy = [any(self.of_kind(parts, Kind.VECTOR) for parts in side) for side in (shorter, longer)]
        if all(is_heavy) or (len(shorter) > 1 and not any(is_heavy)):
            shorter, longer = _as_one_term(shorter), _as_one_term(longer)
        return multiplied(shorter, longer)

    def _has_few_patterns(self, expression: Expr) -> bool:
        is_scalar_code = not any(isinstance(part, LogSumExp) for part in expression.walk())
        return is_scalar_code and self._rows.patterns(frozenset(self._rows.columns(expression))) is not None

    def _with_matrix(self, terms: Terms, name: str) -> Terms:
        slopes, rest = defaultdict[Expr, Terms](dict), dict(terms)
        for parts, size in terms.items():
            slope, columns = self.of_kind(parts, Kind.SCALAR), self.of_kind(parts, Kind.COLUMN)
            if slope and columns and len(slope) + len(columns) == len(parts):
                slopes[product(columns)][slope] = size
                del rest[parts]
        if len(slopes) < 2:
            return terms
        return {(Linear(name, tuple(slopes), tuple(as_expression(s.items()) for s in slopes.values())),): 1, **rest}

    def _exponential(self, terms: Terms) -> Terms:
        """exp(a + v) as exp(a) * exp(v), unless a and v may be large and cancel."""
        varying = {parts: size for parts, size in terms.items() if self.of_kind(parts, Kind.COLUMN, Kind.VECTOR)}
        scalar = as_expression(term for term in terms.items() if term[0] not in varying)
        if not varying:
            return self.terms(exp(scalar))
        if any(self._is_far_from_zero(part) for parts in varying if len(parts) > 1 for part in parts) or any(
            self._is_far_from_zero(part) for parts in varying for part in parts if isinstance(part, Linear)
        ):
            return {(exp(_together(terms)),): 1}
        return multiplied(self.terms(exp(scalar)), {(exp(_together(varying)),): 1})

    def _is_far_from_zero(self, part: Expr) -> bool:
        if isinstance(part, Linear):
            return any(map(self._is_far_from_zero, part.columns))
        if self._rows.kind(part) != Kind.COLUMN:
            return False
        values = self._rows.values(part)
        return bool(abs(values.mean()) > _FAR_FROM_ZERO * values.std())

    def _log_sum_exp(self, states: list[Terms]) -> Terms:
        shared = {parts: size for parts, size in states[0].items() if all(s.get(parts) == size for s in states)}
        states = [added(state, scaled(shared, -1)) for state in states]
        states = [{tuple(map(self._floored, parts)): size for parts, size in state.items()} for state in states]
        if len(states) == 2 and not any(_may_be_infinite(part) for s in states for parts in s for part in parts):
            difference = _together(added(states[1], scaled(states[0], -1)), f"{self._stem}.posterior_log_odds")
            return added(shared, states[0], {(Call("softplus", (difference,)),): 1})
        each = [_together(state, f"{self._stem}.state{number}") for number, state in enumerate(states, 1)]
        largest = Sum((((reduce(lambda a, b: Call("max", (a, b)), each),), 1),), f"{self._stem}.largest")
        weights = (exp(Sum((((state,), 1), ((largest,), -1)))) for state in each)
        return added(shared, {(largest,): 1, (log(Sum(tuple(((weight,), 1) for weight in weights))),): 1})

    def _floored(self, part: Expr) -> Expr:
        if isinstance(part, Tabled) and _may_be_infinite(part.value):
            return Tabled(call("max", part.value, IMPOSSIBLE))
        return (
            call("max", part, IMPOSSIBLE) if self._rows.kind(part) != Kind.VECTOR and _may_be_infinite(part) else part
        )


def _as_one_term(terms: Terms) -> Terms:
    return {(_together(terms),): 1} if len(terms) > 1 else terms


def _together(terms: Terms, name: str = "") -> Expr:
    match list(terms.items()):
        case []:
            return Const(0.0)
        case [((), size)]:
            return Const(size)
        case [((only,), 1)]:
            return only
    return Sum(tuple(terms.items()), name)


def _may_be_infinite(part: Expr) -> bool:
    """Whether it is the log of what may be 0: not of a parameter itself, nor of 1 plus a multiple of an exponential."""
    match part:
        case Call("log", (Ref(_, ()),)):
            return False
        case Call("log", (Sum(((one, 1), (others, size))),)) if not one and size > 0:
            return not all(isinstance(other, Call) and other.function in ("exp", "/") for other in others)
    return isinstance(part, LogDensity) or (isinstance(part, Call) and part.function in _LOGS)

"""A ranged factor as JAGS statements about vectors, with one zeros trick for each range of rows."""

from collections import defaultdict
from dataclasses import replace
from functools import reduce
from typing import Literal

import numpy as np

from dentspec.emit.algebra import Algebra, Linear, Product, Sum, Tabled, Terms, added, as_expression, multiplied
from dentspec.emit.bugs import Range, Statement, apply
from dentspec.emit.evidence import LOG_DENSITY_CEILING, subtracted
from dentspec.emit.expressions import Expressions
from dentspec.emit.rows import Kind, Rows
from dentspec.emit.spelling import spell
from dentspec.emit.tables import Tables
from dentspec.graph.expr import ZERO, Call, Const, Expr, Position, Ref, call, log, product, total
from dentspec.lower.ranges import RangedFactor
from dentspec.lower.row import LogSumExp

_WHY = "JAGS is several times faster on vectors than on one node per row, so it takes a range of rows at a time."
_EXP = "exp() takes no vector, hence pow(exp(1), x)."
_SOFTPLUS = "log(1 + exp(x)) is written with abs(x), so that it cannot overflow."
_TRICK = "Zeros trick: the data hold 0 here, so dpois(x) contributes exp(-x). The constant keeps x positive."


class Vectors:
    def __init__(self, node: RangedFactor, expressions: Expressions, tables: Tables) -> None:
        self._node, self._expressions, self._tables = node, expressions, tables
        self._rows = Rows(node, tables)
        self._algebra = Algebra(node, self._rows)
        self._before: list[Statement] = []  # what all ranges share
        self._inside: list[Statement] = []
        self._written: dict[Expr, Expr] = {}
        self._notes: list[str] = []
        self._explained: set[str] = set()

    def statements(self) -> list[Statement]:
        node, rows = self._node, self._rows
        value = self._summed(multiplied(self._algebra.terms(node.weight), self._algebra.terms(node.row)))
        # A log probability exceeds 0 only by rounding.
        ceiling = 1.0 if node.is_probability else LOG_DENSITY_CEILING * float(rows.per_range(node.weight).max())
        target = node.target.at(rows.loop)
        self._tables.observe(target, ZERO)
        self._add(target, "~", apply("dpois", subtracted(ceiling, value)), _TRICK)
        first, *rest = self._inside
        groups = " and ".join(dict.fromkeys(index.name for index, _ in node.split if isinstance(index, Ref)))
        why = f"{_WHY} The rows are sorted by {groups}, so that one effect touches few ranges." if groups else _WHY
        return [*self._before, replace(first, notes=(why, *first.notes)), *rest]

    def _summed(self, terms: Terms) -> Expr:
        """The total over a range."""
        alike = defaultdict[tuple[Product, Product], Terms](dict)
        for parts, size in self._with_tables(terms).items():
            scalars, columns, vectors = (self._algebra.of_kind(parts, kind) for kind in Kind)
            alike[columns, vectors][scalars] = size
        return total(self._times(self._scalar(as_expression(s.items())), self._sum(*key)) for key, s in alike.items())

    def _times(self, scalar: Expr, value: Expr) -> Expr:
        is_negated = isinstance(scalar, Call) and scalar.function == "negate"
        return -(-scalar * value) if is_negated else scalar * value

    def _sum(self, columns: Product, vectors: Product) -> Expr:
        if not columns and not vectors:
            return self._tables.add("n_in_range", self._rows.per_range(Const(1.0))).at(self._rows.loop)
        match columns, vectors:
            case (), (Call("softplus", (operand,)),):
                return self._sum_of_softplus(self._softplus_of(operand))
        sides = [product(map(self._vector, side)) for side in (columns, vectors) if side]
        return apply("inprod" if len(sides) == 2 else "sum", *sides)

    def _sum_of_softplus(self, x: Expr) -> Expr:
        value = (apply("sum", x) + apply("sum", call("abs", x))) / 2 + log(apply("prod", _one_plus_tail(x)))
        if not isinstance(x, Ref):
            return value
        target = Ref(self._tables.new_name(f"{x.name}.log1pexp"), (self._rows.loop,))
        return self._add(target, "<-", value, f"The sum of log(1 + exp({x.name})).")

    def _scalar(self, expression: Expr) -> Expr:
        return self._expressions.translate(self._rows.of_range(_plain(expression)))

    def _vector(self, expression: Expr) -> Expr:
        if self._rows.kind(expression) == Kind.SCALAR:
            return self._scalar(expression)
        if expression not in self._written:
            self._written[expression] = self._new_vector(expression)
        return self._written[expression]

    def _new_vector(self, expression: Expr) -> Expr:
        match expression:
            case Linear():
                return self._matrix_product(expression)
            case Tabled(value):
                return self._table(value)
            case Sum(terms, name):
                value = self._sum_of_vectors(added(*({parts: size} for parts, size in terms)))
                return self._named(name, value) if name else value
            case Call(function, arguments):
                return self._function(function, *arguments)
            case Ref(name, indices) if self._tables.is_node(name):
                return Ref(name, tuple(map(self._vector, indices)))
        return self._rows.vector(expression)

    def _sum_of_vectors(self, terms: Terms) -> Expr:
        """Scalars come first and vectors last, since JAGS works from left to right."""
        alike = defaultdict[Product, dict[Product, Terms]](lambda: defaultdict(dict))
        for parts, size in self._with_tables(terms).items():
            scalars, columns, vectors = (self._algebra.of_kind(parts, kind) for kind in Kind)
            alike[vectors][columns][scalars] = size

        def multiplier(by_columns: dict[Product, Terms]) -> Expr:
            return total(
                self._times(
                    self._scalar(as_expression(by_columns[columns].items())), product(map(self._vector, columns))
                )
                for columns in sorted(by_columns, key=len)
            )

        return total(
            self._times(multiplier(alike[vectors]), product(map(self._vector, vectors)))
            for vectors in sorted(alike, key=len)
        )

    def _function(self, function: str, *arguments: Expr) -> Expr:
        if function == "softplus":
            x = self._softplus_of(*arguments)
            return (x + call("abs", x)) / 2 + log(_one_plus_tail(x))
        x, *others = map(self._vector, arguments)
        match function:
            case "exp":
                self._explain(_EXP)
                return self._named(f"{x.name}.exp", _exp(x)) if isinstance(x, Ref) else _exp(x)
            case "log" if isinstance(x, Call) and self._rows.kind(arguments[0]) == Kind.VECTOR:
                return self._named(f"{self._node.target.name}.log_term", log(x))
            case "ilogit":
                return apply("plogis", x, 0, 1)
            case "phi":
                return apply("pnorm", x, 0, 1)
            case "icloglog":
                return apply("pexp", _exp(x), 1)
        return _elementwise(self._expressions.call(function, x, *others))

    def _softplus_of(self, operand: Expr) -> Expr:
        x = self._vector(operand)
        self._explain(_SOFTPLUS, _EXP)
        return x

    def _explain(self, *idioms: str) -> None:
        self._notes += [idiom for idiom in idioms if idiom not in self._explained]
        self._explained.update(idioms)

    def _add(self, target: Ref, relation: Literal["<-", "~"], value: Expr, note: str) -> Ref:
        """A statement in the loop over ranges, under the notes that were waiting for it."""
        self._inside.append(Statement(target, relation, value, notes=(note, *self._notes)))
        self._notes.clear()
        return target

    def _named(self, wish: str, value: Expr, note: str = "") -> Ref:
        return self._add(Ref(self._tables.new_name(wish), (self._rows.span,)), "<-", value, note)

    def _matrix_product(self, linear: Linear) -> Ref:
        stem, rows = linear.name.removesuffix("_base"), self._rows
        matrix = self._tables.add(f"{stem}.X", np.column_stack([rows.values(column) for column in linear.columns]))
        across = Range(Position(0), Position(len(linear.columns) - 1))
        slopes: Expr = apply("c", *map(self._scalar, linear.slopes))
        if rows.loop not in slopes.walk():
            self._before.append(Statement(Ref(self._tables.new_name(f"{stem}.slopes"), (across,)), "<-", slopes))
            slopes = self._before[-1].target
        listed = ", ".join(spell(column).replace(f"[{rows.plate.index}]", "") for column in linear.columns)
        note = f"The columns of {matrix.name} are {listed}."
        return self._named(f"{stem}.Xb", apply("%*%", matrix.at(rows.span, across), slopes), note)

    def _with_tables(self, terms: Terms) -> Terms:
        """The terms that depend on the same few patterns of data, as one table."""
        alike, rest = defaultdict[frozenset[Expr], Terms](dict), dict(terms)
        for parts, size in terms.items():
            vectors = self._algebra.of_kind(parts, Kind.VECTOR)
            columns = frozenset(column for part in parts for column in self._rows.columns(part))
            if vectors and all(isinstance(part, Tabled) for part in vectors) and self._rows.patterns(columns):
                alike[columns][parts] = size
                del rest[parts]
        return rest | {(Tabled(_plain(as_expression(same.items()))),): 1 for same in alike.values()}

    def _table(self, value: Expr) -> Ref:
        rows, columns = self._rows, dict.fromkeys(self._rows.columns(value))
        patterns = rows.patterns(frozenset(columns))
        assert patterns is not None
        names = [column.name for column in columns if isinstance(column, Ref)]
        stem, (codes, examples) = names[-1], patterns
        loop = rows.new_plate("k", len(examples), f"{stem}.patterns")
        target = Ref(self._tables.new_name(f"{stem}.term"), (loop,))
        note = f"This depends on a row only through {' and '.join(names)}, so it is computed once for each pattern."
        scalar = self._expressions.translate(rows.of_examples(value, examples, loop, "distinct"))
        self._before.append(Statement(target, "<-", scalar, notes=(note,)))
        return target.at(self._tables.add(f"{stem}.pattern", codes).at(rows.span))


def _exp(x: Expr) -> Expr:
    return apply("pow", apply("exp", 1), x)


def _one_plus_tail(x: Expr) -> Expr:
    return 1 + apply("pow", apply("exp", -1), call("abs", x))


def _elementwise(expression: Expr) -> Expr:
    """On vectors, JAGS's `max` and `min` would give one number."""
    if not isinstance(expression, Call):
        return expression
    arguments = tuple(map(_elementwise, expression.arguments))
    if expression.function in ("max", "min") and len(arguments) == 2:
        smaller, larger = arguments if expression.function == "min" else reversed(arguments)
        return apply("ifelse", apply("<", smaller, larger), *arguments)
    return Call(expression.function, arguments)


def _plain(expression: Expr) -> Expr:
    """In the graph's own terms."""
    match expression:
        case Tabled(value):
            return value
        case LogSumExp(terms):
            return reduce(lambda a, b: a + call("softplus", b - a), map(_plain, terms))
        case Sum(terms):
            return _plain(as_expression(terms))
        case Call(function, arguments):
            return call(function, *map(_plain, arguments))
    return expression

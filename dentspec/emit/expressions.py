"""The graph's expressions in terms of the functions that BUGS has."""

import math

from dentspec.emit.bugs import Range, Statement, apply, plates_among, span, with_index
from dentspec.emit.dialects import Dialect
from dentspec.emit.tables import Tables
from dentspec.graph.expr import (
    ONE,
    ZERO,
    Along,
    Call,
    Const,
    Expr,
    Law,
    LogDensity,
    Plate,
    Position,
    Reduce,
    Ref,
    SumRange,
    call,
    exp,
    log,
)

_RENAMED = {"log_gamma": "loggam", "less": "<", "at_most": "<="}


class Expressions:
    """Translates the expressions of the statement that defines `owner`, which may need `helpers` before it."""

    def __init__(self, owner: Ref, dialect: Dialect, tables: Tables) -> None:
        self._owner, self._dialect, self._tables = owner, dialect, tables
        self.helpers: list[Statement] = []
        self.explanations: list[str] = []

    def translate(self, expression: Expr) -> Expr:
        match expression:
            case Ref(name, indices):
                places = tuple(map(self._index, indices, self._tables.shape(name)))
                return self._tables.only_index(name) or Ref(name, places)
            case Along(element, over):
                return self.translate(with_index(element, over, span(over)))
            case Reduce():
                return self._reduction(expression)
            case SumRange(element, over, first, last):
                if over.size == 1:
                    return self.translate(with_index(element, over, Position(over.start)))
                between = Range(self.translate(first), self.translate(last))
                return apply("sum", self.translate(with_index(element, over, between)))
            case LogDensity(value, law):
                return self._density(value, law, logged=True)
            case Call("exp", (LogDensity(value, law),)):
                return self._density(value, law, logged=False)
            case Call(function, arguments):
                return self.call(function, *map(self.translate, arguments))
        return expression

    def law(self, law: Law) -> Law:
        return Law(law.name, tuple(map(self.translate, law.arguments)))

    def _index(self, index: Expr, length: int) -> Expr:
        if length == 1 and isinstance(index, Ref):  # NIMBLE cannot look up an unknown position among one
            return Position(0)
        # Arithmetic on a fixed position folds to a constant.
        return Position(int(index.value)) if isinstance(index, Const) else self.translate(index)

    def call(self, function: str, *arguments: Expr) -> Expr:
        """The arguments are translated already."""
        match function, arguments:
            case "softplus", (x,):
                return call("max", x, 0) + _log_one_plus_exp_of_minus(x)
            case "log1mexp", (x,):
                self.explanations.append("pexp(x, 1) is 1 - exp(-x), and stays accurate where x is small.")
                return log(apply("pexp", x, 1))
            case "log_phi_between", (lower, upper):
                return log(self._normal_mass(lower, upper))
        return apply(_RENAMED[function], *arguments) if function in _RENAMED else call(function, *arguments)

    def _normal_mass(self, lower: Expr, upper: Expr) -> Expr:
        if lower == Const(-math.inf):
            return _normal_below(upper)
        if upper == Const(math.inf):
            return _normal_below(-lower)
        self.explanations.append("min() mirrors an interval into the lower tail, where the difference stays accurate.")
        # What the two ends share is taken out, since each operation is a node that every update must visit.
        lower, upper, sd = _without_shared("/", lower, upper, ONE)
        lower, upper, mean = _without_shared("-", lower, upper, ZERO)
        nearer = call("min", upper - mean, mean - lower) / sd
        return _normal_below(nearer) - _normal_below(nearer, (upper - lower) / sd)

    def _density(self, value: Expr, law: Law, logged: bool) -> Expr:
        match law:
            case Law("categorical", (Along(element, over),)):
                probability = self.translate(with_index(element, over, value))
            case Law("bernoulli", (p,)) if isinstance(value, Const):
                probability = self.translate(p if value == ONE else 1 - p)
            case Law("bernoulli", (p,)):  # neither target has `dbern` as a function
                probability = self._density(value, Law("binomial", (p, ONE)), logged=False)
            case _:
                function = self._dialect.log_density if logged else self._dialect.density
                return function(self.translate(value), self.law(law))
        return log(probability) if logged else probability

    def _reduction(self, reduction: Reduce) -> Expr:
        body, over = reduction.body, reduction.over
        factors = list(body.arguments) if isinstance(body, Call) else [body]
        elements = [factor for factor in factors if isinstance(factor, Ref)]
        assert elements == factors, body
        if over.size == 1:  # NIMBLE's vector functions take no range of one
            only = [self.translate(with_index(element, over, Position(over.start))) for element in elements]
            return only[0] if len(only) == 1 else only[0] * only[1]
        if reduction.operation == "log_sum_exp":
            return self._log_sum_exp(elements[0], over)
        vectors = [self.translate(Along(element, over)) for element in elements]
        return apply("inprod" if len(vectors) == 2 else reduction.operation, *vectors)

    def _log_sum_exp(self, element: Ref, over: Plate) -> Expr:
        if over.size == 2:
            a, b = (self.translate(with_index(element, over, Position(at))) for at in range(over.start, over.stop))
            self.explanations.append("max(a, b) + log(1 + exp(-abs(a - b))) is log(exp(a) + exp(b)) without overflow.")
            return call("max", a, b) + _log_one_plus_exp_of_minus(a - b)
        used = plates_among(element.walk())
        plates = tuple(plate for plate in plates_among(self._owner.indices) if plate in used and plate != over)
        largest = Ref(self._tables.new_name(f"{self._owner.name}.largest"), plates)
        scaled = Ref(self._tables.new_name(f"{self._owner.name}.scaled"), (*plates, over))
        note = "Terms are scaled by the largest before they are summed, so that exp() cannot overflow."
        self.helpers += [
            Statement(largest, "<-", self.translate(Reduce("max", element, over)), notes=(note,)),
            Statement(scaled, "<-", exp(self.translate(element) - largest)),
        ]
        return largest + log(apply("sum", with_index(scaled, over, span(over))))


def _log_one_plus_exp_of_minus(x: Expr) -> Expr:
    size = call("abs", x.arguments[0] if isinstance(x, Call) and x.function == "negate" else x)
    return log(1 + exp(-size))


def _without_shared(operator: str, a: Expr, b: Expr, neutral: Expr) -> tuple[Expr, Expr, Expr]:
    """`(x, y, z)` such that `a` is `x operator z` and `b` is `y operator z`."""
    match a, b:
        case Call(first, (x, z)), Call(second, (y, same)) if first == second == operator and z == same:
            return x, y, z
    return a, b, neutral


def _normal_below(x: Expr, mean: Expr = ZERO) -> Expr:
    # With a scale of 1 the targets agree on `pnorm`. JAGS's `phi` jumps to 2e-16 where it would underflow.
    return apply("pnorm", x, mean, 1)

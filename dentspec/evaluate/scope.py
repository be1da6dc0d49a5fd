"""The interpreter: each expression is evaluated once, for all positions of its plates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from dentspec.evaluate.chains import chain_likelihood
from dentspec.evaluate.functions import FUNCTIONS
from dentspec.evaluate.laws import EXPANSIONS, library_log_density
from dentspec.evaluate.logs import stable_log
from dentspec.evaluate.reductions import add, inner_product, reduced, sum_ranges, terms
from dentspec.evaluate.store import Stored, positions
from dentspec.evaluate.tensor import Tensor, Values, combine
from dentspec.graph.chains import Abridged, ChainLikelihood
from dentspec.graph.expr import Call, Const, Expr, LogDensity, Plate, Position, Reduce, Ref, SumRange
from dentspec.graph.nodes import Deterministic, Graph, Node, Stochastic


class Scope:
    """The values of a graph's arrays, filled in statement by statement."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._arrays = {name: Stored(shape) for name, shape in graph.shapes().items()}
        self._elements: dict[str, dict[Ref, Tensor]] = defaultdict(dict)
        # By identity, since hashing a long sum is slow. Holding the expression keeps its identity its own.
        self._evaluated: dict[int, tuple[Expr, Tensor]] = {}

    def define(self, node: Node, tensor: Tensor) -> None:
        self._arrays[node.target.name].write(node.target.indices, tensor)
        self._elements.pop(node.target.name, None)

    def whole(self, name: str) -> Values:
        return self._arrays[name].whole()

    def __call__(self, expr: Expr) -> Tensor:
        if id(expr) not in self._evaluated:
            self._evaluated[id(expr)] = expr, self._evaluate(expr)
        return self._evaluated[id(expr)][1]

    def _evaluate(self, expr: Expr) -> Tensor:
        match expr:
            case Const(value) | Position(value):
                return Tensor(value)
            case Plate():
                return positions(expr)
            case Ref():
                return self._element(expr)
            case Call("+" | "-" | "*"):
                return add(terms(expr, self))
            case Call("log", (x,)) if stable := stable_log(x):
                return self(stable)
            case Call("log_gamma", (x,)):
                return _log_gamma(terms(x, self))
            case Call(function, arguments):
                return combine(FUNCTIONS[function], *map(self, arguments))
            case Reduce("sum", Call("*", (x, y)), over):
                return inner_product(self(x), self(y), over)
            case Reduce(operation, body, over):
                return reduced(operation, self(body), over)
            case SumRange(element, over, first, last):
                return sum_ranges(self(element), over, self(first), self(last))
            case LogDensity(value, law) if law.name in EXPANSIONS:
                return self(EXPANSIONS[law.name](value, *law.arguments))
            case LogDensity(value, law):
                return library_log_density(law.name, self(value), *map(self, law.arguments))
            case ChainLikelihood():
                return chain_likelihood(expr, self)
        raise AssertionError(expr)

    def _element(self, ref: Ref) -> Tensor:
        if ref.name not in self._arrays:
            self._arrays[ref.name] = Stored.of(np.asarray(self.graph.data[ref.name]))
        read = self._elements[ref.name]
        if ref not in read:
            indices = [index if isinstance(index, Plate | Position) else self(index) for index in ref.indices]
            read[ref] = self._arrays[ref.name].read(indices)
        return read[ref]


def _log_gamma(parts: list[Tensor]) -> Tensor:
    """Counts repeat, so the costly log_gamma(count + scalar) is computed once for each distinct count."""
    data, shift = add(part for part in parts if part.known), add(part for part in parts if not part.known)
    if shift.known or shift.axes or not data.axes:
        return combine(FUNCTIONS["log_gamma"], add(parts))
    distinct, inverse = np.unique(data.values, return_inverse=True)
    table = FUNCTIONS["log_gamma"](shift.values + distinct)
    return Stored.of(table).read([Tensor(inverse.reshape(data.values.shape), data.axes)])


def needed(graph: Graph, exprs: Iterable[Expr], itemised: bool = False) -> Iterator[Deterministic | Stochastic]:
    """In order, every stochastic statement and the deterministic ones that `exprs` depend on."""
    nodes = [node.computed(itemised) if isinstance(node, Abridged) else node for node in graph.nodes]
    definitions = defaultdict(list)
    for node in nodes:
        if isinstance(node, Deterministic):
            definitions[node.target.name].append(node.value)
    pending = list(exprs)
    while pending:
        expr = pending.pop()
        pending += expr.children()
        if isinstance(expr, Ref):
            pending += definitions.pop(expr.name, ())
    for node in nodes:
        if isinstance(node, Stochastic) or (isinstance(node, Deterministic) and node.target.name not in definitions):
            yield node

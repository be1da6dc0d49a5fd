"""`levels`: which columns, together, identify a unit."""

from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from dentspec.errors import DentspecError
from dentspec.expr import Binary, Call, Expr, Name, Tuple


class Nesting:
    def __init__(self, chains: Sequence[Sequence[Name]], key: Callable[[Name], str]) -> None:
        """Each chain runs outermost first; `key` gives the one spelling of a name."""
        self._key = key
        names = {key(name): name for chain in reversed(chains) for name in chain}
        self._parents: dict[str, list[str]] = {key(name): [] for chain in chains for name in chain}
        self.declared = [names[own] for own in self._parents]
        for chain in chains:
            for outer, inner in pairwise(map(key, chain)):
                self._parents[inner].append(outer)
        try:
            self._outermost_first = {own: names[own] for own in TopologicalSorter(self._parents).static_order()}
        except CycleError as error:
            cycle = error.args[1]
            raise DentspecError(
                f"`{cycle[0]}` is nested in itself: {' > '.join(cycle)}", names[cycle[0]].span
            ) from None

    def identifying(self, expr: Expr) -> dict[str, Expr]:
        """The columns that identify a unit of `expr`, outermost first, by the names that results show."""
        return {str(column): column for column in self._columns(expr).values()}

    def _columns(self, expr: Expr) -> dict[str, Expr]:
        match expr:
            case Name():
                wanted = set(self._parents.get(self._key(expr), ()))
                for own in reversed(self._outermost_first):
                    wanted.update(self._parents[own] if own in wanted else ())
                outer: dict[str, Expr] = {own: name for own, name in self._outermost_first.items() if own in wanted}
                return outer | {self._key(expr): expr}
            case Binary(operator=":") | Tuple():
                return {own: column for part in expr.children() for own, column in self._columns(part).items()}
            case Call(function="factor", arguments=(Name() as name,), options=()):
                return {self._key(name): name}
        return {str(expr): expr}

"""Which columns a simulation redraws, and the spec as it reads a table in which that has been done."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from dentspec.errors import DentspecError
from dentspec.expr import Expr, Name
from dentspec.options import items
from dentspec.syntax import spec as statements
from dentspec.syntax.spec import Categories, Let, Missing, Relation, Spec, Statement


def option(line: Relation, word: str) -> Expr | None:
    return next((given.value for given in line.family.options if given.name == word), None)


def limit_columns(line: Relation, word: str) -> list[Name]:
    """The columns of `between` or of `event`."""
    parts = items(given) if (given := option(line, word)) else ()
    for part in parts:
        if not isinstance(part, Name):
            message = f"`{word}` must name columns, so that simulated values have somewhere to go"
            raise DentspecError(message, part.span, f"give `{part}` a name with `let`")
    return [part for part in parts if isinstance(part, Name)]


def inputs(line: Relation) -> list[Expr]:
    """What a line's distribution depends on."""
    recording = ("between", "event", "of")
    return [*line.family.arguments, *(given.value for given in line.family.options if given.name not in recording)]


def definitions(spec: Spec) -> dict[str, Expr]:
    return {let.name.name: let.value for let in spec.all(Let)}


def reads(sources: Iterable[Expr], lets: Mapping[str, Expr], closed: Collection[str] = ()) -> set[str]:
    """The names in `sources`, and in the definition of each that is not `closed`."""
    found, waiting = set[str](), list(sources)
    while waiting:
        new = {name.name for name in waiting.pop().names()} - found
        found |= new
        waiting += [lets[name] for name in new if name in lets and name not in closed]
    return found


@dataclass(frozen=True)
class Outcomes:
    columns: dict[str, Name]
    spent: frozenset[str]  # columns and lets that only defined those or counted rows, and would now be untrue
    used: frozenset[str]  # every name that the model reads

    @classmethod
    def of(cls, spec: Spec) -> Self:
        lines, lets = spec.all(Relation), definitions(spec)
        names = [name for line in lines if not line.latent for name in line.names]
        names += [name for line in spec.all(statements.Impute) for name in line.names]
        names += [name for line in lines for word in ("between", "event") for name in limit_columns(line, word)]
        columns = {name.name: name for name in names}
        counts = (given.value for line in spec.all(statements.Data) for given in line.options if given.name == "count")
        feeding = reads([*counts, *(lets[name] for name in columns if name in lets)], lets)
        used = reads(
            [*_modelled(spec), *(value for name, value in lets.items() if name not in {*feeding, *columns})],
            lets,
            columns,
        )
        return cls(columns, frozenset(feeding - used - columns.keys()), frozenset(used | columns.keys()))

    def flat(self, statement: Statement, lets: Mapping[str, Expr]) -> Statement | None:
        """The statement as it applies to the simulated table, in which `lets` have been worked out already."""
        replaced = {*self.columns, *self.spent}
        match statement:
            case statements.Data() | statements.Join() | statements.Stack() | statements.Keep():
                return None
            case Let(name=Name(name=name)) if name in replaced and str(statement.value) == str(lets.get(name)):
                return None
            case Categories(name=Name(name=name)) if name in self.spent:
                return None
            case Missing():
                left = tuple(name for name in statement.columns if name.name not in replaced)
                return statement.model_copy(update={"columns": left}) if left else None
        return statement


def _modelled(spec: Spec) -> Iterator[Expr]:
    for statement in spec.statements:
        match statement:
            case Relation():
                yield from (*statement.names, *inputs(statement))
            case statements.Levels():
                yield from statement.names
            case statements.Teeth():
                yield statement.column
            case statements.Neighbors():
                yield statement.graph
            case statements.Prior():
                yield statement.value
            case statements.Param():
                yield statement.distribution

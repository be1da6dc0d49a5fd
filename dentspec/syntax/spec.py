"""The statements of a spec, as written and with their places. Nothing here has met the data."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from dentspec.expr import Call, Expr, Name, Number, Option, Syntax, Text


class Statement(Syntax):
    folder: Path  # of the file that holds it, which its paths are relative to


class Data(Statement):
    file: Text
    options: tuple[Option, ...] = ()


class Join(Statement):
    file: Text
    keys: tuple[Name, ...]
    options: tuple[Option, ...] = ()


class Stack(Statement):
    patterns: tuple[Option, ...]


class Missing(Statement):
    codes: tuple[Number | Text, ...]
    columns: tuple[Name, ...]


class Let(Statement):
    name: Name
    value: Expr


class Keep(Statement):
    condition: Expr


class Categories(Statement):
    """`factor`."""

    name: Name
    options: tuple[Option, ...] = ()


class Levels(Statement):
    names: tuple[Name, ...]  # outermost first


class Teeth(Statement):
    column: Name
    system: Name


class Neighbors(Statement):
    name: Name
    graph: Call


class Relation(Statement):
    """`a, b ~ family(...)`, with or without `latent`."""

    names: tuple[Name, ...]
    family: Call
    latent: bool = False


class Impute(Statement):
    names: tuple[Name, ...]


class Param(Statement):
    name: Name
    distribution: Expr


class Prior(Statement):
    """`prior target ~ value`, or `prior target = value` if `fixed`."""

    target: Expr
    value: Expr
    fixed: bool = False


class Report(Statement):
    name: Name
    value: Expr


class Sampling(Statement):
    options: tuple[Option, ...]


class Include(Statement):
    file: Text


class Spec(BaseModel):
    """A spec with its includes resolved: no `Include` is left, and no two statements define one thing."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    name: str  # the file's name as the user gave it
    statements: tuple[Statement, ...]
    folder: Path  # that the paths in `text` are relative to
    text: str  # one self-contained spec that says the same, for saving beside a fit

    def all[S: Statement](self, kind: type[S]) -> list[S]:
        return [statement for statement in self.statements if isinstance(statement, kind)]

"""The text of one file to its statements."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dentspec.errors import DentspecError, Mistakes, Span
from dentspec.expr import STRENGTH, Binary, Call, Expr, Name, Option
from dentspec.syntax import spec
from dentspec.syntax.expressions import ExpressionBuilder, Node
from dentspec.syntax.parser import statement_trees
from dentspec.syntax.source import Source
from dentspec.syntax.tokens import STATEMENTS


@dataclass(frozen=True)
class Parsed:
    statements: list[spec.Statement]
    wording: dict[Span, str]  # the whole text of each statement and of its options, which a span cuts to one line


def parse_statements(source: Source, folder: Path, mistakes: Mistakes) -> Parsed:
    builder, statements = _StatementBuilder(source, folder), []
    for node in statement_trees(source, mistakes):
        with mistakes:
            statements.append(builder.statement(node))
    return Parsed(statements, builder.wording)


class _StatementBuilder(ExpressionBuilder):
    def __init__(self, source: Source, folder: Path) -> None:
        super().__init__(source)
        self.folder = folder
        self.wording: dict[Span, str] = {}

    def statement(self, node: Node) -> spec.Statement:
        self._record(node)
        at: dict[str, Any] = {"span": self.span(node), "folder": self.folder}
        parts = node.children
        first, last = parts[0], parts[-1]
        match node.data:
            case "data":
                return spec.Data(**at, file=self.text(first), options=self._options(node))
            case "join":
                return spec.Join(**at, file=self.text(first), keys=self._names(node), options=self._options(node))
            case "stack":
                return spec.Stack(**at, patterns=self._options(node))
            case "missing":
                codes = tuple(self.text(code) if code.data == "text" else self.number(code) for code in parts[:-1])
                return spec.Missing(**at, codes=codes, columns=self._names(last))
            case "let":
                return spec.Let(**at, name=self.name(first), value=self._value(last))
            case "keep":
                return spec.Keep(**at, condition=self._value(last))
            case "factor":
                return spec.Categories(**at, name=self.name(first), options=self._options(node))
            case "levels":
                return spec.Levels(**at, names=self._names(node))
            case "teeth":
                return spec.Teeth(**at, column=self.name(first), system=self.name(last))
            case "neighbors":
                return spec.Neighbors(**at, name=self.name(first), graph=_graph(self._value(last)))
            case "observed" | "latent":
                family = _family(self._value(last))
                return spec.Relation(**at, names=self._names(first), family=family, latent=node.data == "latent")
            case "impute":
                return spec.Impute(**at, names=self._names(first))
            case "param":
                return spec.Param(**at, name=self.name(first), distribution=self._value(last))
            case "prior" | "fixed":
                return spec.Prior(**at, target=self._value(first), value=self._value(last), fixed=node.data == "fixed")
            case "report":
                return spec.Report(**at, name=self.name(first), value=self._value(last))
            case "sampling":
                return spec.Sampling(**at, options=self._options(node))
            case _:
                return spec.Include(**at, file=self.text(first))

    def _record(self, node: Node) -> Node:
        self.wording[self.span(node)] = self.source.text[node.meta.start_pos : node.meta.end_pos]
        return node

    def _names(self, node: Node) -> tuple[Name, ...]:
        return tuple(self.name(part) for part in node.children if part.data == "name")

    def _options(self, node: Node) -> tuple[Option, ...]:
        return tuple(self.option(self._record(part)) for part in node.children if part.data == "option")

    def _value(self, node: Node) -> Expr:
        # `6 < age < 12` would compare a 0 or 1 with 12, and so hold for every row.
        for part in node.iter_subtrees():
            if _compares(part) and _compares(part.children[0]):
                hint = "join two with `and`, as in `6 < age and age < 12`"
                raise DentspecError("comparisons cannot be chained", self.span(part), hint)
        return self.expression(node)


def _compares(node: Node) -> bool:
    return node.data == "not_in" or (node.data == "binary" and STRENGTH.get(str(node.children[1])) == STRENGTH["=="])


def _graph(value: Expr) -> Call:
    if isinstance(value, Call):
        return value
    raise DentspecError(
        "expected a graph and its columns in brackets", value.span, f"as in `{STATEMENTS['neighbors']}`"
    )


def _family(value: Expr) -> Call:
    if isinstance(value, Call):
        return value
    first = value
    while isinstance(first, Binary):
        first = first.left
    if isinstance(value, Name):
        hint = f"write `{value}(1)` for a family with no covariates, or `normal({value})` for a covariate in a family"
    elif isinstance(first, Call):
        hint = f"if `{first.function}` is the family, move every term inside its brackets"
    else:
        hint = "put the terms inside a family, as in `y ~ bernoulli(age + (1 | child))`"
    raise DentspecError("expected a family and its formula in brackets after `~`", value.span, hint)

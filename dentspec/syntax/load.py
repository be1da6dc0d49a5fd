"""The ways into the parser."""

from pathlib import Path
from typing import Any

from dentspec.expr import Expr
from dentspec.syntax.expressions import ExpressionBuilder
from dentspec.syntax.flatten import flatten
from dentspec.syntax.includes import Reading
from dentspec.syntax.parser import parse_tree
from dentspec.syntax.source import Source, read_text
from dentspec.syntax.spec import Spec
from dentspec.syntax.variants import settle


def load_spec(path: Path) -> Spec:
    return _spec(read_text(path, str(path)), str(path), path.parent.absolute(), path)


def parse_spec(text: str, name: str = "<spec>", folder: Path | None = None) -> Spec:
    """`name` is shown in errors. Paths are relative to `folder`, by default the current one."""
    return _spec(text, name, (folder or Path()).absolute(), None)


def parse_expression(text: str) -> Expr:
    source = Source(text.strip(), "<expression>")
    nodes: list[Any] = parse_tree(source, "lone_expression").children
    return ExpressionBuilder(source).expression(nodes[0])


def _spec(text: str, name: str, folder: Path, path: Path | None) -> Spec:
    reading = Reading(text, name, folder, path)
    statements = settle(reading.statements)
    if reading.top.included:
        text = flatten(statements, reading.wording, folder)
    return Spec(name=name, statements=tuple(statements), folder=folder, text=text)

"""The ways into the parser."""

from pathlib import Path

from dentspec.errors import Mistakes
from dentspec.expr import Expr
from dentspec.syntax.expressions import ExpressionBuilder
from dentspec.syntax.flatten import flatten
from dentspec.syntax.includes import Reading
from dentspec.syntax.parser import expression_tree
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
    return ExpressionBuilder(source).expression(expression_tree(source))


def _spec(text: str, name: str, folder: Path, path: Path | None) -> Spec:
    mistakes = Mistakes()
    reading = Reading(text, name, folder, path, mistakes)
    statements = settle(reading.statements, mistakes)
    if reading.top.included:
        text = flatten(statements, reading.wording, folder)
    return Spec(name=name, statements=tuple(statements), folder=folder, text=text)

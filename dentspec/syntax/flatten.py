"""Writing a spec and its includes as one text."""

import os
from pathlib import Path, PureWindowsPath

from dentspec.errors import DentspecError, Span
from dentspec.expr import Call, Text
from dentspec.syntax import spec


def flatten(statements: list[spec.Statement], wording: dict[Span, str], folder: Path) -> str:
    """The statements in their authors' words, with every path relative to `folder`."""
    return "".join(f"{_written(statement, wording, folder)}\n" for statement in statements)


def _written(statement: spec.Statement, wording: dict[Span, str], folder: Path) -> str:
    match statement:
        case spec.Impute(names=names):
            spans = (name.span for name in names)
            return "impute " + ", ".join(span.text[span.column - 1 :][: span.width] for span in spans)
        case spec.Sampling(options=options):
            return "sampling " + ", ".join(wording[option.span] for option in options)
    if statement.folder == folder or (file := _file(statement)) is None:
        return wording[statement.span]
    lines = (" " * (statement.span.column - 1) + wording[statement.span]).split("\n")
    row, start = file.span.line - statement.span.line, file.span.column - 1
    path = _quoted(_rebased(file.value, statement.folder, folder), file.span)
    lines[row] = lines[row][:start] + path + lines[row][start + file.span.width :]
    return "\n".join(lines).lstrip()


def _file(statement: spec.Statement) -> Text | None:
    """The path in a statement, if it has one."""
    match statement:
        case spec.Data(file=file) | spec.Join(file=file):
            return file
        case spec.Neighbors(graph=Call(function="edges", arguments=(Text() as file, *_))):
            return file
        case spec.Relation(family=family):
            given = (option.value for option in family.options if option.name == "validation")
            return next((value for value in given if isinstance(value, Text)), None)
    return None


def _rebased(path: str, old: Path, new: Path) -> str:
    if PureWindowsPath(path).anchor or path.startswith("~"):  # also true of a POSIX path from the root
        return path
    whole = old / path.replace("\\", "/")
    target, start = Path(os.path.realpath(whole.parent), whole.name), Path(os.path.realpath(new))
    return (target.relative_to(start, walk_up=True) if target.anchor == start.anchor else target).as_posix()


def _quoted(path: str, span: Span) -> str:
    for quote in "\"'":
        if quote not in path:
            return f"{quote}{path}{quote}"
    raise DentspecError(f"the path {path} holds both kinds of quote", span, "rename the folder or the file")

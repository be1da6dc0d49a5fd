"""Which statements stand, once a file's own have replaced those that it includes."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from dentspec.errors import DentspecError, Mistakes, Span
from dentspec.expr import Binary, Expr, Number, Unary
from dentspec.syntax import spec
from dentspec.syntax.includes import File


@dataclass(eq=False)
class _Claim:
    statement: spec.Statement
    file: File
    subjects: list[tuple[str, Span]]
    place: int
    replaced: bool = False


def settle(statements: list[tuple[spec.Statement, File]], mistakes: Mistakes) -> list[spec.Statement]:
    """No two of the result are about one thing. A replacement takes the place of what it replaces."""
    pieces = [(piece, file) for statement, file in statements for piece in _pieces(statement)]
    claims = [_Claim(piece, file, _subjects(piece), place) for place, (piece, file) in enumerate(pieces)]
    rivals: dict[str, dict[File, tuple[_Claim, Span]]] = defaultdict(dict)
    for claim in claims:
        for subject, span in claim.subjects:
            if claim.file in rivals[subject]:
                mistakes.add(_twice(subject, rivals[subject][claim.file][1], span, "keep one of them"))
            rivals[subject].setdefault(claim.file, (claim, span))
    mistakes.raise_any()  # a line that could not be read may be the one that settles two included files

    places = {}
    for claim in claims:
        lower = [
            rival
            for subject, _ in claim.subjects
            for file, (rival, _) in rivals[subject].items()
            if file in claim.file.included
        ]
        places[claim] = min(rival.place for rival in lower or [claim])
        for rival in lower:
            rival.replaced = True

    for subject, by_file in rivals.items():
        standing = [span for claim, span in by_file.values() if not claim.replaced]
        if len(standing) > 1:
            mistakes.add(
                _twice(subject, standing[0], standing[1], "settle it with a line in the spec that includes both")
            )
    mistakes.raise_any()
    return _rejoined([claim.statement for claim in sorted(claims, key=places.__getitem__) if not claim.replaced])


def _twice(subject: str, first: Span, second: Span, hint: str) -> DentspecError:
    return DentspecError(f"{subject} is given twice: here and at {first.file}:{first.line}", second, hint)


def _pieces(statement: spec.Statement) -> list[spec.Statement]:
    """`impute` and `sampling` are replaced entry by entry."""
    match statement:
        case spec.Impute(names=names):
            return [statement.model_copy(update={"names": (name,)}) for name in names]
        case spec.Sampling(options=options):
            return [statement.model_copy(update={"options": (option,)}) for option in options]
    return [statement]


def _rejoined(pieces: list[spec.Statement]) -> list[spec.Statement]:
    """The pieces of each `impute` line together again, and all of `sampling` in one statement."""
    sampling = [piece for piece in pieces if isinstance(piece, spec.Sampling)]
    statements: list[spec.Statement] = []
    for _, group in groupby(pieces, key=lambda piece: piece.span):
        first, *rest = group
        if isinstance(first, spec.Impute):
            names = tuple(piece.names[0] for piece in (first, *rest) if isinstance(piece, spec.Impute))
            statements.append(first.model_copy(update={"names": names}))
        elif not isinstance(first, spec.Sampling):
            statements.append(first)
        elif first is sampling[0]:
            statements.append(first.model_copy(update={"options": tuple(piece.options[0] for piece in sampling)}))
    return statements


def _subjects(statement: spec.Statement) -> list[tuple[str, Span]]:
    """What a statement is about, in words, and where it says so. `keep`, `missing` and `join` add up instead."""
    kind = type(statement).__name__.lower()
    match statement:
        case spec.Data() | spec.Teeth() | spec.Stack():
            return [(f"`{kind}`", statement.span)]
        case spec.Let(name=name) | spec.Neighbors(name=name) | spec.Param(name=name) | spec.Report(name=name):
            return [(f"`{kind} {name}`", name.span)]
        case spec.Categories(name=name):
            return [(f"`factor {name}`", name.span)]
        case spec.Levels(names=names):
            return [(f"the nesting of `{names[-1]}`", names[-1].span)]
        case spec.Relation(names=names) | spec.Impute(names=names):
            return [(f"the model of `{name}`", name.span) for name in names]
        case spec.Prior(target=target):
            return [(f"the prior of `{_without_power(target)}`", target.span)]
        case spec.Sampling(options=options):
            return [(f"the sampling option `{option.name}`", option.span) for option in options]
    return []


def _without_power(target: Expr) -> Expr:
    match target:
        case Binary(operator="^", right=Number(value=2) | Unary(operator="-", operand=Number(value=2))):
            return target.left
    return target

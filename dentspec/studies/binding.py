"""Binding a fitted spec to simulated tables, which are joined, stacked and filtered already."""

from pathlib import Path

from dentspec.arrays import constant_within
from dentspec.data.archive import MAIN, Stored
from dentspec.data.rows import kept_rows
from dentspec.data.scope import Scope
from dentspec.errors import DentspecError
from dentspec.features.misclassified.validation import purpose
from dentspec.model.model import BoundModel
from dentspec.simulation.design import Design, validated
from dentspec.simulation.outcomes import Outcomes, definitions
from dentspec.studies.job import Fitted
from dentspec.syntax.spec import Join, Keep, Spec, Stack


def bind_fitted(design: Design, fit: Fitted, tables: dict[str, Stored]) -> BoundModel:
    """A `keep` of its own applies, as in a complete-case analysis."""
    done = {str(line.condition) for line in design.spec.all(Keep)}
    main, tables = tables[MAIN], tables | fit.edges
    if keeps := [line for line in fit.spec.all(Keep) if str(line.condition) not in done]:
        rows = kept_rows(Scope(main.table(), design.flat(fit.spec), []), keeps, [])
        tables[MAIN] = Stored.of(main.origin, main.columns, rows)
    return design.bind(tables, fit.spec)


def require_same_tables(design: Design, spec: Spec) -> None:
    own, hint = design.spec, f"put it in {design.spec.name} too"
    done = {_shape(line) for line in own.statements if isinstance(line, Join | Stack)}
    lines = [line for line in spec.statements if isinstance(line, Join | Stack) and _shape(line) not in done]
    if lines:
        raise DentspecError("a fitted spec cannot join or stack the simulated data again", lines[0].span, hint)
    for _, reading, file in validated(spec):
        if purpose(reading.name) not in design.tables:
            raise DentspecError(f"no validation table of `{reading}` is simulated", file.span, hint)
    for name, value in definitions(own).items():
        redefines = name in design.outcomes.columns and name in {used.name for used in value.names()}
        if redefines and str(definitions(spec).get(name)) != str(value) and name in Outcomes.of(spec).used:
            message = f"`{name}` is simulated as `{value}`, but {spec.name} means something else by it"
            raise DentspecError(message, value.span, "give this `let` a new name")


def require_separate_copies(design: Design, model: BoundModel) -> None:
    """`units` renames only the levels of the simulated spec. Another would make one child of a child's copies."""
    if (copied := design.copied) is None:
        return
    rows = model.data.scope.table.origin.numbers - 1
    originals, copies = copied.originals[rows], copied.copies[rows]
    for level in model.levels:
        if constant_within(originals, level.codes) and not constant_within(copies, level.codes):
            message = f"{model.spec.name} cannot tell apart the copies of a {level.name} that `units` makes"
            nesting = level.name if copied.level in ("row", level.name) else f"{copied.level} > {level.name}"
            raise DentspecError(message, hint=f"put `levels {nesting}` in both specs")


def _shape(line: Join | Stack) -> str:
    return " ".join(map(str, line.patterns if isinstance(line, Stack) else (Path(line.file.value).name, *line.keys)))

"""Reading a variable's recorded values: one for each of its units, checked before any engine sees them."""

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Bools, Floats
from dentspec.errors import counted, listing
from dentspec.model.scope import Line, Scope
from dentspec.model.variable import Family, Variable


def per_unit(scope: Scope, line: Line, source: syntax.Expr, of_rows: Floats) -> Floats:
    """One value for each unit of the line's level. It may be written on any of the unit's rows, or on all."""
    level, present = line.level, ~np.isnan(of_rows)
    values = np.full(level.size, np.nan)
    values[level.codes[present]] = of_rows[present]
    clashing = np.isin(level.codes, level.codes[present & (values[level.codes] != of_rows)])
    if clashing.any():
        message = f"`{source}` has `per = {level.name}`, but differs within a {level.name}"
        hint = f"give each {level.name} one value in the file, or remove `per` if each row has its own"
        raise scope.data.error(message, np.flatnonzero(clashing & present), source.span, hint)
    return values


def unit_numbers(scope: Scope, line: Line, source: syntax.Expr, role: str) -> Floats:
    return per_unit(scope, line, source, scope.numbers(source, role))


def outcome(scope: Scope, line: Line, family: str) -> Floats:
    if line.statement.latent:
        return np.full(line.level.size, np.nan)
    values = unit_numbers(scope, line, line.name, f"a `{family}` outcome")
    require(
        scope,
        line,
        values,
        ~np.isinf(values),
        f"`{line.name}` must be finite",
        "for a value known only to exceed a limit, use `event` or `between`",
    )
    return values


def require(scope: Scope, line: Line, values: Floats, good: Bools, rule: str, hint: str | None = None) -> None:
    """Refuse the units whose recorded value breaks `rule`."""
    bad = ~good & ~np.isnan(values)
    if bad.any():
        message = f"{rule}; found {listing([f'{value:.10g}' for value in np.unique(values[bad])], 3)}"
        raise scope.data.error(message, line.level.first[bad], line.name.span, hint)


def whole(values: Floats) -> Bools:
    return (values >= 0) & (values == np.floor(values))


def new_variable(
    scope: Scope, line: Line, family: Family, values: Floats, fallback: float, counts_blanks: bool = True
) -> Variable:
    """The line's variable, with `fallback` as the guess if none of its values is known."""
    variable = Variable(line.name.name, line.name.span, line.level, values, line.statement.latent)
    known = variable.known
    variable.informed = bool(known.any())
    variable.guess = np.where(known, values, values[known].mean() if known.any() else fallback)
    variable.family, family.variable = family, variable

    def count_blanks() -> None:
        if blanks := int((~known).sum()) if known.any() else 0:
            fate = "imputed" if variable.dependants else "adding nothing to the likelihood"
            scope.notes.append(f"{variable.name}: {counted(blanks, 'blank')}, {fate}")

    if counts_blanks:
        scope.final_checks.append(count_blanks)
    return variable

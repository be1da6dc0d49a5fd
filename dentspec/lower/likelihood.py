"""A variable's likelihood where nothing in it is summed out."""

from functools import partial

import numpy as np

from dentspec.arrays import Bools, Ints
from dentspec.graph.builder import Part
from dentspec.graph.expr import Const, Expr, LogDensity
from dentspec.graph.starts import Start
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.variable import Case, Variable


def write(build: Lowering, variable: Variable, keep: Bools | None = None) -> None:
    """`keep` chooses among the table's rows; without it, all are written."""
    if keep is None and variable.needed:
        report_values(build, variable)
        return
    for case in cases(build, variable):
        rows = case.rows if keep is None else case.rows[keep[case.rows]]
        if len(rows):
            with build.section(Part.LIKELIHOOD, case.comment):
                _write_case(loop_over(build, variable, rows, case.name), variable, case)


def cases(build: Lowering, variable: Variable) -> list[Case]:
    if not variable.needed or variable in build.plan.summed:
        return variable.family.cases(build)
    comment = f"{variable.name}: {variable.family.describe()}, in place of its stand-in"
    return [Case(variable.name, variable.level.first, comment, partial(_real_over_stand_in, variable), is_density=True)]


def loop_over(build: Lowering, variable: Variable, rows: Ints, name: str) -> Loop:
    return build.units(variable.level) if np.array_equal(rows, variable.level.first) else build.loop(rows, name)


def report_values(build: Lowering, variable: Variable) -> None:
    node, loop = variable.node(build), build.units(variable.level)
    if variable.family.held_as_log(build):
        with build.section(Part.DERIVED, f"{variable.name} on its own scale"):
            node = build.set(loop.target(variable.name), variable.value(loop))
    variable.report(build, node.name, np.arange(variable.level.size), "category" if variable.labels else "value")


def _write_case(loop: Loop, variable: Variable, case: Case) -> None:
    build = loop.build
    if case.log_value is not None:
        target = build.factor(loop.target(f"{variable.name}.fit"), case.log_value(loop), not case.is_density)
    elif case.limits is not None and case.start is not None:
        (above, below), start = case.limits(loop), build.array("start", case.start[loop.rows]).at(loop.plate)
        target = loop.target(variable.name)
        build.draw(target, variable.family.law(loop), Start(start, Const(0.3)), above=above, below=below)
    else:
        target = variable.observe(loop, variable.family.law(loop))
    build.likelihood[target.name] = loop.rows


def _real_over_stand_in(variable: Variable, loop: Loop) -> Expr:
    return variable.family.log_density(loop) - LogDensity(variable.stored(loop), variable.stand_in(loop.build))

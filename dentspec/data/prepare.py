"""The data statements, applied in one order whatever their order in the spec."""

from pathlib import Path

import numpy as np

from dentspec.arrays import Ints
from dentspec.data.archive import MAIN, Archive
from dentspec.data.dataset import Dataset
from dentspec.data.factors import check_levels, check_reference
from dentspec.data.join import join
from dentspec.data.nesting import Nesting
from dentspec.data.read import Source, read_table
from dentspec.data.rows import kept_rows, refuse_totals, repeated_rows
from dentspec.data.scope import Scope
from dentspec.data.settings import READING_OPTIONS, Settings, read_settings
from dentspec.data.stack import stack
from dentspec.data.table import Table
from dentspec.data.values import raise_faults
from dentspec.errors import DentspecError, counted
from dentspec.expr import Text
from dentspec.options import Options
from dentspec.syntax.spec import Data, Join, Keep, Levels, Missing, Spec, Stack

__all__ = ["Source", "data_options", "prepare", "prepare_side"]


def prepare(spec: Spec, data: Source | Archive | None = None) -> Dataset:
    """The spec's table. `data` replaces its file, and keeps its options."""
    options = data_options(spec)
    if isinstance(data, Archive):
        notes = [_read_note(table := data.tables[MAIN].table())]
        dataset = _counted(Scope(table, spec, notes), np.arange(table.size), spec, notes)
        dataset.source = data
        return dataset
    if data is not None:
        table = read_table(data, read_settings(options))
    elif lines := spec.all(Data):
        table = read_table(lines[0].folder / lines[0].file.value, read_settings(options), lines[0].file.span)
    else:
        raise DentspecError(f"{spec.name} names no data", hint='add `data "file.csv"`, or give a file with --data')
    notes = [_read_note(table)]
    scope = Scope(_reshaped(table, spec, notes), spec, notes)
    kept = kept_rows(scope, spec.all(Keep), notes)
    refuse_totals(table, scope.table.origin.numbers[kept[-1]])
    return _counted(scope, kept, spec, notes)


def prepare_side(spec: Spec, main: Dataset, purpose: str, file: Text, folder: Path) -> Dataset:
    """A validation or edge table, with those statements about columns that it has the columns for."""
    if main.source is not None:
        table = main.source.tables[purpose].table()
    else:
        table = read_table(folder / file.value, Settings(style=read_settings(data_options(spec)).style), file.span)
        refuse_totals(table, table.origin.numbers[-1])
    notes = [_read_note(table)]
    main.sides[purpose] = _finished(Scope(table, spec, notes, partial=True), np.arange(table.size), spec, notes)
    return main.sides[purpose]


def _counted(scope: Scope, kept: Ints, spec: Spec, notes: list[str]) -> Dataset:
    if count := data_options(spec).get("count"):
        kept = repeated_rows(scope, count, kept, notes)
    return _finished(scope, kept, spec, notes)


def data_options(spec: Spec) -> Options:
    given = [option for line in spec.all(Data) for option in line.options]
    for option in given:
        if option.name in ("weight", "weights"):
            hint = "if a row stands for that many identical rows, use `count = column`"
            raise DentspecError("survey weights are out of dentspec's scope", option.span, hint)
    return Options(given, (*READING_OPTIONS, "count"), "data")


def _read_note(table: Table) -> str:
    return f"read {counted(table.size, 'row')} and {counted(len(table.columns), 'column')} from {table.origin.name}"


def _reshaped(table: Table, spec: Spec, notes: list[str]) -> Table:
    """Each join is made as soon as its keys exist: it may bring columns to stack, or be on a stacked one."""
    joins, stacks = spec.all(Join), spec.all(Stack)
    while joins or stacks:
        ready = [line for line in joins if all(table.fitting(key.name) for key in line.keys)]
        if stacks and not ready:
            table = stack(table, stacks.pop(0), notes)
        else:
            table = join(table, joins.pop(joins.index((ready or joins)[0])), notes)
    return table


def _finished(scope: Scope, kept: Ints, spec: Spec, notes: list[str]) -> Dataset:
    """Checks every statement now, so that a mistake in one is found even if the model does not use it."""
    scope.kept = kept
    chains = [[name for name in line.names if scope.applies(name)] for line in spec.all(Levels)]
    dataset = Dataset(scope, kept, Nesting(chains, scope.key), notes)
    for factor in scope.factors.values():
        check_levels(factor, dataset.categories(factor.name), scope.table.origin.take(kept), notes)
    if scope.partial:
        return dataset
    for line in spec.all(Missing):
        for name in filter(scope.applies, line.columns):
            scope.value(name)
    for let in scope.lets.values():
        if not (value := scope.value(let.name)).cells:  # a mere new name for a column may be an identifier's
            raise_faults(value.faults, kept)
    for factor in scope.factors.values():
        check_reference(factor, dataset.categories(factor.name))
    if scope.teeth:
        raise_faults(scope.fdi(scope.teeth.column)[1], kept)
    return dataset

"""The data statements, applied in one order whatever their order in the spec."""

from pathlib import Path

import numpy as np

from dentspec.arrays import Ints
from dentspec.data.archive import MAIN, Archive
from dentspec.data.dataset import Dataset
from dentspec.data.factors import check_levels, check_reference
from dentspec.data.join import join, read_joined
from dentspec.data.nesting import Nesting
from dentspec.data.read import Source, read_table
from dentspec.data.rows import kept_rows, refuse_totals, repeated_rows
from dentspec.data.scope import Scope
from dentspec.data.settings import READING_OPTIONS, Settings, read_settings
from dentspec.data.stack import stack
from dentspec.data.table import Table
from dentspec.data.values import raise_faults
from dentspec.errors import DentspecError, Mistakes, counted
from dentspec.expr import Name, Text
from dentspec.options import Options
from dentspec.syntax.spec import Data, Join, Keep, Levels, Missing, Spec, Stack

__all__ = ["Source", "data_options", "prepare", "prepare_side"]


def prepare(spec: Spec, data: Source | Archive | None = None, mistakes: Mistakes | None = None) -> Dataset:
    """The spec's table. `data` replaces its file, and keeps its options.

    With `mistakes`, those that still leave a table are noted there, for the caller to raise with its own.
    """
    found = Mistakes() if mistakes is None else mistakes
    with found:
        dataset = _prepared(spec, data, found)
        if mistakes is not None or not found:
            return dataset
    raise found.combined()


def _prepared(spec: Spec, data: Source | Archive | None, mistakes: Mistakes) -> Dataset:
    if isinstance(data, Archive):
        notes = [_read_note(table := data.tables[MAIN].table())]
        dataset = _counted(
            Scope(table, spec, notes, excerpt=data.checked), np.arange(table.size), spec, notes, mistakes
        )
        dataset.source = data
        return dataset
    try:
        notes = [_read_note(table := _read(spec, data))]
        reshaped = _reshaped(table, spec, notes)
    except DentspecError:
        for line in spec.all(Join):  # without a table, only the other files can still be judged
            with mistakes:
                read_joined(line)
        raise
    unapplied = Mistakes()
    scope = Scope(reshaped, spec, notes, mistakes=unapplied)
    with mistakes.about_rows():
        unapplied.raise_any()
    kept = np.arange(reshaped.size)
    with mistakes.about_rows():
        kept = kept_rows(scope, spec.all(Keep), notes)
        refuse_totals(table, reshaped.origin.numbers[kept[-1]])
    return _counted(scope, kept, spec, notes, mistakes)


def _read(spec: Spec, data: Source | None) -> Table:
    settings = read_settings(data_options(spec))
    if data is not None:
        return read_table(data, settings)
    if lines := spec.all(Data):
        return read_table(lines[0].folder / lines[0].file.value, settings, lines[0].file.span)
    raise DentspecError(f"{spec.name} names no data", hint='add `data "file.csv"`, or give a file with --data')


def prepare_side(spec: Spec, main: Dataset, purpose: str, file: Text, folder: Path) -> Dataset:
    """A validation or edge table, with those statements about columns that it has the columns for."""
    if main.source is not None:
        table = main.source.tables[purpose].table()
    else:
        table = read_table(folder / file.value, Settings(style=read_settings(data_options(spec)).style), file.span)
        refuse_totals(table, table.origin.numbers[-1])
    notes, mistakes = [_read_note(table)], Mistakes()
    scope = Scope(table, spec, notes, partial=True)
    main.sides[purpose] = _finished(scope, np.arange(table.size), spec, notes, mistakes)
    mistakes.raise_any()
    return main.sides[purpose]


def _counted(scope: Scope, kept: Ints, spec: Spec, notes: list[str], mistakes: Mistakes) -> Dataset:
    if count := data_options(spec).get("count"):
        with mistakes.about_rows():
            kept = repeated_rows(scope, count, kept, notes)
    return _finished(scope, kept, spec, notes, mistakes)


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


def _finished(scope: Scope, kept: Ints, spec: Spec, notes: list[str], mistakes: Mistakes) -> Dataset:
    """Checks every statement now, so that a mistake in one is found even if the model does not use it."""
    scope.kept = kept
    chains = [[name for name in line.names if _is_level(scope, name, mistakes)] for line in spec.all(Levels)]
    dataset = Dataset(scope, kept, Nesting(chains, scope.key), notes)
    for factor in scope.factors.values():
        with mistakes:
            check_levels(factor, dataset.categories(factor.name), scope.table.origin.take(kept), notes)
            if not scope.partial:
                check_reference(factor, dataset.categories(factor.name))
    if scope.partial:
        return dataset
    for name in (name for line in spec.all(Missing) for name in line.columns if scope.applies(name)):
        with mistakes:
            scope.value(name)
    for let in scope.lets.values():
        with mistakes:
            if not (value := scope.value(let.name)).cells:  # a mere new name for a column may be an identifier's
                raise_faults(value.faults, kept)
    if scope.teeth:
        with mistakes:
            raise_faults(scope.fdi(scope.teeth.column)[1], kept)
    return dataset


def _is_level(scope: Scope, name: Name, mistakes: Mistakes) -> bool:
    with mistakes.about_rows():
        return scope.applies(name) and bool(scope.key(name))
    return False

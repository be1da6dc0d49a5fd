"""The design of a simulation: a spec's rows after `join`, `stack`, `keep` and `count`, with all their columns."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from dentspec.arrays import Ints
from dentspec.bind.binder import bind
from dentspec.data.archive import MAIN, Archive, Stored
from dentspec.data.columns import Factor
from dentspec.data.dataset import Dataset
from dentspec.data.prepare import Source, prepare, prepare_side
from dentspec.errors import DentspecError
from dentspec.expr import Call, Name, Text
from dentspec.features.autologistic.graphs import edges_purpose
from dentspec.features.misclassified.validation import purpose
from dentspec.model.model import BoundModel
from dentspec.simulation import placeholders
from dentspec.simulation.outcomes import Outcomes, definitions, inputs, option, reads
from dentspec.simulation.tables import header, labelled, numbers, with_columns
from dentspec.syntax.spec import Neighbors, Relation, Spec


@dataclass(frozen=True, eq=False)
class Copied:
    """How a design was resampled to another size."""

    level: str
    originals: Ints  # each row's top-level unit in the data
    copies: Ints  # and in the design

    def __str__(self) -> str:
        units = "" if self.level == "row" else f", in {self.copies[-1] + 1:,} units of `{self.level}`"
        return f"The design is resampled to {len(self.copies):,} rows{units}"


@dataclass(frozen=True, eq=False)
class Design:
    spec: Spec  # as written
    outcomes: Outcomes
    tables: dict[str, Stored]  # as in `Archive`
    unrecorded: frozenset[str] = frozenset()  # outcomes with no values, which hold placeholders
    copied: Copied | None = None

    def flat(self, spec: Spec) -> Spec:
        """This spec or another, as it reads the design's tables or simulated ones."""
        lets = definitions(self.spec)
        left = (self.outcomes.flat(statement, lets) for statement in spec.statements)
        return spec.model_copy(update={"statements": tuple(filter(None, left))})

    def bind(self, tables: dict[str, Stored] | None = None, spec: Spec | None = None) -> BoundModel:
        flat = self.flat(spec or self.spec)
        return bind(flat, prepare(flat, Archive(tables or self.tables, checked=spec in (None, self.spec))))


def design_of(spec: Spec, data: Source | None) -> Design:
    if not spec.all(Relation):
        bind(spec, prepare(spec, data))  # says what is wrong
    outcomes = Outcomes.of(spec)
    main = _prepared(spec, data, outcomes)
    tables = {MAIN: _stored(main, outcomes, outcomes.columns)} | edge_tables(spec, main)
    for line, name, file in validated(spec):
        side = prepare_side(spec, main, purpose(name.name), file, line.folder)
        wanted = {name.name} | reads(inputs(line), definitions(spec), outcomes.columns)
        tables[purpose(name.name)] = placeholders.scored(_stored(side, outcomes, wanted), name)
    design = Design(spec, outcomes, tables)
    table, unrecorded = placeholders.filled(tables[MAIN], design.flat(spec), main)
    return replace(design, tables=tables | {MAIN: table}, unrecorded=unrecorded)


def validated(spec: Spec) -> Iterator[tuple[Relation, Name, Text]]:
    """Each reading that has a validation table."""
    for line in spec.all(Relation):
        if isinstance(file := option(line, "validation"), Text):
            yield from ((line, name, file) for name in line.names)


def edge_files(spec: Spec) -> Iterator[tuple[Neighbors, Text]]:
    for line in spec.all(Neighbors):
        match line.graph:
            case Call(function="edges", arguments=(Text() as file, *_)):
                yield line, file


def edge_tables(spec: Spec, main: Dataset) -> dict[str, Stored]:
    return {
        edges_purpose(line): _whole(prepare_side(spec, main, edges_purpose(line), file, line.folder))
        for line, file in edge_files(spec)
    }


def _prepared(spec: Spec, data: Source | None, outcomes: Outcomes) -> Dataset:
    """An outcome with no column is prepared as a latent variable is: statements about it wait."""

    def without(absent: list[Name]) -> Dataset:
        line = spec.all(Relation)[0].model_copy(update={"names": tuple(absent), "latent": True})
        return prepare(spec.model_copy(update={"statements": (*spec.statements, line)}), data)

    lets = definitions(spec)
    recorded = [name for key, name in outcomes.columns.items() if key not in lets]
    table = (dataset := without(recorded)).scope.table
    if all(table.fitting(name.name) in ([], [name.name]) for name in recorded):
        return dataset
    return without([name for name in recorded if not table.fitting(name.name)])


def _whole(data: Dataset) -> Stored:
    """Every column that can be read, since another spec may want one that this one does not."""
    scope = data.scope
    assert scope.kept is not None
    for name in scope.table.columns:
        with suppress(DentspecError):
            scope.cells(Name(span=placeholders.NOWHERE, name=name))
    return Stored.of(scope.table.origin, scope.used(), scope.kept)


def _stored(data: Dataset, outcomes: Outcomes, wanted: Collection[str]) -> Stored:
    """With a column for each wanted outcome that a `let` defines, and none for the others or for what is spent."""
    table, made = _whole(data), {}
    for key, name in outcomes.columns.items():
        if key in wanted and key in data.scope.lets:
            column = data.column(name)
            made[key] = (
                labelled(column.codes, column.labels, table.origin)
                if isinstance(column, Factor)
                else numbers(column.values, table.origin)
            )
    gone = {header(table, name) for name in (*outcomes.spent, *(outcomes.columns.keys() - wanted))}
    return with_columns(Stored(table.origin, {key: c for key, c in table.columns.items() if key not in gone}), made)

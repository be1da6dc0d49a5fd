"""The rows to predict for."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dentspec.arrays import Ints
from dentspec.data.archive import MAIN
from dentspec.data.cells import Cells, Style, text_array
from dentspec.data.encoded import NewScope
from dentspec.data.prepare import data_options
from dentspec.data.read import Source, read_table
from dentspec.data.settings import Settings, read_settings
from dentspec.data.stack import fits, placeholders, stack
from dentspec.data.table import Table
from dentspec.model.model import BoundModel
from dentspec.syntax.spec import Let, Missing, Spec, Stack


@dataclass(frozen=True, eq=False)
class Rows:
    model: BoundModel
    spec: Spec
    table: Table
    kept: Ints  # with repeats, where the fitted rows had a `count`
    are_fitted: bool
    replaced: str | None = None  # the column that a contrast has set

    @classmethod
    def of(cls, model: BoundModel, data: Source | None) -> Self:
        """No row of `data` is dropped or repeated, whatever `keep` and `count` say."""
        spec, fitted = model.spec, model.data
        if data is None:
            assert fitted.source is not None and fitted.scope.kept is not None
            return cls(model, spec, fitted.source.tables[MAIN].table(), fitted.scope.kept, True)
        table = read_table(data, Settings(style=read_settings(data_options(spec)).style))
        for line in spec.all(Stack):
            table = _stacked_if_wide(table, line)
        return cls(model, spec, table, np.arange(table.size), False)

    def scope(self) -> NewScope:
        return NewScope(self.table, self.spec, self.model.data, self.replaced)

    def with_texts(self, name: str, texts: list[str], codes: Ints) -> Self:
        """With this column in place of any column or `let` of that name."""
        cells = Cells(text_array(texts), codes, self.table.origin, Style(decimal="."))
        is_let = name in self.model.data.definitions
        gone = [name] if is_let else self.table.fitting(name)
        others = {header: fetch for header, fetch in self.table.columns.items() if header not in gone}
        spec = _without_let(self.spec, name) if is_let else self.spec
        return replace(self, table=Table(self.table.origin, others | {name: lambda: cells}), spec=spec, replaced=name)


def _without_let(spec: Spec, name: str) -> Spec:
    """Its `missing` codes go too: they may be those of a recorded column that it redefined."""
    statements = tuple(
        line.model_copy(update={"columns": tuple(column for column in line.columns if column.name != name)})
        if isinstance(line, Missing)
        else line
        for line in spec.statements
        if not (isinstance(line, Let) and line.name.name == name)
    )
    return spec.model_copy(update={"statements": statements})


def _stacked_if_wide(table: Table, line: Stack) -> Table:
    """Rows to predict for often lack the outcome's columns, so only the patterns that fit are stacked."""
    if any(table.fitting(name) for name in [*placeholders(line), *(pattern.name for pattern in line.patterns)]):
        return table
    patterns = tuple(pattern for pattern in line.patterns if fits(table, pattern))
    return stack(table, line.model_copy(update={"patterns": patterns}), []) if patterns else table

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
from dentspec.data.stack import placeholders, stack
from dentspec.data.table import Table
from dentspec.errors import DentspecError
from dentspec.model.model import BoundModel
from dentspec.syntax.spec import Let, Spec, Stack


@dataclass(frozen=True, eq=False)
class Rows:
    model: BoundModel
    spec: Spec
    table: Table
    kept: Ints  # with repeats, where the fitted rows had a `count`
    are_fitted: bool

    @classmethod
    def of(cls, model: BoundModel, data: Source | None) -> Self:
        """No row of `data` is dropped or repeated, whatever `keep` and `count` say."""
        spec, fitted = model.spec, model.data
        if data is None:
            assert fitted.source is not None and fitted.scope.kept is not None
            return cls(model, spec, fitted.source.tables[MAIN].table(), fitted.scope.kept, True)
        table = read_table(data, Settings(style=read_settings(data_options(spec)).style))
        for line in spec.all(Stack):
            if not any(table.fitting(name) for name in _made_by(line)):
                table = _stacked_if_wide(table, line)
        return cls(model, spec, table, np.arange(table.size), False)

    def scope(self) -> NewScope:
        return NewScope(self.table, self.spec, self.model.data)

    def with_texts(self, name: str, texts: list[str], codes: Ints) -> Self:
        """With this column in place of any column or `let` of that name."""
        cells = Cells(text_array(texts), codes, self.table.origin, Style(decimal="."))
        others = {
            header: fetch for header, fetch in self.table.columns.items() if header not in self.table.fitting(name)
        }
        statements = tuple(s for s in self.spec.statements if not (isinstance(s, Let) and s.name.name == name))
        table = Table(self.table.origin, others | {name: lambda: cells})
        return replace(self, table=table, spec=self.spec.model_copy(update={"statements": statements}))


def _made_by(line: Stack) -> list[str]:
    return [*placeholders(line), *(pattern.name for pattern in line.patterns)]


def _stacked_if_wide(table: Table, line: Stack) -> Table:
    """Rows to predict for often lack the stacked columns altogether, which are then the outcome's."""
    try:
        return stack(table, line, [])
    except DentspecError:
        return table

"""What an analysis is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from dentspec.arrays import Floats
from dentspec.engines.run import Run
from dentspec.errors import Caution
from dentspec.graph.program import Program
from dentspec.model.model import BoundModel


@dataclass(frozen=True, eq=False)
class Fitted:
    model: BoundModel
    program: Program
    run: Run

    def draws(self, name: str) -> Floats:
        """All the draws of a summarised parameter."""
        column = [output.name for output in self.program.outputs].index(name)
        return self.run.draws.outputs[:, :, column].ravel()


@dataclass(eq=False)
class Findings:
    """A table's name is a word that can name a file. Its text columns come first, and all the others are floats."""

    cautions: list[Caution] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # results: saved under tables/
    units: dict[str, pd.DataFrame] = field(default_factory=dict)  # one row a unit: saved under units/


type Analysis = Callable[[Fitted], Findings]

"""`Fit.predict` and `Fit.contrast`."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from dentspec.data.read import Source
from dentspec.results.record import Record

type Unit = Literal["typical", "known", "averaged"]


class Predicting(Record):
    def predict(
        self,
        data: Source | None = None,
        *,
        unit: Unit = "typical",
        outcome: str | None = None,
        times: Sequence[float] = (),
        new_values: bool = False,
    ) -> pd.DataFrame:
        """Predictions with 95% intervals for the rows of `data`, or for the fitted rows.

        `unit` sets the group effects: to 0, to those of the units that the rows name, or averaged over.
        `times` adds survival at those times, and `new_values` the spread of a single new value.
        """
        from dentspec.prediction.by_row import predict
        from dentspec.prediction.predictor import Question

        return predict(self, data, outcome, Question(unit, times, new_values))

    def contrast(
        self,
        column: str,
        at: Sequence[str | float] | None = None,
        *,
        by: str | None = None,
        data: Source | None = None,
        unit: Unit = "averaged",
        outcome: str | None = None,
        times: Sequence[float] = (),
    ) -> pd.DataFrame:
        """The mean prediction over the rows with `column` set to each value, and differences and ratios to the first.

        Without `at`, a factor takes each of its labels, and a measured column gives its average slope.
        """
        from dentspec.prediction.contrasts import contrast
        from dentspec.prediction.predictor import Question

        return contrast(self, column, at, by, data, outcome, Question(unit, times, pooled=True))

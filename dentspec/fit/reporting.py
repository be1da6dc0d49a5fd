"""`Fit.effects`, `Fit.variances`, `Fit.report`, and how a fit shows itself."""

import os
from functools import cache
from pathlib import Path

import pandas as pd

from dentspec.results.record import Record


class Reporting(Record):
    def effects(self) -> pd.DataFrame:
        """Each coefficient, with its odds, rate or hazard ratio if it has one, and what that is conditional on."""
        from dentspec.report.effects import effects

        return effects(self)

    def variances(self) -> pd.DataFrame:
        """The variance components, and the intraclass correlations where the model defines them."""
        from dentspec.report.variances import variances

        return variances(self)

    def report(self, out: str | os.PathLike[str] | None = None, overwrite: bool = False) -> str:
        """The report's HTML. With `out`, it is also written to that file."""
        from dentspec.report.notebook import Page
        from dentspec.report.page import page
        from dentspec.report.saving import write_report

        html = cache(lambda: page(self))
        if out is not None:
            write_report(Path(out), html, overwrite)
        return Page(html())

    def __repr__(self) -> str:
        from dentspec.report.grouping import terminal_text

        return terminal_text(self)

    def _repr_html_(self) -> str:
        from dentspec.report.grouping import groups, qualifiers
        from dentspec.report.rendering import render

        return render("report_fit", fit=self, groups=groups(self), qualifiers=qualifiers(self))

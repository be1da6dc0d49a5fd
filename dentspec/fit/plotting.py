"""`Fit.plot` and `Fit.plots`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dentspec.results.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Plotting(Record):
    def plots(self) -> list[str]:
        """The kinds of figure that apply to this fit."""
        from dentspec.figures.catalogue import applicable

        return applicable(self)

    def plot(
        self,
        kind: str,
        *,
        parameters: str | Sequence[str] | None = None,
        variables: str | Sequence[str] | None = None,
        by: str | None = None,
        out: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
    ) -> "Figure":
        """One of the figures that `plots` lists. `out` also writes it to a .pdf, .svg, .png or .tiff file.

        `parameters` and `variables` choose what it shows, and `by` is the factor for survival curves.
        """
        from dentspec.figures import catalogue, style

        if out is not None:
            style.check_target(Path(out), overwrite)
        figure = catalogue.draw(self, kind, parameters=parameters, variables=variables, by=by).figure
        if out is not None:
            style.save(figure, Path(out))
        return figure

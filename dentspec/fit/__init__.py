"""A fitted model as users meet it. Each module here adds the methods of one job, and imports only what they need."""

from pathlib import Path

from dentspec.fit.checking import Checking
from dentspec.fit.comparing import Comparing
from dentspec.fit.plotting import Plotting
from dentspec.fit.predicting import Predicting
from dentspec.fit.reporting import Reporting
from dentspec.results.folder import Folder
from dentspec.results.manifest import REPORT


class Fit(Comparing, Predicting, Checking, Plotting, Reporting):
    def save(self, folder: Folder, overwrite: bool = False, report: bool = True) -> None:
        """Write the fit into `folder`, leaving its other files alone. `overwrite` replaces an earlier fit.

        The report comes last, so nothing that goes wrong in it can lose the results.
        """
        self.write(Path(folder), overwrite, [REPORT] if report else [])
        if report:
            self.report(Path(folder, REPORT))


def open_fit(folder: Folder) -> Fit:
    """Read a saved fit into memory."""
    return Fit.read(Path(folder))

"""A fitted model as users meet it. Each module here adds the methods of one job, and imports only what they need."""

from pathlib import Path

from dentspec.fit.checking import Checking
from dentspec.fit.comparing import Comparing
from dentspec.fit.plotting import Plotting
from dentspec.fit.predicting import Predicting
from dentspec.results.folder import Folder


class Fit(Comparing, Predicting, Checking, Plotting):
    def save(self, folder: Folder, overwrite: bool = False) -> None:
        """Write the fit into `folder`, leaving its other files alone. `overwrite` replaces an earlier fit."""
        self.write(Path(folder), overwrite)


def open_fit(folder: Folder) -> Fit:
    """Read a saved fit into memory."""
    return Fit.read(Path(folder))

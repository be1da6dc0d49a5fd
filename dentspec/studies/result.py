"""A finished study."""

from dataclasses import dataclass

import pandas as pd

from dentspec.engines.progress import printable
from dentspec.errors import counted, listing
from dentspec.studies.ranks import FEWEST_REPLICATES, LEVEL

_SHOWN = ["parameter", "truth", "mean", "bias", "sd", "mse", "mae", "coverage", "power", "inclusion", "rank_p_holm"]
_COMMONEST = 3  # reasons for failure that are shown


@dataclass(frozen=True, repr=False)
class Part:
    """One spec's results in one scenario."""

    scenario: str
    spec: str
    table: pd.DataFrame
    replicates: pd.DataFrame

    @property
    def shown(self) -> pd.DataFrame:
        return self.table[_SHOWN].dropna(axis="columns", how="all")

    def findings(self, prior: bool) -> list[str]:
        fits = self.replicates.drop_duplicates("replicate")
        counts = fits["status"].value_counts()
        lines = [f"{counted(len(fits), 'replicate')}: {counts.get('converged', 0):,} converged."]
        if unconverged := counts.get("unconverged"):
            lines.append(f"{unconverged:,} did not converge, and are included; --max-sweeps allows longer chains.")
        reasons = fits.loc[fits["status"] == "failed", "error"].value_counts()
        lines += [f"{count:,} failed, and are left out: {reason}" for reason, count in reasons[:_COMMONEST].items()]
        if rest := reasons[_COMMONEST:].sum():
            lines.append(f"{rest:,} failed for other reasons, which replicates.csv lists.")
        return [*lines, self._calibration()] if prior else lines

    def _calibration(self) -> str:
        p_values = self.table.set_index("parameter")["rank_p_holm"].dropna()
        if p_values.empty:
            return f"Calibration is not tested with fewer than {FEWEST_REPLICATES} fits."
        least = f"the least p-value of {len(p_values)}, after Holm's correction, is {p_values.min():.2g}"
        if wrong := list(p_values[p_values < LEVEL].sort_values().index):
            return f"NOT CALIBRATED: the ranks of {listing(wrong)} are not uniform; {least}."
        return f"Calibrated: the ranks are consistent with uniform; {least}."


@dataclass(frozen=True, repr=False)
class Study:
    table: pd.DataFrame  # as study.csv
    replicates: pd.DataFrame  # as replicates.csv
    seed: int
    prior: bool
    notes: list[str]
    cpu_seconds: list[float]  # of each replicate that this call ran

    def summary(self) -> pd.DataFrame:
        """`table`, indexed by scenario, spec and parameter."""
        return self.table.set_index(["scenario", "spec", "parameter"])

    @property
    def calibrated(self) -> bool | None:
        """Whether every parameter's ranks pass as uniform; None if they were not tested."""
        p_values = self.table["rank_p_holm"].dropna()
        return None if p_values.empty else bool((p_values >= LEVEL).all())

    def parts(self) -> list[Part]:
        tables, estimates = (each.groupby(["scenario", "spec"], sort=False) for each in (self.table, self.replicates))
        return [Part(str(key[0]), str(key[1]), table, estimates.get_group(key)) for key, table in tables]

    def __repr__(self) -> str:
        blocks = []
        for part in self.parts():
            table = part.shown.assign(parameter=part.table["parameter"].map(printable)).set_index("parameter")
            heading, *findings = map(
                printable, [f"Scenario {part.scenario}, spec {part.spec}", *part.findings(self.prior)]
            )
            rows = table.to_string(float_format="{:.3g}".format, na_rep="", index_names=False) if table.size else ""
            blocks.append("\n".join(filter(None, [heading, rows, *findings])))
        return "\n\n".join(blocks)

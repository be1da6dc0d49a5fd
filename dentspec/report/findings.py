"""The tables of `Fit.tables`, for reading."""

from collections.abc import Iterator

import pandas as pd

from dentspec.analysis.missing_teeth import among
from dentspec.analysis.selection import AVERAGED, INCLUSION
from dentspec.report.numbers import plain
from dentspec.report.privacy import Privacy
from dentspec.report.table import Table, interval
from dentspec.results.record import Record

# By the last part of a table's name: its title, and how to read it.
_CHECKS = {
    "dispersion": ("Dispersion of the counts", "Mean squared Pearson residuals, and what Poisson counts would give."),
    "dispersion_refits": ("Poisson against negative binomial", "Quick refits at the posterior mode."),
    "validation": ("Error rates from the validation data alone, and jointly", "A z beyond 3 is a conflict."),
    "agreement_of_readings": ("Agreement between readings", "Expected if errors are independent given the truth."),
    "missing_teeth": ("Missing teeth", "The correlation is of a mouth's share of missing teeth with its mean outcome."),
}
_RESULTS = {
    INCLUSION: ("Inclusion probabilities", ""),
    AVERAGED: ("Selected coefficients, averaged over models", ""),
    "effects_if_included": ("Selected coefficients, given inclusion", "From the draws that include the term."),
    "top_models": ("The most probable models", ""),
    "agreement": (
        "Agreement",
        "Posterior mean (95% interval) for new readings of one unit; beneath it, the figure for the recorded pairs.",
    ),
    "subgroups": ("Subgroups", "The mean effect in each subgroup."),
    "subgroup_traits": ("What the subgroups hold", "The share with each trait, inside a subgroup and elsewhere."),
    "by_trait": ("The mean effect by trait", ""),
}


def finding_tables(fit: Record, privacy: Privacy, of_checks: bool) -> Iterator[Table]:
    for name, whole in fit.tables.items():
        subject, _, kind = name.rpartition(".")
        in_effects = fit.replayable and name in (INCLUSION, AVERAGED)
        if (kind in _CHECKS) != of_checks or in_effects or (table := privacy.table(whole)).empty:
            continue
        title, note = (_CHECKS | _RESULTS).get(kind, (_heading(kind), ""))
        left_out = len(whole) - len(table)
        notes = [note, f"Rows that name units ({left_out:,}) are left out." * bool(left_out)]
        notes += [f"Among {among(fit.tables)}."] if among(fit.tables) and not of_checks else []
        cells = _agreement(table) if kind == "agreement" else _cells(table)
        texts = 2 if kind == "agreement" else len(table.select_dtypes(exclude="number").columns)
        header, rows = [_heading(str(column)) for column in cells], cells.to_numpy().tolist()
        yield Table(f"{title}: {subject}" if subject else title, header, rows, list(filter(None, notes)), texts)


def _heading(column: str) -> str:
    return {"sd": "SD", "mcse": "MCSE", "z": "z"}.get(column, column[:1].upper() + column[1:].replace("_", " "))


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    cells = table.astype(object)
    for name, column in table.select_dtypes("number").items():
        whole = name == "size" or bool((column.dropna() % 1 == 0).all())
        cells[name] = [f"{value:,.0f}" if whole and value == value else plain(value) for value in column]
    if {"q2.5", "q97.5"} <= set(cells):
        cells["q97.5"] = list(map(interval, cells.pop("q2.5"), cells["q97.5"]))
    return cells.rename(columns={"q97.5": "95% interval"})


def _agreement(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair of examiners, and a column for each index."""
    pairs: dict[tuple[str, str], dict[str, str]] = {}
    for row in table.to_dict("records"):
        recorded = "" if pd.isna(row["observed"]) else f"\n{row['observed']:.2f}"
        pair = pairs.setdefault((row["first"], row["second"]), {"first": row["first"], "second": row["second"]})
        pair[row["index"]] = f"{row['mean']:.2f} ({row['q2.5']:.2f}, {row['q97.5']:.2f}){recorded}"
    return pd.DataFrame(pairs.values()).fillna("")

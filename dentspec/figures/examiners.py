"""How well examiners agree, and the bias of each subgroup that a Dirichlet process finds."""

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from dentspec.figures.intervals import Panel, stack
from dentspec.figures.style import BLUE, RED, Picture, sheet, short, ticks
from dentspec.results.record import Record

_INDICES = {"exact": "Exact agreement", "within_one_step": "Within one step", "weighted_kappa": "Weighted kappa"}
_MOST_ROWS = 60


def tables(fit: Record, ending: str) -> dict[str, pd.DataFrame]:
    return {name.removesuffix(ending): table for name, table in fit.tables.items() if name.endswith(ending)}


def agreement(fit: Record) -> Picture:
    every = tables(fit, ".agreement")
    table = pd.concat(every, names=["variable"]).reset_index(0)
    pairs = table[table["index"] == "exact"]
    labels = [
        f"{f'{short(name, 12)}: ' * (len(every) > 1)}{short(a, 16)} {'twice' if a == b else f'and {short(b, 16)}'}"
        for name, a, b in pairs[["variable", "first", "second"]].to_numpy()[:_MOST_ROWS]
    ]
    figure, places = sheet(0.19 * len(labels) + 0.9), np.arange(len(labels))
    panels = figure.subplots(1, len(_INDICES))
    for axes, (index, title) in zip(panels, _INDICES.items(), strict=True):
        rows = table[table["index"] == index][:_MOST_ROWS]
        axes.hlines(places, 0, 1, transform=axes.get_yaxis_transform(), color="0.92", linewidth=0.6, zorder=0)
        axes.hlines(places, rows["q2.5"], rows["q97.5"], color=BLUE)
        axes.plot(rows["mean"], places, "s", color=BLUE, markersize=3.6)
        axes.plot(rows["observed"], places, "x", color=RED, markersize=4.5)
        axes.set(ylim=(len(places) - 0.4, -0.6), yticks=[])
        axes.xaxis.set_major_locator(ticks(4))
        axes.set_title(title, fontweight="bold")
        axes.spines["left"].set_visible(False)
    panels[0].set_yticks(places, labels)
    panels[0].tick_params("y", length=0)
    keys = [Line2D([], [], color=BLUE, marker="s"), Line2D([], [], color=RED, marker="x", linestyle="none")]
    figure.legend(keys, ["Model, with 95% interval", "Recorded pairs"], loc="outside lower center", ncols=2)
    caption = (
        "Agreement between two readings of one unit: by two examiners, by one twice, or by one and the true value. "
        "The model's figure is for new readings of every unit; a cross is for the pairs that were recorded, which may "
        "be few. Kappa has linear weights."
    )
    rest = f" Shown are {len(labels)} of {len(pairs):,} pairs; the agreement table has all." * (
        len(labels) < len(pairs)
    )
    return figure, caption + rest


def subgroup_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Without the units that stand alone, which the table names."""
    return table[table["subgroup"] != "singleton"]


def subgroup_name(table: pd.DataFrame, row: pd.Series) -> str:
    by = table.columns[0]
    return f"{f'{short(by, 12)} {short(row[by], 12)}, ' * (by != 'subgroup')}subgroup {row['subgroup']}"


def biases(fit: Record) -> list[Panel]:
    panels = []
    for name, table in tables(fit, ".subgroups").items():
        if len(rows := subgroup_rows(table)[:_MOST_ROWS]):
            labels = [f"{subgroup_name(table, row)} (n = {row['size']:,.0f})" for _, row in rows.iterrows()]
            limits = rows[["q2.5", "mean", "q97.5"]].to_numpy(dtype=float)
            panels.append(Panel(name, "Mean effect, on the scale of the formula", labels, limits, null=0))
    return panels


def bias(fit: Record) -> Picture:
    caption = (
        "The subgroups that the Dirichlet process finds, largest first, with the mean effect of their n units and its "
        "95% credible interval. For a lognormal reading the effect is on the log scale: -0.2 reads about 18% low. "
        "Units that belong to no subgroup are left out."
    )
    return stack(biases(fit)), caption

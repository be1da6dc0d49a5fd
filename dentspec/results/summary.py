"""The table of parameters, as data and as text."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dentspec.engines.progress import printable
from dentspec.engines.run import Run
from dentspec.graph.program import Program

COLUMNS = ["mean", "sd", "q2.5", "median", "q97.5", "mcse", "ess_bulk", "ess_tail", "r_hat"]
_ESTIMATES = COLUMNS[:5]
HEADER = ["parameter", *_ESTIMATES, "ess", "r_hat"]


def summarise(run: Run, program: Program) -> pd.DataFrame:
    rows = []
    with np.errstate(all="ignore"):
        for output, assessment in enumerate(run.assessments):
            draws = run.draws.outputs[:, :, output].ravel()
            if len(draws) > 1 and draws.min() == draws.max():  # summing would add rounding error to a fixed value
                mean, sd = draws[0], 0.0
            else:
                mean, sd = draws.mean(), np.sqrt(np.sum((draws - draws.mean()) ** 2) / (len(draws) - 1))
            rows.append([mean, sd, *np.quantile(draws, [0.025, 0.5, 0.975]), *assessment.diagnostics])
    names = pd.Index([output.name for output in program.outputs], name="parameter", dtype="str")
    return pd.DataFrame(rows, index=names, columns=COLUMNS, dtype=float)


def as_text(summary: pd.DataFrame) -> str:
    return "\n".join(aligned([HEADER, *([name, *cells] for name, cells in as_cells(summary).items())]))


def as_cells(summary: pd.DataFrame) -> dict[str, list[str]]:
    """Each parameter's numbers, as under `HEADER`. Its `ess` is the lesser of bulk and tail."""
    return {
        name: [
            *(estimate(row[column], row["sd"]) for column in _ESTIMATES),
            fixed(np.minimum(row["ess_bulk"], row["ess_tail"]).item() // 1, 0),
            fixed(row["r_hat"], 3),
        ]
        for name, row in zip(summary.index, summary.to_dict("records"), strict=True)
    }


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Names to the left and numbers to the right, safe for a terminal."""
    lines = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip() for name, *cells in lines]


def estimate(value: float, sd: float) -> str:
    """To the second digit of the sd, which is about as far as 400 effective draws can tell."""
    if not 1e-6 < sd < 1e6 or not abs(value) < 1e9:
        return f"{value:.4g}"
    decimals = max(2, 1 - math.floor(math.log10(sd))) if sd < 100 else 0
    # Beside a long right tail, a small quantile would otherwise read as 0.
    return f"{value:.2g}" if sd >= 1 and 0 < abs(value) < 10**-decimals else f"{value:z.{decimals}f}"


def fixed(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}" if value < 1e9 else f"{value:.1g}"

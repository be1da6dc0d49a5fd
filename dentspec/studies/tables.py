"""Every estimate as one long table, and how each spec performed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dentspec.arrays import Floats
from dentspec.expr import Call
from dentspec.studies.executors import Key
from dentspec.studies.job import Job
from dentspec.studies.ranks import holm, uniformity
from dentspec.studies.replicate import STATISTICS, Replicate
from dentspec.syntax.spec import Report, Spec

CHOSEN_ABOVE = 0.6  # the inclusion probability at which `refit` keeps a term
_LABELS = ["scenario", "spec", "parameter"]
_MEASURES = ("bias", "sd", "mse", "mae", "coverage", "power", "inclusion")
COLUMNS = [
    *(
        *_LABELS,
        "truth",
        "mean",
        "bias",
        "sd",
        "mse",
        "mae",
        "coverage",
        "power",
        "unconverged",
        "failed",
        "replicates",
    ),
    *("posterior_sd", "width", "inclusion", "chosen", "bias_included", "mse_included", "mae_included"),
    *(*(f"{measure}_mcse" for measure in _MEASURES), "rank_p", "rank_p_holm", "truth_of"),
]


def estimates(job: Job, replicates: Mapping[Key, Replicate]) -> pd.DataFrame:
    """A failed fit has one row, with no parameter."""
    rows = []
    for (scenario, number), replicate in replicates.items():
        for fit, found in zip(job.fits, replicate.fits, strict=True):
            for name, statistics in (found.parameters or {"": [np.nan] * len(STATISTICS)}).items():
                truth = replicate.truth.get(fit.pairs.get(name, ""), np.nan)
                rows.append([scenario, fit.name, number, found.status, name, truth, *statistics, found.error])
    return pd.DataFrame(
        rows, columns=["scenario", "spec", "replicate", "status", "parameter", "truth", *STATISTICS, "error"]
    )


def performance(job: Job, long: pd.DataFrame) -> pd.DataFrame:
    """Unconverged fits stay in: leaving them out would flatter a spec that fails on the hard data sets."""
    rows, fits = [], {fit.name: fit for fit in job.fits}
    for (scenario, spec), own in long.groupby(["scenario", "spec"], sort=False):
        statuses, pairs = own.drop_duplicates("replicate")["status"], fits[str(spec)].pairs
        counts = {status: int((statuses == status).sum()) for status in ("unconverged", "failed")}
        by_name = dict(list(own[own["status"] != "failed"].groupby("parameter", sort=False)))
        found = [
            {
                "scenario": scenario,
                "spec": spec,
                "parameter": name,
                "truth_of": pairs.get(str(name), ""),
                "replicates": 0,
            }
            | counts
            | (_measures(by_name[name], _null(fits[str(spec)].spec, str(name))) if by_name else {})
            for name in by_name or pairs or [""]
        ]
        adjusted = holm(np.array([row.get("rank_p", np.nan) for row in found]))
        rows += [row | {"rank_p_holm": p_value} for row, p_value in zip(found, adjusted, strict=True)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _null(spec: Spec, parameter: str) -> float:
    """The value that means no effect. Against 0, a hazard ratio would have full power in any trial."""
    values = (report.value for report in spec.all(Report) if report.name.name == parameter.partition("[")[0])
    return float(any(isinstance(value, Call) and value.function == "exp" for value in values))


def _measures(rows: pd.DataFrame, null: float) -> dict[str, Any]:
    truth, mean, sd, low, high, inclusion, given, ranks = (rows[c].to_numpy(float) for c in ("truth", *STATISTICS))
    with np.errstate(all="ignore"):
        error, if_included = mean - truth, (given - truth)[inclusion > 0]
        # A fixed value comes back from an engine with rounding error.
        slack = 1e-12 * np.abs(truth)
        each = {"bias": error, "mse": error**2, "mae": np.abs(error), "inclusion": inclusion}
        each["coverage"] = np.where(np.isnan(truth), np.nan, (low - slack <= truth) & (truth <= high + slack))
        each["power"] = 1.0 * ((low > null) | (high < null))
        found = {"truth": truth, "mean": mean, "posterior_sd": sd, "width": high - low} | each
        found["chosen"] = np.where(np.isnan(inclusion), np.nan, inclusion > CHOSEN_ABOVE)
        found |= {"bias_included": if_included, "mse_included": if_included**2, "mae_included": np.abs(if_included)}
        return (
            {name: _mean(values) for name, values in found.items()}
            | {f"{name}_mcse": _sd(values) / len(rows) ** 0.5 for name, values in each.items()}
            | {"sd": _sd(mean), "sd_mcse": _sd(mean) / np.sqrt(2 * (len(rows) - 1)), "replicates": len(rows)}
            | {"rank_p": uniformity(ranks[~np.isnan(ranks)])}
        )


def _mean(values: Floats) -> float:
    return np.nan if not len(values) else float(values[0] if values.min() == values.max() else values.mean())


def _sd(values: Floats) -> float:
    return float(np.sqrt(np.sum((values - _mean(values)) ** 2) / np.float64(len(values) - 1)))

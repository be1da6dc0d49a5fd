"""Counts in clusters, with a binary exposure seen through two fallible reports.

Run it to rewrite specs/exposure.csv, or give a file and a number of rows.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

STATES, STATE_SD, EFFECT = 25, 0.1, 0.4
ON_CHILDREN = {"age": 0.25, "education": -0.2, "religious": -0.18, "wealth": -0.05}
ON_EXPOSURE = {"age": -0.21, "education": -0.16, "religious": 0.19, "wealth": -0.29}
REPORTS = {"report1": (0.55, 0.95), "report2": (0.7, 0.8)}  # sensitivity, specificity


def simulate(size: int = 2000, seed: int = 1, effect: float = EFFECT, shape: float | None = None) -> pd.DataFrame:
    """With a `shape`, the counts are negative binomial."""
    rng, state = np.random.default_rng(seed), np.arange(size) % STATES
    table = pd.DataFrame({"state": state + 1})
    for name in ON_CHILDREN:
        table[name] = rng.integers(0, 2, size) if name == "religious" else rng.normal(size=size).round(2)

    def predictor(intercept: float, slopes: dict[str, float]) -> np.ndarray:
        fixed = table[list(slopes)].to_numpy() @ list(slopes.values())
        return intercept + fixed + rng.normal(0, STATE_SD, STATES)[state]

    exposed = rng.random(size) < expit(predictor(-1.5, ON_EXPOSURE))
    mean = np.exp(predictor(0.85, ON_CHILDREN) + effect * exposed)
    table["children"] = rng.poisson(mean if shape is None else rng.gamma(shape, mean / shape))
    for name, (sensitivity, specificity) in REPORTS.items():
        table[name] = (rng.random(size) < np.where(exposed, sensitivity, 1 - specificity)).astype(int)
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default=Path(__file__).parents[2] / "specs" / "exposure.csv")
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--effect", type=float, default=EFFECT)
    parser.add_argument("--shape", type=float)
    options = vars(parser.parse_args())
    file = options.pop("file")
    simulate(**options).to_csv(file, index=False)

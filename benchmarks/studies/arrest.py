"""A simulated trial of treatments that arrest caries. Run it to write the shipped specs/arrest.csv again."""

from pathlib import Path

import numpy as np
import pandas as pd

EFFECTS = {"control": 0.0, "naf": 0.5, "naf_removal": 1.1, "sdf": 1.3, "sdf_removal": 2.2}
INTERCEPT, GIRL, SHAPE, SD_CHILD, SD_SCHOOL, VISIT = -5.5, 0.1, 1.5, 1.55, 0.3, 6


def simulate(children=370, seed=1):
    rng = np.random.default_rng(seed)
    school, girl = rng.integers(8, size=children), rng.integers(2, size=children)
    group = rng.permutation(np.resize(list(EFFECTS), children))
    log_rate = INTERCEPT + pd.Series(group).map(EFFECTS).to_numpy() + GIRL * girl
    log_rate += rng.normal(0, SD_SCHOOL, 8)[school] + rng.normal(0, SD_CHILD, children)
    last_visit = rng.choice([12, 18, 24, 30], children, p=[0.05, 0.05, 0.05, 0.85])
    child = np.repeat(np.arange(children), 1 + rng.poisson(3, children))
    months = (rng.exponential(size=len(child)) / np.exp(log_rate[child])) ** (1 / SHAPE)
    left = np.minimum(months // VISIT * VISIT, last_visit[child]).astype(int)
    right = pd.Series(left + VISIT, dtype="Int64").where(months < last_visit[child])
    columns = {"school": school[child] + 1, "child": child + 1, "group": group[child], "girl": girl[child]}
    return pd.DataFrame(columns | {"left": left, "right": right})


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).parents[2] / "specs" / "arrest.csv", index=False)

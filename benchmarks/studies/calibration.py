"""A simulated calibration exercise for pocket depth. Run it to write the shipped specs/calibration.csv again."""

from itertools import combinations_with_replacement, product
from pathlib import Path

import numpy as np
import pandas as pd

NOISE = {"S": 0.08, "A": 0.13, "B": 0.2, "C": 0.15}  # on the log scale, like all below
LOG_DEPTH, SD_SUBJECT, SD_SITE = 1.1, 0.2, 0.3
B_SHALLOW, C_DEEP = -0.9, 0.25
PLACES, SITES = (1, 3, 4, 6, 7), ("DB", "B", "MB", "DL", "L", "ML")


def simulate(subjects=10, seed=1):
    """Two quadrants of each mouth are probed twice. B reads 40% of molar sites shallow, and C reads all deep."""
    rng = np.random.default_rng(seed)
    pairs, rows = list(combinations_with_replacement(NOISE, 2)), []
    for subject in range(subjects):
        level = rng.normal(LOG_DEPTH, SD_SUBJECT)
        for quadrant, turn in zip((1, 3) if subject % 2 else (2, 4), (subject, subject + 3), strict=True):
            for place, site in product(PLACES, SITES):
                log_depth = rng.normal(level, SD_SITE)
                bias = {"S": 0, "A": 0, "B": B_SHALLOW if place > 5 and rng.random() < 0.4 else 0, "C": C_DEEP}
                for examiner in pairs[turn % len(pairs)]:
                    probed = min(int(rng.lognormal(log_depth + bias[examiner], NOISE[examiner])), 15)
                    rows.append((subject + 1, 10 * quadrant + place, site, examiner, probed, bias[examiner]))
    return pd.DataFrame(rows, columns=["subject", "tooth", "site", "examiner", "probed", "true_bias"])


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).parents[2] / "specs" / "calibration.csv", index=False)

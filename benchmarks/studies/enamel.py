"""A simulated cohort with enamel defects of the front teeth. Run it to write the shipped specs/enamel.csv again."""

from pathlib import Path

import numpy as np
import pandas as pd

WEEKS = (12, 28, 36)
SERA = {"calcium": (9.1, 0.35), "phosphorus": (3.9, 0.5), "vitamin_d": (2.5, 0.7)}  # mean and sd
GENOTYPES = {"black": (0.15, 0.7, 0.15), "hispanic": (0.4, 0.35, 0.25), "white": (0.55, 0.15, 0.3)}  # 1s, 1f, 2
# Log odds for one sd of the covariate. Every other effect is 0.
EFFECTS = {
    "eh_cervical": {"phosphorus36": 1.2, "age": 1.1},
    "eh_middle": {"gestation": -1.0},
    "eh_incisal": {"gestation": -1.3, "age": 1.1},
    "opacity": {"formula": 1.2, "vitamin_d36": -1.1},
    "breakdown": {"bmi": 1.1, "age": 1.2},
    "caries": {"formula": 1.0, "mutans": 1.3},
}
INTERCEPT, SD_CHILD, CORRELATION = -1.0, 1.5, 0.5
COMPLETE = ("child", "race", "mother_age", "gestation", "age", "girl", "dentist", "varnish")


def simulate(children=161, seed=1):
    rng = np.random.default_rng(seed)
    race = rng.choice(list(GENOTYPES), children)
    table = pd.DataFrame({"child": np.arange(1, children + 1), "race": race})
    table["mother_age"] = rng.normal(28, 5, children).round().astype(int)
    table["bmi"] = rng.lognormal(3.3, 0.18, children).round(1)
    for serum, (mean, sd) in SERA.items():
        level = rng.normal(size=children)
        for week in WEEKS:
            table[f"{serum}{week}"] = (mean + sd * level).round(2)
            level = 0.5 * level + rng.normal(0, 0.75**0.5, children)
    table["gestation"] = rng.normal(38.8, 1.6, children).round(1)
    table["formula"] = rng.binomial(1, 0.55, children)
    table["vdbp"] = [rng.choice(["1s", "1f", "2"], p=GENOTYPES[mother]) for mother in race]
    table["age"] = rng.uniform(2, 5, children).round(1)
    for name, share in (("girl", 0.5), ("dentist", 0.6), ("varnish", 0.4)):
        table[name] = rng.binomial(1, share, children)
    table["mutans"] = rng.lognormal(3, 1, children).round(1)

    numbers = table.select_dtypes("number").assign(mutans=np.log(table["mutans"]))
    standard = (numbers - numbers.mean()) / numbers.std()
    shared = rng.normal(0, SD_CHILD * CORRELATION**0.5, children)
    for outcome, effects in EFFECTS.items():
        own = rng.normal(0, SD_CHILD * (1 - CORRELATION) ** 0.5, children)
        log_odds = INTERCEPT + shared + own + sum(size * standard[name] for name, size in effects.items())
        table[outcome] = (log_odds > rng.logistic(size=children)).astype(int)
    for name in table.columns.drop(list(COMPLETE)):
        table[name] = table[name].convert_dtypes().mask(rng.random(children) < 0.06)
    return table


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).parents[2] / "specs" / "enamel.csv", index=False)

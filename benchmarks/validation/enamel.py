"""The enamel study: selection among 16 terms for each of three correlated outcomes in 161 children, with gaps."""

from itertools import pairwise

import common
import numpy as np
import pandas as pd
from studies import enamel as design

OUTCOMES = ("eh_cervical", "eh_middle", "eh_incisal")


def truth():
    """The values that made the shipped data, on the spec's scale."""
    table = pd.read_csv(common.SPECS / "enamel.csv")
    values = {"*.coefficients": 0, "*.sd": design.SD_CHILD, "cor(child)": design.CORRELATION}
    for outcome in OUTCOMES:
        slopes = {name: size / table[name].std() for name, size in design.EFFECTS[outcome].items()}
        shift = sum(slope * table[name].mean() for name, slope in slopes.items())
        values[outcome] = {name: round(x, 4) for name, x in (slopes | {"Intercept": design.INTERCEPT - shift}).items()}
    for serum, (mean, sd) in design.SERA.items():
        values[f"{serum}12"] = {"Intercept": mean, "sigma": sd}
        for before, week in pairwise(design.WEEKS):
            values[f"{serum}{week}"] = {"Intercept": mean, f"center({serum}{before})": 0.5, "sigma": 0.75**0.5 * sd}
    for place, genotype in ((1, "1f"), (2, "2")):
        odds = {race: np.log(shares[place] / shares[0]).round(4) for race, shares in design.GENOTYPES.items()}
        others = {f"race[{race}]": odds[race] - odds["black"] for race in ("hispanic", "white")}
        values[f"vdbp[{genotype}]"] = {"Intercept": odds["black"]} | others
    return values | {"bmi": {"Intercept": 3.3, "sigma": 0.18}, "formula.Intercept": 0.2}


def row(name, terms):
    chosen = [
        f"{terms[column].mean():.3f}"
        for column in ("inclusion", "chosen", "mse", "mae", "mse_included", "mae_included")
    ]
    return [name, chosen[0], f"{terms['inclusion'].max():.3f}", *chosen[1:]]


if __name__ == "__main__":
    parser = common.parser(__doc__, 20)
    parser.add_argument("--draws", type=int, default=1000, help="for each of two chains; default: 1000")
    options = parser.parse_args()
    # A fixed length: an inclusion probability needs far fewer sweeps than the tails of a correlation do.
    found = common.study(
        "enamel", options, common.SPECS / "enamel_regions.dspec", truth(), chains=2, draws=options.draws
    ).table
    selected = found[found["inclusion"].notna()]
    real, null = selected[selected["truth"] != 0], selected[selected["truth"] == 0]
    common.table(
        ["Terms", "Mean inclusion", "Highest", "Chosen", "MSE", "MAE", "MSE if included", "MAE if included"],
        [
            *(
                row(f"`{name}` = {term['truth'].item():.2f}", term)
                for name, term in real.groupby("parameter", sort=False)
            ),
            row(f"the {len(null)} null effects", null),
        ],
    )
    print(f"Unconverged / failed: {common.troubles(found)}")

"""The caries paper's Table VI on 20 x 20 lattices, and the exact likelihood against the pseudo-likelihood on mouths.

The paper does not give its coefficients. Here both slopes are 1 on coordinates from -0.5 to 0.5, and the intercept is
-2 times the strength, which keeps the prevalence at a half. The corrected models know the error rates.
"""

import common
import numpy as np
import pandas as pd
from studies import caries

import dentspec

SIDE, STRENGTHS, RATES = 20, (0.1, 0.6, 1.0), (0.8, 0.7)
TERMS = ("Intercept", "east", "north", "neighbors(grid)")
GRID = f"""
let east = across / {SIDE - 1} - 0.5
let north = up / {SIDE - 1} - 0.5
neighbors grid = lattice(up, across)
"""


def specs(rate):
    read = f"\nscored ~ misclassified(y)\nprior scored.sensitivity = {rate}\nprior scored.specificity = {rate}"
    pseudo = "bernoulli(east + north + neighbors(grid{}), likelihood = pseudo)"
    lines = {
        "logistic": "scored ~ bernoulli(east + north)",
        "corrected logistic": f"latent y ~ bernoulli(east + north){read}",
        "autologistic": f"scored ~ {pseudo.format('')}",
        "corrected, true neighbors": f"latent y ~ {pseudo.format(', of = y_true')}{read}",
        "corrected, recorded neighbors": f"latent y ~ {pseudo.format('')}{read}",
    }
    return {name: dentspec.parse(GRID + line) for name, line in lines.items()}


def cells(rows, names):
    found = {row["truth_of"]: f"{row['bias']:z.2f} ({row['coverage']:.2f})" for row in rows.to_dict("records")}
    return [*(found.get(name, "") for name in names), common.troubles(rows)]


def lattices(options):
    design = pd.DataFrame(np.indices((SIDE, SIDE)).reshape(2, -1).T, columns=["up", "across"])
    scenarios = {f"{s:g}": {"y": dict(zip(TERMS, (-2 * s, 1, 1, s), strict=True))} for s in STRENGTHS}
    rows = []
    for rate in RATES:
        fits = specs(rate)
        settings = {"scenarios": scenarios, "data": design, "match": "scored=y", "chains": 2, "ess": 200}
        found = common.study(f"lattice-{rate}", options, fits["corrected, recorded neighbors"], None, fits, **settings)
        rows += [[rate, p.scenario, p.spec, *cells(p.table, [f"y.{term}" for term in TERMS])] for p in found.parts()]
    print("Bias (coverage):\n")
    common.table(["Sensitivity, specificity", "Strength", "Fitted", *TERMS, "Unconverged / failed"], rows)


def mouths(options):
    effects = (caries.INTERCEPT, caries.GIRL, caries.AGE, caries.PERMANENT, caries.SD_CHILD)
    truth = dict(zip(("Intercept", "girl", "years", "permanent", "sd(child)"), effects, strict=True))
    truth |= {"neighbors(same_tooth)": caries.SAME_TOOTH, "neighbors(contact)": caries.CONTACT}
    rates = {"sensitivity": caries.SENSITIVITY, "specificity": caries.SPECIFICITY}
    fits = {"exact": common.SPECS / "caries.dspec", "pseudo": common.SPECS / "caries_pseudo.dspec"}
    settings = {"units": options.children, "engine": "nuts", "chains": 2, "ess": 200}
    found = common.study("mouths", options, fits["exact"], {"ce": truth, "scored": rates}, fits, **settings)
    terms = ("Intercept", "sd(child)", "neighbors(same_tooth)", "neighbors(contact)")
    print(f"Bias (coverage), {options.children} mouths:\n")
    rows = [[part.spec, *cells(part.table, [f"ce.{term}" for term in terms])] for part in found.parts()]
    common.table(["Likelihood", *terms, "Unconverged / failed"], rows)


if __name__ == "__main__":
    parser = common.parser(__doc__, 50)
    parser.add_argument("--only", choices=("lattices", "mouths"))
    parser.add_argument("--children", type=int, default=50, help="mouths in each data set; default: 50")
    options = parser.parse_args()
    for part in (lattices, mouths):
        if options.only in (None, part.__name__):
            part(options)

"""Simulated caries on surfaces, scored with error. Run it to write the shipped specs/caries*.csv again."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from dentspec.dental import graphs
from dentspec.dental.numbering import arch_position
from dentspec.dental.surfaces import SURFACES

INTERCEPT, GIRL, AGE, PERMANENT = -3.0, 0.2, 0.25, -1.2
SAME_TOOTH, CONTACT, SD_CHILD, SENSITIVITY, SPECIFICITY = 1.1, 1.2, 0.7, 0.79, 0.99
DISAGREEMENT_STRENGTH = {"A": 0.3, "B": 0.8, "C": 1.3}


def mouths(rng, children):
    """Mixed dentitions of up to 24 teeth, one row a surface."""
    child, quadrant, place = (axis.ravel() + 1 for axis in np.indices((children, 4, 6)))
    primary = (place >= 3) & (place <= 5) & (rng.random(len(place)) < 0.6)
    teeth = pd.DataFrame({"child": child, "tooth": 10 * (quadrant + 4 * primary) + place})
    sites = teeth[rng.random(len(teeth)) > 0.03].merge(pd.DataFrame({"surface": SURFACES}), how="cross")
    return sites[(sites.surface != "O") | (sites.tooth % 10 > 3)].reset_index(drop=True)


def autologistic(rng, sites, field, same_tooth, contact, sweeps=1000):
    """Gibbs sweeps. Like surfaces of alternate teeth are never neighbors, so they are drawn together."""
    child, tooth, surface = sites.child.to_numpy(), sites.tooth.to_numpy(), sites.surface.map(SURFACES.index).to_numpy()
    coupling = sparse.csr_array((len(sites), len(sites)))
    for strength, graph in ((same_tooth, graphs.surfaces), (contact, graphs.contacts)):
        a, b = graph(child, tooth, surface).T
        coupling += sparse.csr_array((np.full(len(a), strength), (a, b)), shape=coupling.shape)
    colour, state = 2 * surface + arch_position(tooth) % 2, np.zeros(len(sites))
    together = [(rows, (coupling + coupling.T)[rows]) for rows in sites.groupby(colour).indices.values()]
    for rows, near in together * sweeps:
        state[rows] = rng.random(len(rows)) < expit(field[rows] + near @ state)
    return state.astype(int)


def score(rng, truth):
    return (rng.random(len(truth)) < np.where(truth, SENSITIVITY, 1 - SPECIFICITY)).astype(int)


def simulate(children=100, seed=1):
    rng = np.random.default_rng(seed)
    sites = mouths(rng, children)
    girl, age, effect = rng.integers(2, size=children), rng.normal(7, 0.5, children).round(1), rng.normal(size=children)
    of_child = INTERCEPT + GIRL * girl + AGE * (age - 7) + SD_CHILD * effect
    child = sites.child.to_numpy() - 1
    truth = autologistic(rng, sites, of_child[child] + PERMANENT * (sites.tooth.to_numpy() < 50), SAME_TOOTH, CONTACT)
    benchmark = (rng.random(5000) < 0.1).astype(int)
    validation = pd.DataFrame({"ce": benchmark, "scored": score(rng, benchmark)}).sort_values(["ce", "scored"])
    return sites.assign(girl=girl[child], age=age[child], scored=score(rng, truth)), validation


def calibration_exercise(children=20, seed=2):
    """Whether each examiner's score differs from the benchmark's. Mistakes cluster on teeth, more so for some."""
    rng = np.random.default_rng(seed)
    sites = mouths(rng, children)
    field = np.full(len(sites), -3.0)
    return pd.concat(
        sites.assign(examiner=examiner, differs=autologistic(rng, sites, field, strength, 0.0))
        for examiner, strength in DISAGREEMENT_STRENGTH.items()
    )


if __name__ == "__main__":
    tables = zip(
        ("caries", "caries_validation", "caries_agreement"), (*simulate(), calibration_exercise()), strict=True
    )
    for name, table in tables:
        table.to_csv(Path(__file__).parents[2] / "specs" / f"{name}.csv", index=False)

"""Forward draws of an autologistic field against the enumerated probabilities of its states."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import chisquare
from support import mouths
from support.mouths import HEAD, SURFACES

import dentspec
from dentspec.evaluate.forward import draw
from dentspec.graph.program import Output
from dentspec.model.choices import Plan
from dentspec.model.lowering import Lowering

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.errors.DentspecWarning")

INTERCEPT, SLOPE, STRENGTH = -1.5, 0.7, 0.9
VALUES = f"\nprior y.Intercept = {INTERCEPT}\nprior y.x = {SLOPE}\nprior y.neighbors = {STRENGTH}"


def _teeth(parts):
    return pd.DataFrame([(tooth, part) for tooth, names in parts.items() for part in names], columns=["tooth", "part"])


def _on_lattice(a, b):
    return abs(a.r - b.r) + abs(a.c - b.c) == 1


SURFACE_ROWS = _teeth({12: "DMB", 11: "MD", 21: "M", 24: "BL"})
LATTICE = pd.DataFrame(np.indices((3, 4)).reshape(2, -1).T, columns=["r", "c"])
FIELDS = {
    "surfaces": (
        SURFACES + "y ~ bernoulli(x + neighbors(same) + neighbors(near))",
        SURFACE_ROWS,
        lambda a, b: mouths.same_tooth(a, b) or mouths.contact(a, b),
    ),
    "six_sites": (
        HEAD + "neighbors g = sites(tooth, part, within = child)\ny ~ bernoulli(x + neighbors(g, centered = true))",
        _teeth({11: ("MB", "ML", "B", "DB"), 21: ("MB", "ML", "L"), 12: ("MB",)}),
        mouths.six_sites,
    ),
    "teeth": (
        HEAD + "neighbors g = adjacent_teeth(tooth, within = child)\n"
        "y ~ bernoulli(x + neighbors(g, centered = 0.25), likelihood = pseudo)",
        _teeth(dict.fromkeys((14, 12, 11, 21, 22), "T")),
        mouths.touch,
    ),
    "lattice": (
        "neighbors g = lattice(r, c, within = child)\ny ~ bernoulli(x + neighbors(g), likelihood = pseudo)",
        LATTICE,
        _on_lattice,
    ),
}


@pytest.mark.parametrize("name", FIELDS)
def test_states_come_as_often_as_their_probabilities(name):
    (spec, mouth, rule), rng, copies = FIELDS[name], np.random.default_rng(3), 4000
    mouth = mouth.assign(x=rng.normal(size=len(mouth)))
    frame = pd.DataFrame({"child": range(copies)}).merge(mouth, how="cross")
    frame = frame.assign(y=rng.integers(2, size=len(frame))).sample(frac=1, random_state=rng)
    (variable,) = dentspec.parse(spec + VALUES).bind(frame).variables
    build = Lowering(Plan("ignored"))
    program = build.finish("", [Output("y", None, variable.family.simulate(build))], [])
    frame["drawn"] = draw(program.graph, rng, {})[program.outputs[0].element.name]

    alone, coupling = INTERCEPT + SLOPE * mouth.x.to_numpy(), STRENGTH * mouths.adjacency(mouth, rule)
    centre = {"six_sites": expit(alone), "teeth": 0.25}.get(name, 0) * np.ones(len(mouth))
    expected = copies * np.exp(mouths.log_probabilities(alone - coupling @ centre, coupling))
    states = frame.sort_index().drawn.to_numpy().reshape(copies, -1) @ 2 ** np.arange(len(mouth))
    found = np.bincount(states.astype(int), minlength=len(expected))
    # Rare states are pooled by their number of positive sites.
    pool = np.where(expected < 5, mouths.states(len(mouth)).sum(axis=1), 100 + np.arange(len(expected)))
    cell = np.unique(pool, return_inverse=True)[1]
    assert chisquare(np.bincount(cell, found), np.bincount(cell, expected)).pvalue > 0.005

"""Small random mouths, and autologistic likelihoods on them by enumerating every state.

Nothing here uses dentspec's graphs or chains: a case states its own edges, log odds and evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp
from scipy.stats import norm

ARCH = (14, 13, 12, 11, 21, 22, 23, 24)  # each touches the next
RING = ("DB", "B", "MB", "ML", "L", "DL")
MOST_SITES = 12


def mouths(rng, parts="surfaces", children=4):
    """Up to three teeth a child, some parts absent, with covariates at every level and blanks, in random order."""
    rows = []
    for child in range(1, children + 1):
        first, mine = rng.integers(len(ARCH) - 3), []
        teeth = ARCH[first : first + (8 if parts == "teeth" else 4)]
        of_child = {"child": child, "age": rng.normal(), "examiner": "AB"[child % 2], "sweets": float(child > 2)}
        for tooth in (tooth for tooth in teeth if child == 1 or rng.random() < 0.8):
            names = {"surfaces": "MDBLO"[: 4 + (tooth % 10 > 3)], "sites": RING, "teeth": "T"}[parts]
            of_tooth = {"tooth": tooth, "wear": rng.normal()}
            mine += [of_child | of_tooth | {"part": part} for part in names if child == 1 or rng.random() < 0.75]
        rows += mine[:MOST_SITES]
    frame = pd.DataFrame(rows).sample(frac=1, random_state=rng).reset_index(drop=True)
    size = len(frame)
    frame["depth"], frame["pain"] = rng.normal(size=(2, size))
    frame["whole"] = rng.integers(2, size=size).astype(float)
    for name, blank in (("y", 0.3), ("w", 0.15), ("v", 0.15), ("plaque", 0.2)):
        frame[name] = np.where(rng.random(size) < blank, np.nan, rng.integers(2, size=size))
    frame["diet"] = frame.sweets.where(~frame.child.isin((1, 3)))
    frame["bmi"] = frame.age.where(frame.child != 2) ** 2
    return frame


def touch(a, b):
    return abs(ARCH.index(a.tooth) - ARCH.index(b.tooth)) == 1


def _faces(a, b):
    """The side of a's tooth that is towards b's."""
    return "M" if b.tooth % 10 <= a.tooth % 10 else "D"


def same_tooth(a, b):
    pair = {a.part, b.part}
    return a.tooth == b.tooth and pair != {"M", "D"} and not (pair == {"B", "L"} and a.tooth % 10 > 3)


def contact(a, b):
    return touch(a, b) and a.part == _faces(a, b) and b.part == _faces(b, a)


def six_sites(a, b):
    if a.tooth == b.tooth:
        return abs(RING.index(a.part) - RING.index(b.part)) in (1, 5)
    return touch(a, b) and any((a.part, b.part) == (_faces(a, b) + f, _faces(b, a) + f) for f in "BL")


def adjacency(mouth, rule):
    matrix, rows = np.zeros((len(mouth), len(mouth))), list(mouth.itertuples())
    for i, j in combinations(range(len(rows)), 2):
        matrix[i, j] = matrix[j, i] = rule(rows[i], rows[j])
    return matrix


def states(size):
    return (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(float)


def log_probabilities(log_odds, coupling):
    y = states(len(log_odds))
    weights = y @ np.asarray(log_odds) + 0.5 * ((y @ coupling) * y).sum(axis=1)
    return weights - logsumexp(weights)


def recorded(values):
    """Evidence, (site, state), that each site is in its recorded state."""
    values = np.asarray(values)[:, None]
    return np.where(np.isnan(values) | (values == [0, 1]), 0, -np.inf)


def reading(values, sensitivity, specificity):
    values, positive = np.asarray(values)[:, None], np.array([1 - specificity, sensitivity])
    return np.where(np.isnan(values), 0, np.log(np.where(values == 1, positive, 1 - positive)))


def with_evidence(log_odds, coupling, evidence):
    """The joint log probability of each state and the evidence."""
    y = states(len(evidence)).astype(int)
    return log_probabilities(log_odds, coupling) + evidence[np.arange(len(evidence)), y].sum(axis=1)


@dataclass(frozen=True)
class Case:
    spec: str
    # From a child's rows and the parameters by name: `with_evidence` for each state of any other unknowns.
    joint: Callable
    parts: str = "surfaces"
    children: int = 4


HEAD = "levels child > tooth > part\nteeth tooth numbered fdi\n"
SURFACES = (
    HEAD + "neighbors same = surfaces(tooth, part, within = child)\n"
    "neighbors near = contacts(tooth, part, within = child)\n"
)
BOTH = "neighbors(same) + neighbors(near)"
RATES = "prior *.sensitivity ~ beta(8, 2)\nprior *.specificity ~ beta(9, 1)\n"


def both(m, p, y="y", label=""):
    same, near = p[f"{y}.neighbors(same){label}"], p[f"{y}.neighbors(near)"]
    return same * adjacency(m, same_tooth) + near * adjacency(m, contact)


def linear(m, p, *names, y="y"):
    total = np.full(len(m), p[f"{y}.Intercept"])
    for name in names:
        total = total + (p[f"{y}.{name}"] * m[name].to_numpy() if name in m else p[f"{y}.{name}"][m.index])
    return total


def rates(p, name, label=""):
    return p[f"{name}.sensitivity{label}"], p[f"{name}.specificity{label}"]


def _plain(names, coupling, column="y"):
    return lambda m, p: [with_evidence(linear(m, p, *names, y=column), coupling(m, p), recorded(m[column]))]


def _one_graph(rule):
    return lambda m, p: p["y.neighbors(g)"] * adjacency(m, rule)


def _corrected(m, p):
    log_odds = linear(m, p, "age", "wear", "effect(child)", "effect(tooth)", y="t")
    return [with_evidence(log_odds, both(m, p, "t"), reading(m.w, *rates(p, "w")))]


def _two_readings(m, p):
    label = f"[{m.examiner.iloc[0]}]"
    evidence = recorded(m.y) + reading(m.w, *rates(p, "w", label)) + reading(m.v, *rates(p, "v"))
    return [with_evidence(linear(m, p, "depth", "effect(child)"), both(m, p, label=label), evidence)]


def _centred(m, p):
    alone = linear(m, p, "age", "depth", "effect(tooth)")
    same, near = p["y.neighbors(same)"] * adjacency(m, same_tooth), p["y.neighbors(near)"] * adjacency(m, contact)
    return [with_evidence(alone - same @ expit(alone) - 0.3 * near.sum(axis=1), same + near, recorded(m.y))]


def _site_effects(m, p):
    return [with_evidence(linear(m, p, "wear", "effect(factor(part))"), both(m, p), recorded(m.y))]


def _pain(m, p, shift=0):
    mean = p["pain.Intercept"] + p["pain.y"] * np.array([0, 1]) + shift
    return recorded(m.y) + norm.logpdf(m.pain.to_numpy()[:, None], mean, p["pain.sigma"])


def _dependant(m, p):
    return [with_evidence(linear(m, p, "age"), both(m, p), _pain(m, p))]


def _imputed(m, p):
    log_odds = p["y.Intercept"] + p["y.bmi"] * p["bmi"][m.index]
    return [with_evidence(log_odds, both(m, p), recorded(m.y))]


def _diets(m, p):
    chance = expit(p["diet.Intercept"])
    possible = (0, 1) if np.isnan(m.diet.iloc[0]) else (m.diet.iloc[0],)
    return [(diet, np.log(chance if diet else 1 - chance)) for diet in possible]


def _unknown_parent(m, p):
    evidence, slope = reading(m.w, *rates(p, "w")), p["t.diet"] + p["t.diet:depth"] * m.depth.to_numpy()
    return [
        prior + with_evidence(linear(m, p, "wear", y="t") + diet * slope, both(m, p, "t"), evidence)
        for diet, prior in _diets(m, p)
    ]


def _unknown_partner(m, p):
    return [
        prior + with_evidence(linear(m, p), both(m, p), _pain(m, p, diet * p["pain.diet"]))
        for diet, prior in _diets(m, p)
    ]


def _unknown_at_each_site(m, p):
    chance = expit(p["plaque.Intercept"])
    each = (
        _pain(m, p, plaque * p["pain.plaque"]) + recorded(m.plaque)[:, [plaque]] + np.log(share)
        for plaque, share in enumerate((1 - chance, chance))
    )
    return [with_evidence(linear(m, p), both(m, p), np.logaddexp(*each))]


PATH = list(pairwise(ARCH))
CASES = {
    "observed": Case(
        f"{SURFACES}whole ~ bernoulli(age + wear + (1 | child) + {BOTH})",
        _plain(("age", "wear", "effect(child)"), lambda m, p: both(m, p, "whole"), "whole"),
    ),
    "blanks": Case(f"{SURFACES}y ~ bernoulli(wear + depth + {BOTH})", _plain(("wear", "depth"), both)),
    "corrected": Case(
        f"{SURFACES}{RATES}latent t ~ bernoulli(age + wear + (1 | child) + (1 | tooth) + {BOTH})\nw ~ misclassified(t)",
        _corrected,
    ),
    "two_readings": Case(
        f"{SURFACES}{RATES}y ~ bernoulli(depth + (1 | child) + neighbors(same, by = examiner) + neighbors(near))\n"
        "w ~ misclassified(y, by = examiner)\nv ~ misclassified(y)",
        _two_readings,
    ),
    "centred": Case(
        f"{SURFACES}y ~ bernoulli(age + depth + (1 | tooth) + neighbors(same, centered = true)"
        " + neighbors(near, centered = 0.3))",
        _centred,
    ),
    "site_effects": Case(f"{SURFACES}y ~ bernoulli(wear + (1 | factor(part)) + {BOTH})", _site_effects),
    "dependant": Case(f"{SURFACES}y ~ bernoulli(age + {BOTH})\npain ~ normal(y)", _dependant),
    "imputed": Case(f"{SURFACES}y ~ bernoulli(bmi + {BOTH})\nbmi ~ normal(1, per = child)", _imputed),
    "unknown_parent": Case(
        f"{SURFACES}{RATES}latent t ~ bernoulli(wear + diet + diet:depth + {BOTH})\nw ~ misclassified(t)\n"
        "diet ~ bernoulli(1, per = child)",
        _unknown_parent,
    ),
    "unknown_partner": Case(
        f"{SURFACES}y ~ bernoulli({BOTH})\npain ~ normal(y + diet)\ndiet ~ bernoulli(1, per = child)", _unknown_partner
    ),
    "unknown_at_each_site": Case(
        f"{SURFACES}plaque ~ bernoulli(1)\ny ~ bernoulli({BOTH})\npain ~ normal(y + plaque)", _unknown_at_each_site
    ),
    "six_sites": Case(
        f"{HEAD}neighbors g = sites(tooth, part, within = child)\ny ~ bernoulli(wear + neighbors(g))",
        _plain(("wear",), _one_graph(six_sites)),
        "sites",
    ),
    "all_pairs": Case(
        f"{HEAD}neighbors g = all_pairs(within = child)\ny ~ bernoulli(age + wear + neighbors(g))",
        _plain(("age", "wear"), _one_graph(lambda a, b: True)),
        "teeth",
    ),
    "adjacent_teeth": Case(
        f"{HEAD}neighbors g = adjacent_teeth(tooth, within = child)\ny ~ bernoulli(age + (1 | child) + neighbors(g))",
        _plain(("age", "effect(child)"), _one_graph(touch)),
        "teeth",
        children=12,
    ),
    "edges": Case(
        'neighbors g = edges("path.csv", tooth, within = child)\ny ~ bernoulli(wear + neighbors(g))',
        _plain(("wear",), _one_graph(touch)),
        "teeth",
    ),
}

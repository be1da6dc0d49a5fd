"""Drawing a whole autologistic field: exactly on chains of blocks, and by Gibbs sampling on other graphs."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.dental.chains import NotAChainError
from dentspec.features.autologistic.field import Field
from dentspec.features.autologistic.passes import Passes
from dentspec.features.autologistic.term import Neighbors, log_odds_alone
from dentspec.graph.builder import Part
from dentspec.graph.expr import ARRAY_FUNCTIONS, Plate, Ref
from dentspec.graph.simulated import Simulated
from dentspec.model.lowering import Lowering
from dentspec.model.predictor import Predictor
from dentspec.model.variable import Variable

SWEEPS = 1000  # of Gibbs sampling, from independent sites
_SETTLING = 200


def declare(build: Lowering, variable: Variable, predictor: Predictor, terms: list[Neighbors], field: Field) -> Ref:
    sites, name = build.units(variable.level), variable.name
    with build.section(Part.LIKELIHOOD, heading := f"{name}: a draw of the whole field"):
        arguments = [build.set(sites.target(f"{name}.log_odds"), log_odds_alone(predictor, sites))]
        for term in terms:
            level = Plate("k", len(term.covariates.cells))
            arguments.append(build.define(f"{name}.strength", (level,), term.effect(build, level), qualifier=term.name))
    centres = [term.amount.centre for term in terms]
    sample, chances = partial(_draw, field, centres), partial(_chances, cache(field.repeated), centres)
    node = Simulated(
        target=sites.target(name), section=heading, arguments=tuple(arguments), sample=sample, chances=chances
    )
    build.nodes.append(node)
    return node.target


def _draw(
    field: Field, centres: Sequence[float | None], rng: np.random.Generator, alone: Floats, *strengths: Floats
) -> Floats:
    log_odds = _uncentred(field, centres, alone, strengths)
    try:
        return Passes(field.blocks, log_odds, strengths).draw(rng)
    except NotAChainError:
        return _gibbs(field, log_odds, strengths, rng)[0]


def _chances(
    repeated: Callable[[int], Field],
    centres: Sequence[float | None],
    rng: np.random.Generator,
    alone: Floats,
    *strengths: Floats,
) -> Floats:
    field = repeated(len(alone))
    log_odds = _uncentred(field, centres, alone.ravel(), strengths)
    try:
        return Passes(field.blocks, log_odds, strengths).marginals().reshape(alone.shape)
    except NotAChainError:
        return _gibbs(field, log_odds, strengths, rng)[1].reshape(alone.shape)


def _uncentred(field: Field, centres: Sequence[float | None], alone: Floats, strengths: Sequence[Floats]) -> Floats:
    own = ARRAY_FUNCTIONS["ilogit"](alone)
    return alone + field.centring(strengths, [own if c is None else np.full(field.size, c) for c in centres])


def _gibbs(
    field: Field, log_odds: Floats, by_graph: Sequence[Floats], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The last states, and each site's mean. Sites of one colour have no edge between them, so are drawn together."""
    edges = np.concatenate(field.edges)
    strengths = np.concatenate([each[at] for each, at in zip(by_graph, field.strength, strict=True)])
    site, neighbor = np.concatenate([edges, edges[:, ::-1]]).T
    colour, strengths, steps = _colours(len(log_odds), site, neighbor, rng), np.tile(strengths, 2), []
    for shade in range(colour.max() + 1):
        sites, ends = np.flatnonzero(colour == shade), colour[site] == shade
        steps.append((sites, np.searchsorted(sites, site[ends]), neighbor[ends], strengths[ends]))
    states, means = 1.0 * (rng.logistic(size=len(log_odds)) < log_odds), np.zeros(len(log_odds))
    for sweep in range(SWEEPS):
        for sites, owners, others, weights in steps:
            given = log_odds[sites] + np.bincount(owners, weights * states[others], len(sites))
            states[sites] = rng.logistic(size=len(sites)) < given
            if sweep >= _SETTLING:
                means[sites] += ARRAY_FUNCTIONS["ilogit"](given) / (SWEEPS - _SETTLING)
    return states, means


def _colours(size: int, site: Ints, neighbor: Ints, rng: np.random.Generator) -> Ints:
    """In each round, the sites that outrank all their uncoloured neighbors take a new colour."""
    colour, rank = np.full(size, -1), rng.permutation(size)
    while (waiting := colour < 0).any():
        waiting[site[waiting[neighbor] & (rank[neighbor] > rank[site])]] = False
        colour[waiting] = colour.max() + 1
    return colour

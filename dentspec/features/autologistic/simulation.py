"""Drawing a whole autologistic field: exactly on chains of blocks, and by Gibbs sampling on other graphs."""

from collections.abc import Sequence
from functools import partial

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


def declare(build: Lowering, variable: Variable, predictor: Predictor, terms: list[Neighbors], field: Field) -> Ref:
    sites, name = build.units(variable.level), variable.name
    with build.section(Part.LIKELIHOOD, heading := f"{name}: a draw of the whole field"):
        arguments = [build.set(sites.target(f"{name}.log_odds"), log_odds_alone(predictor, sites))]
        for term in terms:
            level = Plate("k", len(term.covariates.cells))
            arguments.append(build.define(f"{name}.strength", (level,), term.effect(build, level), qualifier=term.name))
    sample = partial(_draw, field, [term.amount.centre for term in terms])
    node = Simulated(target=sites.target(name), section=heading, arguments=tuple(arguments), sample=sample)
    build.nodes.append(node)
    return node.target


def _draw(
    field: Field, centres: Sequence[float | None], rng: np.random.Generator, alone: Floats, *strengths: Floats
) -> Floats:
    own = ARRAY_FUNCTIONS["ilogit"](alone)
    log_odds = alone + field.centring(strengths, [own if c is None else np.full(field.size, c) for c in centres])
    try:
        return Passes(field.blocks, log_odds, strengths).draw(rng)
    except NotAChainError:
        by_edge = [each[at] for each, at in zip(strengths, field.strength, strict=True)]
        return _gibbs(log_odds, np.concatenate(field.edges), np.concatenate(by_edge), rng)


def _gibbs(log_odds: Floats, edges: Ints, strengths: Floats, rng: np.random.Generator) -> Floats:
    """Sites of one colour have no edge between them, so they are drawn together."""
    site, neighbor = np.concatenate([edges, edges[:, ::-1]]).T
    colour, strengths, steps = _colours(len(log_odds), site, neighbor, rng), np.tile(strengths, 2), []
    for shade in range(colour.max() + 1):
        sites, ends = np.flatnonzero(colour == shade), colour[site] == shade
        steps.append((sites, np.searchsorted(sites, site[ends]), neighbor[ends], strengths[ends]))
    states = 1.0 * (rng.logistic(size=len(log_odds)) < log_odds)
    for _ in range(SWEEPS):
        for sites, owners, others, weights in steps:
            pull = np.bincount(owners, weights * states[others], len(sites))
            states[sites] = rng.logistic(size=len(sites)) < log_odds[sites] + pull
    return states


def _colours(size: int, site: Ints, neighbor: Ints, rng: np.random.Generator) -> Ints:
    """In each round, the sites that outrank all their uncoloured neighbors take a new colour."""
    colour, rank = np.full(size, -1), rng.permutation(size)
    while (waiting := colour < 0).any():
        waiting[site[waiting[neighbor] & (rank[neighbor] > rank[site])]] = False
        colour[waiting] = colour.max() + 1
    return colour

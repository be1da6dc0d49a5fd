"""Sums over the states of chains of blocks, as the evaluator takes them. BUGS reads plain statements instead."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.graph.expr import Expr, Plate, Ref
from dentspec.graph.nodes import Deterministic


@dataclass(frozen=True, eq=False)
class Layout:
    """Blocks of binary sites, numbered chain by chain. Every block has the same slots.

    The first `width` slots face the block before, the next `width` face the block after, and the rest face neither.
    A state of a block is a triple: the states of those three sets of slots. An empty slot holds a site with no edges
    and no evidence, which multiplies the sums with and without the evidence alike.
    """

    site: Ints  # (blocks, slots); -1 is an empty slot
    width: int
    start: Ints  # (chains + 1,): chain c is blocks start[c] to start[c + 1] - 1
    kind: Ints  # (blocks,): those of a kind have the same inner edges
    joint: Ints  # (blocks,): the kind of its edges to the block before

    @cached_property
    def on(self) -> Floats:
        """(left state, right state, inner state, slot): 1 where the slot is positive."""
        slots, ends = self.site.shape[1], 2**self.width
        left, right, inner = np.indices((ends, ends, 2**slots // ends**2))
        return bits(left + ends * right + ends**2 * inner, slots)

    @cached_property
    def chain(self) -> Ints:
        """Of each block."""
        return np.repeat(np.arange(len(self.start) - 1), np.diff(self.start))


def bits(states: Ints, slots: int) -> Floats:
    return (states[..., None] >> np.arange(slots) & 1).astype(float)


@dataclass(frozen=True, eq=False)
class PerSite(Expr):
    """For each site, `value` at the position `codes` of `over`. Sites that are alike share a position."""

    value: Expr
    over: Plate
    codes: Ints

    def children(self) -> tuple[Expr, ...]:
        return self.value, self.over


@dataclass(frozen=True)
class ChainLikelihood(Expr):
    """For each chain, the log probability of the evidence: the sum over all states with it, over that without."""

    layout: Layout
    chains: Plate
    blocks: Plate
    shared: Expr  # along `blocks`: the log odds that all sites of a block have
    own: PerSite  # what each site adds to that
    evidence: PerSite  # a log-likelihood along `state`
    state: Plate
    inside: Ref  # [kind, left, right, inner]: the log weight of a block's edges
    between: Ref  # [joint, right state of the block before, left state]
    outer: tuple[Plate, ...]  # the states of other unknowns, which the log odds and the evidence may depend on

    def children(self) -> tuple[Expr, ...]:
        parts = self.shared, self.own, self.evidence, self.inside, self.between
        return *parts, self.chains, self.blocks, self.state, *self.outer


@dataclass(frozen=True, kw_only=True)
class Abridged(Deterministic):
    """A statement whose `value` ends a recursion: statements that read earlier elements of each other's arrays.

    Only BUGS follows those. The evaluator computes an equal expression.
    """

    shortcut: Expr
    itemised: Expr  # slower, but it reads every element that `value` does, so it has the same gradient in each

    def inputs(self) -> tuple[Expr, ...]:
        return self.value, self.shortcut, self.itemised

    def computed(self, itemised: bool) -> Deterministic:
        return Deterministic(
            target=self.target, section=self.section, value=self.itemised if itemised else self.shortcut
        )

"""The edges of an autologistic field, arranged as chains of blocks that all have the same slots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dentspec import limits
from dentspec.arrays import Floats, Ints, group
from dentspec.dental.chains import Chains, NotAChainError, decompose
from dentspec.graph.chains import Layout, bits


@dataclass(frozen=True, eq=False)
class Edges:
    """The edges of some kinds of block, or of joint between blocks, and the states in which both ends are positive."""

    both: Floats  # (the axes of a state..., pair of slots)
    strength: Ints  # (graph, kind, pair): the position of the edge's strength, or -1 where there is no edge

    def log_weights(self, strengths: Sequence[Floats]) -> Floats:
        """(kind, the axes of a state...), given each graph's strengths."""
        each = (np.append(values, 0.0)[at] for values, at in zip(strengths, self.strength, strict=True))
        return np.tensordot(sum(each), self.both, (1, -1))


@dataclass(frozen=True, eq=False)
class Blocks:
    layout: Layout
    inside: Edges
    between: Edges
    # A site that faces both ways takes two slots, of which the second counts as empty.
    barred: Floats  # (kind, the axes of a state...): 1 where those two disagree


@dataclass(frozen=True, eq=False)
class Field:
    size: int
    edges: list[Ints]  # for each graph, (E, 2) sites
    strength: list[Ints]  # for each graph, the position of each edge's strength
    block: Ints  # a proposal: an id for each site
    rank: Ints  # orders the sites of a block

    def among(self, sites: Ints) -> "Field":
        """The field on some whole chains, whose sites are numbered in the order given."""
        if np.array_equal(sites, np.arange(self.size)):
            return self
        number = np.full(self.size, -1)
        number[sites] = np.arange(len(sites))
        kept = [number[edges[:, 0]] >= 0 for edges in self.edges]
        return replace(
            self,
            size=len(sites),
            edges=[number[edges[keep]] for edges, keep in zip(self.edges, kept, strict=True)],
            strength=[strength[keep] for strength, keep in zip(self.strength, kept, strict=True)],
            block=self.block[sites],
            rank=self.rank[sites],
        )

    def repeated(self, copies: int) -> "Field":
        """That many separate copies, one after the other."""
        each = np.arange(copies)[:, None]
        return Field(
            self.size * copies,
            [(edges + self.size * each[..., None]).reshape(-1, 2) for edges in self.edges],
            [np.tile(strength, copies) for strength in self.strength],
            (self.block + (self.block.max() + 1) * each).ravel(),
            np.tile(self.rank, copies),
        )

    def centring(self, strengths: Sequence[Floats], centres: Sequence[Floats]) -> Floats:
        """What it adds to each site's log odds, given each graph's strengths and what it subtracts from each site."""
        shift = np.zeros(self.size)
        for edges, at, values, centre in zip(self.edges, self.strength, strengths, centres, strict=True):
            shift -= np.bincount(edges.ravel(), (values[at, None] * centre[edges[:, ::-1]]).ravel(), self.size)
        return shift

    @cached_property
    def chains(self) -> Chains:
        """Raises NotAChainError."""
        chains = decompose(self.size, self.edges, self.block, self.rank)
        if chains.left.shape[1] > limits.MAX_PORTS:
            widest = chains.sites[np.maximum(chains.left[:, -1], chains.right[:, -1]).argmax()]
            message = f"{chains.left.shape[1]} sites of one block face the next, and the most is {limits.MAX_PORTS}"
            raise NotAChainError(message, widest[widest >= 0])
        return chains

    @cached_property
    def chain(self) -> Ints:
        """Of each site."""
        return np.searchsorted(self.chains.start, self.chains.block, side="right") - 1

    @cached_property
    def blocks(self) -> Blocks:
        chains, width = self.chains, self.chains.left.shape[1]
        site, twin = _slots(chains)
        count, slots = site.shape
        slot = np.empty(self.size, dtype=np.int64)
        slot[site[site >= 0]] = np.nonzero(site >= 0)[1]
        inner, outer = [], []
        for edges, strength in zip(self.edges, self.strength, strict=True):
            which, found = chains.inside(edges)
            inner.append((found[:, 0], np.sort(slot[edges[which]], axis=1) @ [slots, 1], strength[which]))
            which, found = chains.between(edges)
            outer.append((found[:, 0] + 1, found[:, 1:] @ [width, 1], strength[which]))
        kind, examples, pairs, inside = _kinds(count, inner, twin)
        joint, _, facing, between = _kinds(count, outer, twin[:, :0])
        layout, ends = Layout(site, width, chains.start, kind, joint), bits(np.arange(2**width), width)
        on, twin = layout.on, twin[examples]
        differ = on[..., width : 2 * width, None] != on[..., None, :width]
        barred = np.tensordot(twin[..., None] == np.arange(width), differ, ((1, 2), (3, 4)))
        return Blocks(
            layout,
            Edges(on[..., pairs // slots] * on[..., pairs % slots], inside),
            Edges(ends[:, None, facing // width] * ends[None, :, facing % width], between),
            barred.astype(float),
        )


def _slots(chains: Chains) -> tuple[Ints, Ints]:
    """The site in each slot; and for each right slot, the left slot that holds its site already, or -1."""
    width, blocks = chains.left.shape[1], np.arange(len(chains.sites))[:, None]
    same = (chains.right[:, :, None] == chains.left[:, None, :]) & (chains.right >= 0)[:, :, None]
    twin = np.where(same.any(axis=2), same.argmax(axis=2), -1)
    slots = max(2 * width, int(((chains.sites >= 0).sum(axis=1) + (twin >= 0).sum(axis=1)).max()))
    ports = np.full((len(blocks), slots), -1)
    ports[:, : 2 * width] = np.hstack([chains.left, chains.right])
    site = np.where(ports < 0, -1, chains.sites[blocks, ports])
    rest = (chains.sites >= 0) & ~np.isin(chains.sites, site)
    vacant = ports < 0
    site[vacant & (vacant.cumsum(axis=1) <= rest.sum(axis=1, keepdims=True))] = chains.sites[rest]
    site[:, width : 2 * width][twin >= 0] = -1
    return site, twin


def _kinds(count: int, graphs: list[tuple[Ints, Ints, Ints]], marks: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """From each graph's (block, pair, strength) by edge: the blocks' kinds, one of each, pairs and strengths."""
    pairs = np.unique(np.concatenate([pair for _, pair, _ in graphs]))
    pairs = pairs if len(pairs) else np.zeros(1, dtype=np.int64)
    table = np.full((len(graphs), len(pairs), count), -1)
    for graph, (block, pair, strength) in enumerate(graphs):
        table[graph, np.searchsorted(pairs, pair), block] = strength
    columns = (column for column in (*table.reshape(-1, count), *marks.T) if (column >= 0).any())
    kind, examples = group(columns, count)
    return kind, examples, pairs, table[:, :, examples].transpose(0, 2, 1)

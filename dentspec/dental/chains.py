"""A graph cut into chains of small blocks, the form in which an autologistic likelihood is tractable.

Every edge lies inside a block or joins two consecutive blocks of a chain. A block's ports are its sites with
an edge to the block before (left) or after (right). Summing over a block's states with its ports held fixed
gives a small matrix, and the normalising constant of a chain is the product of those matrices.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dentspec.dental.chart import Bools, Ints
from dentspec.limits import MAX_BLOCK


class NotAChainError(ValueError):
    """The graph is no chain of small blocks. `sites` is one connected part that shows it."""

    def __init__(self, message: str, sites: Ints) -> None:
        super().__init__(message, sites)
        self.message = message
        self.sites = sites

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Chains:
    """Blocks are numbered chain by chain, in order along each. A slot is a column of `sites`; -1 pads."""

    sites: Ints  # (blocks, largest block): left ports first, then right ports, then the rest
    start: Ints  # (chains + 1,): chain c is blocks start[c] to start[c + 1] - 1
    left: Ints  # (blocks, width): the slots of the left ports; the width is at least 1
    right: Ints  # (blocks, width)
    block: Ints  # (sites,)
    slot: Ints  # (sites,)

    def inside(self, edges: Ints) -> tuple[Ints, Ints]:
        """The edges within blocks: their indices in `edges`, and rows of (block, lower slot, higher slot)."""
        block = self.block[edges]
        which = np.flatnonzero(block[:, 0] == block[:, 1])
        a, b = self.slot[edges[which]].T
        return which, np.column_stack([block[which, 0], np.minimum(a, b), np.maximum(a, b)])

    def between(self, edges: Ints) -> tuple[Ints, Ints]:
        """The other edges: their indices, and rows of (block, its right port, the next block's left port)."""
        step = np.diff(self.block[edges])[:, 0]
        which = np.flatnonzero(step)
        a, b = np.where(step[which, None] > 0, edges[which], edges[which, ::-1]).T
        out = (self.right[self.block[a]] == self.slot[a, None]).argmax(axis=1)
        into = (self.left[self.block[b]] == self.slot[b, None]).argmax(axis=1)
        return which, np.column_stack([self.block[a], out, into])

    def kinds(self, graphs: Sequence[Ints]) -> tuple[Ints, Ints]:
        """Each block's kind, and one block of each kind.

        Blocks of a kind have the same size, ports and inner edges in every graph, so they share a table of states.
        """
        columns = [(self.sites >= 0).sum(axis=1), *self.left.T, *self.right.T]
        for edges in graphs:
            block, low, high = self.inside(edges)[1].T
            pairs = np.zeros(len(self.sites), dtype=np.int64)  # one bit for each of at most 45 pairs of slots
            np.bitwise_or.at(pairs, block, 1 << (high * (high - 1) // 2 + low))
            columns.append(pairs)
        kind = np.zeros(len(self.sites), dtype=np.int64)
        for column in columns:
            values, code = np.unique(column, return_inverse=True)
            _, example, kind = np.unique(kind * len(values) + code, return_index=True, return_inverse=True)
        return kind, example


def decompose(n: int, graphs: Sequence[Ints], block: Ints | None = None, rank: Ints | None = None) -> Chains:
    """Cut the union of `graphs`, (E, 2) arrays over `n` sites, into chains, or raise NotAChainError.

    `block` proposes the blocks: an id per site, unique across mouths, such as the child's tooth. Without it each
    site is a block. A connected part whose blocks branch or close a ring becomes one block if it is small enough.
    `rank`, such as the surface code, orders the slots that ports leave open, so that like teeth are of one kind.
    """
    edges = np.concatenate([np.empty((0, 2), dtype=np.int64), *graphs])
    proposed = np.arange(n) if block is None else np.unique(block, return_inverse=True)[1]
    proposed = _merge_tangles(proposed, edges)
    order, start = _walk(int(proposed.max(initial=-1)) + 1, _links(proposed, edges))
    block = np.argsort(order)[proposed]

    step = np.diff(block[edges])[:, 0]
    is_left, is_right = np.zeros((2, n), dtype=bool)
    is_right[edges[step > 0, 0]] = is_right[edges[step < 0, 1]] = True
    is_left[edges[step > 0, 1]] = is_left[edges[step < 0, 0]] = True
    role = np.where(is_left, 0, np.where(is_right, 1, 2))
    by_slot = np.lexsort((np.zeros_like(block) if rank is None else rank, 3 * block + role))
    slot = np.empty(n, dtype=np.int64)
    slot[by_slot] = _count_within(block[by_slot])
    sites = np.full((len(order), int(slot.max(initial=0)) + 1), -1)
    sites[block, slot] = np.arange(n)

    ports = [by_slot[is_port[by_slot]] for is_port in (is_left, is_right)]
    places = [_count_within(block[port]) for port in ports]
    left, right = np.full((2, len(order), max(int(place.max(initial=0)) for place in places) + 1), -1)
    for table, port, place in zip((left, right), ports, places, strict=True):
        table[block[port], place] = slot[port]
    return Chains(sites, start, left, right, block, slot)


def _links(block: Ints, edges: Ints) -> Ints:
    """The distinct pairs of blocks that an edge joins."""
    a, b = block[edges].T
    base = max(len(block), 1)
    return np.column_stack(np.divmod(np.unique((np.minimum(a, b) * base + np.maximum(a, b))[a != b]), base))


def _merge_tangles(block: Ints, edges: Ints) -> Ints:
    """Block ids from 0, with each connected part that is not a path made into a single block."""
    size = np.bincount(block)
    if (size > MAX_BLOCK).any():
        sites = np.flatnonzero(block == size.argmax())
        raise NotAChainError(f"a block has {len(sites)} sites, and the most is {MAX_BLOCK}", sites)
    links = _links(block, edges)
    part = _components(len(size), links)
    degree = np.bincount(links.ravel(), minlength=len(size))
    tangled: Bools = np.isin(part, part[degree > 2]) | ~np.isin(part, part[degree < 2])
    too_large = tangled & (np.bincount(part, size)[part] > MAX_BLOCK)
    if too_large.any():
        sites = np.flatnonzero(part[block] == part[too_large][0])
        raise NotAChainError(
            f"{len(sites)} connected sites branch or close a ring, and one block holds at most {MAX_BLOCK}", sites
        )
    return np.unique(np.where(tangled, part, np.arange(len(size))), return_inverse=True)[1][block]


def _components(n: int, links: Ints) -> Ints:
    """The smallest node connected to each node."""
    root = np.arange(n)
    while True:
        a, b = root[links].T
        if (a == b).all():
            return root
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while (root != (above := root[root])).any():
            root = above


def _walk(n: int, links: Ints) -> tuple[Ints, Ints]:
    """The nodes of disjoint paths, path by path from the lower-numbered end, and where each path starts."""
    part = _components(n, links)
    ends = np.flatnonzero(np.bincount(links.ravel(), minlength=n) < 2)
    _, path, length = np.unique(part, return_inverse=True, return_counts=True)
    start = np.concatenate([[0], np.cumsum(length)])
    # A node has at most two neighbors, so their sum less the one just left is the one ahead.
    neighbor_sum = np.bincount(links.ravel(), links[:, ::-1].ravel(), minlength=n).astype(np.int64)
    here = ends[np.unique(part[ends], return_index=True)[1]]
    behind = np.zeros_like(here)
    order = np.empty(n, dtype=np.int64)
    for step in range(int(length.max(initial=0))):
        order[start[path[here]] + step] = here
        going = length[path[here]] > step + 1
        behind, here = here[going], (neighbor_sum[here] - behind)[going]
    return order, start


def _count_within(groups: Ints) -> Ints:
    """0, 1, 2, ... along each run of a sorted array."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)

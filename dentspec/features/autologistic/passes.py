"""Passes along the chains in NumPy, state by state, for the work that is done only a few times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.features.autologistic.field import Blocks
from dentspec.model.clusters import RULED_OUT


@dataclass(frozen=True, eq=False)
class Passes:
    """A field with given parameters. Arrays have the blocks on their last axis, and hold log weights."""

    blocks: Blocks
    log_odds: Floats  # of each site, when its neighbors are all negative
    strengths: Sequence[Floats]  # of each graph

    def marginals(self) -> Floats:
        """The probability that each site is positive."""
        weights = self._weights + (self._before[:, None] + self._after)[:, :, None]
        weights = np.exp(weights - weights.max(axis=(0, 1, 2))).reshape(len(self._on), -1)
        return self._of_sites(weights.T @ self._on / weights.sum(axis=0)[:, None])

    def draw(self, rng: np.random.Generator) -> Floats:
        """The state of each site: block by block, given the block before."""
        weights, (ends, _, inner, count) = self._weights + self._after[:, None], self._weights.shape
        chosen = np.zeros(count, dtype=np.int64)
        for here in self._places():
            # A chain's first joint has no edges, so the state that it looks back at does not matter.
            joint = self._joints[chosen[here - 1] // inner % ends, :, here].T
            each = (weights[..., here] + joint[:, None, None]).reshape(-1, len(here))
            chosen[here] = (each + rng.gumbel(size=each.shape)).argmax(axis=0)
        return self._of_sites(self._on[chosen])

    @property
    def _on(self) -> Floats:
        return self.blocks.layout.on.reshape(-1, self.blocks.layout.site.shape[1])

    def _of_sites(self, of_slots: Floats) -> Floats:
        values = np.empty(len(self.log_odds) + 1)  # the last takes the empty slots
        values[self.blocks.layout.site] = of_slots
        return values[:-1]

    def _places(self) -> Iterator[Ints]:
        """The first blocks of the chains, then the second blocks of those that have one, and so on."""
        here, stop = self.blocks.layout.start[:-1], self.blocks.layout.start[1:]
        while len(here):
            yield here
            going = here + 1 < stop
            here, stop = here[going] + 1, stop[going]

    @cached_property
    def _weights(self) -> Floats:
        """(left, right, inner, block)"""
        blocks, layout = self.blocks, self.blocks.layout
        edges = np.moveaxis(blocks.inside.log_weights(self.strengths) + RULED_OUT * blocks.barred, 0, -1)
        return np.asarray(edges[..., layout.kind] + layout.on @ np.append(self.log_odds, 0.0)[layout.site].T)

    @cached_property
    def _matrices(self) -> Floats:
        return _log_sum(self._weights, 2)

    @cached_property
    def _joints(self) -> Floats:
        """(right of the block before, left, block)"""
        return np.moveaxis(self.blocks.between.log_weights(self.strengths), 0, -1)[..., self.blocks.layout.joint]

    @cached_property
    def _before(self) -> Floats:
        """(left, block): the sum over all earlier blocks of the chain."""
        before = np.zeros(self._matrices.shape[1:])
        for here in list(self._places())[1:]:
            behind = _log_sum(self._matrices[..., here - 1] + before[:, None, here - 1], 0)
            before[:, here] = _log_sum(self._joints[..., here] + behind[:, None], 0)
        return before

    @cached_property
    def _after(self) -> Floats:
        """(right, block): the sum over all later blocks of the chain."""
        after = np.zeros(self._matrices.shape[1:])
        for here in list(self._places())[:0:-1]:
            ahead = _log_sum(self._matrices[..., here] + after[:, here], 1)
            after[:, here - 1] = _log_sum(self._joints[..., here] + ahead, 1)
        return after


def _log_sum(values: Floats, axis: int) -> Floats:
    top = values.max(axis=axis, keepdims=True)
    return np.asarray(top.squeeze(axis) + np.log(np.exp(values - top).sum(axis=axis)))

"""The likelihood of chains of blocks, with one exponential for each block and none for each of its states.

Blocks that differ only in their shared log odds form a class. An entry of their matrices is a polynomial in the odds,
whose coefficients are computed once. Each class fills whole columns of a table, so that the gradient in its
coefficients is a sum down the columns: a scatter would cost several times as much.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.arrays import Ints, group
from dentspec.evaluate.store import gather
from dentspec.evaluate.tensor import Tensor, Values
from dentspec.evaluate.transfer import Matrix, lanes, log_steps
from dentspec.graph.chains import ChainLikelihood, PerSite
from dentspec.graph.expr import Expr, Plate, Ref

_HEIGHTS = (1, 2, 4, 8, 16, 32)
_COLUMN_COST = 6  # of one column of the table, in cells


def chain_likelihood(expr: ChainLikelihood, evaluate: Callable[[Expr], Tensor]) -> Tensor:
    def table(ref: Ref) -> Values:
        return jnp.asarray(evaluate(ref).spread(tuple(i for i in ref.indices if isinstance(i, Plate))))

    function = partial(_Chains(expr).log_likelihood, table(expr.inside), table(expr.between))
    for _ in expr.outer:
        function = jax.vmap(function)
    shared = evaluate(expr.shared).spread((*expr.outer, expr.blocks))
    own = evaluate(expr.own.value).spread((*expr.outer, expr.own.over))
    evidence = evaluate(expr.evidence.value).spread((*expr.outer, expr.state, expr.evidence.over))
    return Tensor(function(*(jnp.asarray(x, float) for x in (shared, own, evidence))), (*expr.outer, expr.chains))


class _Chains:
    def __init__(self, expr: ChainLikelihood) -> None:
        layout = self._layout = expr.layout
        own, evidence = (_by_slot(part, layout.site) for part in (expr.own, expr.evidence))
        classes, examples = group([layout.kind, *own, *evidence], len(layout.kind))
        self._kind, self._own, self._evidence = layout.kind[examples], own[:, examples], evidence[:, examples]
        cells, laid = _columns(classes), lanes(layout.start)
        self._column_class, self._cell_block = classes[cells[0]], np.where(cells < 0, cells[0], cells)
        self._cell_of_place = _places(cells)[laid]
        self._place_of_cell = np.where(cells < 0, -1, _places(laid)[cells])
        self._class, self._chain = classes[laid], np.where(laid < 0, len(layout.start) - 1, layout.chain[laid])
        # A spare place repeats some block, as a chain of its own that is left out of the result.
        self._joint = np.where(laid < 0, layout.joint[0], layout.joint[laid])

    def log_likelihood(self, inside: Values, between: Values, shared: Values, own: Values, evidence: Values) -> Values:
        on = self._layout.on.reshape(-1, self._layout.site.shape[1])
        free = gather(inside.reshape(len(inside), -1).T, self._kind) + on @ gather(_padded(own), self._own)
        negative, positive = (gather(_padded(part), self._evidence) for part in evidence)
        given = free + on @ positive + (1 - on) @ negative
        powers = _powers(gather(shared, self._cell_block), on.shape[1])
        links = [[gather(entry, self._joint) for entry in row] for row in jnp.exp(between).transpose(1, 2, 0)[1:, 1:]]
        tops = [jax.lax.stop_gradient(weights.max(axis=0)) for weights in (given, free)]
        above, below = (
            log_steps(self._matrices(jnp.exp(weights - top), powers), links)
            for weights, top in zip((given, free), tops, strict=True)
        )
        steps = above - below + gather(tops[0] - tops[1], self._class)
        sums = jnp.zeros(len(self._layout.start)).at[self._chain].add(steps, mode="promise_in_bounds")[:-1]
        # Past the range of a double either sum may vanish, and a sampler must not take that for a high density.
        return jnp.where(jnp.isfinite(sums), sums, jnp.nan)

    def _matrices(self, weights: Values, powers: list[Values]) -> Matrix:
        counts = self._layout.on.sum(axis=-1).astype(int)
        ends, inner = len(counts), counts[0, 0]
        by_count = 1.0 * (inner == np.arange(inner.max() + 1)[:, None]) @ weights.reshape(ends, ends, len(inner), -1)
        coefficients = gather(by_count, self._column_class)

        def entry(left: int, right: int) -> Values:
            terms = zip(coefficients[left, right], powers[counts[left, right, 0] :], strict=False)
            return _moved(sum(c * power for c, power in terms), self._cell_of_place, self._place_of_cell)

        return [[entry(left, right) for right in range(ends)] for left in range(ends)]


def _powers(log_odds: Values, slots: int) -> list[Values]:
    """The odds to each power from 0 to `slots`, divided by the largest of them. That factor cancels."""
    small = jnp.exp(jnp.where(log_odds > 0, -log_odds, log_odds))
    up, down = jnp.where(log_odds > 0, 1, small), jnp.where(log_odds > 0, small, 1)
    return [up**k * down ** (slots - k) for k in range(slots + 1)]


def _by_slot(part: PerSite, site: Ints) -> Ints:
    return np.where(site < 0, part.over.size, part.codes[site]).T


def _padded(values: Values) -> Values:
    return jnp.append(values, 0.0)


def _columns(classes: Ints) -> Ints:
    """(row, column): the block in each cell of the table, or -1."""
    sizes = np.bincount(classes)
    height = min(_HEIGHTS, key=lambda height: (height + _COLUMN_COST) * int((-(-sizes // height)).sum()))
    spare = -sizes % height
    cells = np.full(len(classes) + spare.sum(), -1)
    cells[np.arange(len(classes)) + np.repeat(np.cumsum(spare) - spare, sizes)] = np.argsort(classes, kind="stable")
    return np.ascontiguousarray(cells.reshape(-1, height).T)


def _places(blocks: Ints) -> Ints:
    """Where each block lies in `blocks`, flattened."""
    return np.argsort(blocks, axis=None)[np.count_nonzero(blocks < 0) :]


def _moved(values: Values, source: Ints, destination: Ints) -> Values:
    """A rearrangement, whose gradient is the opposite one."""

    @jax.custom_vjp
    def move(values: Values) -> Values:
        return gather(values.ravel(), source)

    def back(_: None, slopes: Values) -> tuple[Values]:
        return (jnp.where(destination < 0, 0, gather(slopes.ravel(), destination.clip(0))),)

    move.defvjp(lambda values: (move(values), None), back)
    return move(values)

"""The likelihood of chains of blocks, with one exponential for each block and none for each of its states.

Blocks that differ only in their shared log odds form a class. An entry of their matrices is a polynomial in the odds,
whose coefficients are computed once for the class.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.arrays import Ints, group
from dentspec.evaluate.columns import Columns, barrier
from dentspec.evaluate.store import gather
from dentspec.evaluate.tensor import Tensor, Values
from dentspec.evaluate.transfer import Matrix, lanes, log_steps
from dentspec.graph.chains import ChainLikelihood, PerSite
from dentspec.graph.expr import Expr, Plate, Ref

_SHORT_TABLE = 4


def chain_likelihood(expr: ChainLikelihood, evaluate: Callable[[Expr], Tensor]) -> Tensor:
    def table(ref: Ref) -> Values:
        return jnp.asarray(evaluate(ref).spread(tuple(i for i in ref.indices if isinstance(i, Plate))))

    function: Callable[..., Values] = partial(_Chains(expr).log_likelihood, table(expr.inside), table(expr.between))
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
        laid = lanes(layout.start)
        self._columns, self._class = Columns(classes, laid), classes[laid]
        # A spare place is a chain of its own, which is left out of the result.
        self._chain = np.where(laid < 0, len(layout.start) - 1, layout.chain[laid])
        self._joint = np.where(laid < 0, layout.joint[0], layout.joint[laid])

    def log_likelihood(self, inside: Values, between: Values, shared: Values, own: Values, evidence: Values) -> Values:
        on = self._layout.on.reshape(-1, self._layout.site.shape[1])
        free = gather(inside.reshape(len(inside), -1).T, self._kind) + on @ _in_slots(own, self._own)
        negative, positive = (_in_slots(part, self._evidence) for part in evidence)
        given = free + on @ positive + (1 - on) @ negative
        tops = [jax.lax.stop_gradient(weights.max(axis=0)) for weights in (given, free)]
        matrices = self._matrices(jnp.exp(jnp.stack([given - tops[0], free - tops[1]])), shared)
        links = [
            [_looked_up(entry, self._joint) for entry in row] for row in jnp.exp(between).transpose(1, 2, 0)[1:, 1:]
        ]
        above, below = (log_steps(each, barrier(links)) for each in matrices)
        steps = barrier(above - below + gather(tops[0] - tops[1], self._class))
        sums = jnp.zeros(len(self._layout.start)).at[self._chain].add(steps, mode="promise_in_bounds")[:-1]
        # Past the range of a double either sum may vanish, and a sampler must not take that for a high density.
        return jnp.where(jnp.isfinite(sums), sums, jnp.nan)

    def _matrices(self, weights: Values, shared: Values) -> list[Matrix]:
        """From the weights of each class's states, with and without the evidence."""
        counts = self._layout.on.sum(axis=-1).astype(int)
        ends, inner = len(counts), counts[0, 0]
        has_count = 1.0 * (inner == np.arange(inner.max() + 1)[:, None])
        coefficients = has_count @ weights.reshape(2 * ends**2, len(inner), -1)
        entries = iter(self._columns.polynomials(2 * counts[..., 0].ravel().tolist(), coefficients, shared))
        return [[[next(entries) for _ in range(ends)] for _ in range(ends)] for _ in weights]


def _by_slot(part: PerSite, site: Ints) -> Ints:
    return np.where(site < 0, part.over.size, part.codes[site]).T


def _in_slots(values: Values, by_slot: Ints) -> Values:
    return gather(jnp.append(values, 0.0), by_slot)


def _looked_up(table: Values, index: Ints) -> Values:
    """From a short table a product is quicker than a gather, whose gradient is a scatter."""
    if len(table) > _SHORT_TABLE:
        return gather(table, index)
    return jnp.tensordot(table, 1.0 * np.equal.outer(np.arange(len(table)), index), 1)

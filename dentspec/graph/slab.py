"""A hint to a gradient sampler about which unknowns an inclusion indicator switches on."""

from dataclasses import dataclass

from dentspec.graph.expr import Expr, Ref
from dentspec.graph.nodes import Stochastic


@dataclass(frozen=True, kw_only=True)
class Slab(Stochastic):
    """Unbounded, and without effect when it is 0 or its indicator is. In the second case it follows a pseudo-prior."""

    indicator: Ref
    pseudo_mean: Expr  # these two read only data
    pseudo_sd: Expr

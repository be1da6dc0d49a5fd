"""Maps between the whole line and an interval. Each element may have either bound, both or neither."""

import jax
import jax.numpy as jnp
import numpy as np

from dentspec.evaluate.special import softplus
from dentspec.evaluate.tensor import Values, known, library, traced


def bounded(free: Values, lower: Values, upper: Values) -> tuple[Values, Values]:
    """The value between `lower` and `upper`, and the log of its slope."""
    has_lower, has_upper = library(lower).isfinite(lower), library(upper).isfinite(upper)
    both, either = has_lower & has_upper, has_lower | has_upper
    # Unused branches get harmless inputs: a NaN in one would reach the gradient.
    lower, upper = traced(_choose(has_lower, lower, 0.0)), traced(_choose(has_upper, upper, 0.0))
    width = _choose(both, upper - lower, 1.0)
    distance = jnp.exp(_choose(either & ~both, free, 0.0))
    beyond = _choose(has_lower, lower + distance, upper - distance)
    value = _choose(both, lower + width * jax.nn.sigmoid(free), _choose(either, beyond, free))
    log_slope = _choose(both, jnp.log(width) + free - 2 * softplus(free), _choose(either, free, 0 * free))
    return value, log_slope


def unbounded(value: Values, lower: Values, upper: Values) -> Values:
    has_lower, has_upper = np.isfinite(lower), np.isfinite(upper)
    with np.errstate(all="ignore"):
        above, below = np.log(value - lower), np.log(upper - value)
        return np.select([has_lower & has_upper, has_lower, has_upper], [above - below, above, below], value)


def eased(free: Values, knee: Values) -> tuple[Values, Values]:
    """What `bounded` should take in place of `free` to grow linearly past `knee`, and the log of its slope."""
    log_growth = jnp.log(softplus(free))
    return knee + log_growth, -softplus(-free) - log_growth


def uneased(value: Values, knee: Values) -> Values:
    growth = np.exp(value - knee)
    return growth + np.log(-np.expm1(-growth))


def _choose(condition: Values, yes: Values, no: Values) -> Values:
    """`where`, leaving no trace in the compiled code when the data settle it for all elements alike."""
    if known(condition) and (condition.all() or not condition.any()):
        return yes if condition.all() else no
    return library(condition, yes, no).where(condition, yes, no)

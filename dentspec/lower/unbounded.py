"""A continuous unknown on a scale with no limits: itself, the log of its excess, or the logit of its share."""

from dataclasses import dataclass
from math import inf

from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import ZERO, Const, Expr, call, exp, log
from dentspec.graph.nodes import Stochastic

_LIMITS = {"real": (-inf, inf), "positive": (0.0, inf), "unit": (0.0, 1.0)}


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @property
    def is_identity(self) -> bool:
        return self.low == -inf

    def free(self, value: Expr) -> Expr:
        if self.is_identity:
            return value
        return log(value - self.low) if self.high == inf else call("logit", (value - self.low) / (self.high - self.low))

    def natural(self, free: Expr) -> Expr:
        if self.is_identity:
            return free
        return self.low + (exp(free) if self.high == inf else (self.high - self.low) * call("ilogit", free))

    def log_slope(self, value: Expr) -> Expr:
        """The log derivative of `natural`, up to a constant."""
        if self.is_identity:
            return ZERO
        return log(value - self.low) + (ZERO if self.high == inf else log(self.high - value))


def scale_of(node: Stochastic) -> Scale | None:
    """None if it is discrete, if its limits move, or if it has only an upper one."""
    support = DISTRIBUTIONS[node.law.name].support
    constants = [argument.value for argument in node.law.arguments if isinstance(argument, Const)]
    if support == "interval" and len(constants) == 2:
        low, high = constants
    elif support in _LIMITS:
        low, high = _LIMITS[support]
    else:
        return None
    lower, upper = node.truncated
    low, high = low if lower is None else max(low, lower), high if upper is None else min(high, upper)
    return None if low == -inf and high < inf else Scale(low, high)

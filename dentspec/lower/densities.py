"""Log densities written out as arithmetic, so that they can be rearranged, or computed without an engine."""

import math
from collections.abc import Callable

from dentspec.graph.expr import ONE, ZERO, Along, Call, Expr, LogDensity, call, exp, log

_LOG_ROOT_TAU = math.log(math.tau) / 2


def written_out(density: LogDensity) -> Expr:
    """The value must lie in the law's support."""
    return _FORMULAS[density.law.name](density.value, *density.law.arguments)


def _log_gamma(x: Expr) -> Expr:
    return call("log_gamma", x)


def _bernoulli(y: Expr, p: Expr) -> Expr:
    match p:
        case Call("ilogit" | "icloglog"):
            return _sequence(y, p, ONE)
        case Call("phi", (x,)):
            return log(call("phi", (2 * y - 1) * x))
    return log(1 - y + (2 * y - 1) * p)


def _binomial(y: Expr, p: Expr, trials: Expr) -> Expr:
    return _sequence(y, p, trials) + (_log_gamma(trials + 1) - _log_gamma(y + 1) - _log_gamma(trials - y + 1))


def _sequence(y: Expr, p: Expr, trials: Expr) -> Expr:
    # Where a log is multiplied by 0, adding 1 inside it keeps the product a number.
    none, every = call("equals", y, ZERO), call("equals", y, trials)
    match p:
        case Call("ilogit", (x,)):
            return y * x - trials * call("softplus", x)
        case Call("icloglog", (x,)):
            return y * call("log1mexp", exp(x) + none) - (trials - y) * exp(x)
        case Call("phi", (x,)):
            complement = call("phi", -x)
        case _:
            complement = 1 - p
    return y * log(p + none) + (trials - y) * log(complement + every)


def _count_times_log(y: Expr, mean: Expr) -> Expr:
    is_positive = isinstance(mean, Call) and mean.function == "exp"
    return y * log(mean if is_positive else mean + call("equals", y, ZERO))


def _negative_binomial(y: Expr, mean: Expr, shape: Expr) -> Expr:
    ways = _log_gamma(y + shape) - _log_gamma(shape) - _log_gamma(y + 1)
    return ways + _count_times_log(y, mean) - y * log(shape) - (y + shape) * log(1 + mean / shape)


def _normal(y: Expr, mean: Expr, sd: Expr) -> Expr:
    return -0.5 * sd**-2 * (y - mean) ** 2 - log(sd) - _LOG_ROOT_TAU


def _student_t(y: Expr, df: Expr, mean: Expr, sd: Expr) -> Expr:
    constant = _log_gamma((df + 1) / 2) - _log_gamma(df / 2) - log(df * math.pi) / 2 - log(sd)
    return constant - (df + 1) / 2 * log(1 + ((y - mean) / sd) ** 2 / df)


def _categorical(y: Expr, p: Along) -> Expr:
    return log(p.element.at(*(y if index == p.over else index for index in p.element.indices)))


_FORMULAS: dict[str, Callable[..., Expr]] = {
    "normal": _normal,
    "lognormal": lambda y, mean, sd: _normal(log(y), mean, sd) - log(y),
    "student_t": _student_t,
    "logistic": lambda y, mean, scale: (y - mean) / scale - 2 * call("softplus", (y - mean) / scale) - log(scale),
    "uniform": lambda y, lower, upper: -log(upper - lower),
    "beta": lambda y, a, b: (a - 1) * log(y) + (b - 1) * log(1 - y) + _log_gamma(a + b) - _log_gamma(a) - _log_gamma(b),
    "gamma": lambda y, shape, rate: (shape - 1) * log(y) - rate * y + shape * log(rate) - _log_gamma(shape),
    "exponential": lambda y, rate: log(rate) - rate * y,
    "weibull": lambda y, shape, rate: log(shape) + log(rate) + (shape - 1) * log(y) - rate * y**shape,
    "bernoulli": _bernoulli,
    "binomial": _binomial,
    "poisson": lambda y, mean: _count_times_log(y, mean) - mean - _log_gamma(y + 1),
    "negative_binomial": _negative_binomial,
    "categorical": _categorical,
}

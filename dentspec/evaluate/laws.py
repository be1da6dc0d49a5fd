"""Log densities.

The laws of outcomes are written as expressions, so that their links stay on the log scale and the parts that hold
only data are computed once. NumPyro supplies the others.
"""

from collections.abc import Callable
from functools import partial

import jax
import numpy as np
import numpyro
import numpyro.distributions

from dentspec.evaluate.logs import stable_log, times_log
from dentspec.evaluate.special import LOG_ROOT_TWO_PI
from dentspec.evaluate.tensor import Tensor, Values, combine, known
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Along, Call, Expr, call, exp, log


def _log_factorial(count: Expr) -> Expr:
    return call("log_gamma", count + 1)


def _normal(y: Expr, mean: Expr, sd: Expr) -> Expr:
    return -0.5 * ((y - mean) * (1 / sd)) ** 2 - (log(sd) + LOG_ROOT_TWO_PI)


def _lognormal(y: Expr, mean: Expr, sd: Expr) -> Expr:
    log_y = log(y)
    return _normal(log_y, mean, sd) - log_y


def _weibull(y: Expr, shape: Expr, rate: Expr) -> Expr:
    log_y = log(y)
    log_hazard = log(rate) + shape * log_y
    return log(shape) + log_hazard - log_y - exp(log_hazard)


def _bernoulli(y: Expr, p: Expr) -> Expr:
    match p:
        case Call("ilogit" | "phi" as link, (eta,)):
            return log(Call(link, ((2 * y - 1) * eta,)))
        case _ if stable_log(p):
            return times_log(y, p) + times_log(1 - y, 1 - p)
    return Call("log_bernoulli", (y, p))


def _binomial(y: Expr, p: Expr, trials: Expr) -> Expr:
    ways = _log_factorial(trials) - _log_factorial(y) - _log_factorial(trials - y)
    match p:
        case Call("ilogit", (eta,)):
            return ways + y * eta - trials * call("softplus", eta)
    return ways + times_log(y, p) + times_log(trials - y, 1 - p)


def _poisson(y: Expr, mean: Expr) -> Expr:
    return times_log(y, mean) - mean - _log_factorial(y)


def _negative_binomial(y: Expr, mean: Expr, shape: Expr) -> Expr:
    ways = call("log_gamma", y + shape) - call("log_gamma", shape) - _log_factorial(y)
    log_mean = stable_log(mean)
    spread = call("softplus", log_mean - log(shape)) if log_mean else Call("log1p", (mean / shape,))
    return ways + times_log(y, mean) - y * log(shape) - (y + shape) * spread


def _categorical(y: Expr, p: Along) -> Expr:
    position = y + p.over.start
    return log(p.element.at(*(position if index == p.over else index for index in p.element.indices)))


EXPANSIONS: dict[str, Callable[..., Expr]] = {
    "normal": _normal,
    "lognormal": _lognormal,
    "weibull": _weibull,
    "bernoulli": _bernoulli,
    "binomial": _binomial,
    "poisson": _poisson,
    "negative_binomial": _negative_binomial,
    "categorical": _categorical,
}


def _log_prob(name: str, value: Values, *arguments: Values) -> Values:
    def log_prob() -> Values:
        with numpyro.validation_enabled(False):
            return DISTRIBUTIONS[name].numpyro(numpyro.distributions, *arguments).log_prob(value)

    if not known(value, *arguments):
        return log_prob()
    with jax.enable_x64(True), jax.ensure_compile_time_eval():
        return np.asarray(log_prob())


def library_log_density(name: str, value: Tensor, *arguments: Tensor) -> Tensor:
    return combine(partial(_log_prob, name), value, *arguments)

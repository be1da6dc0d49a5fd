"""Functions on the log scale whose values and gradients stay finite far in the tails."""

import math
from collections.abc import Callable
from functools import wraps

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
import scipy.special

from dentspec.evaluate.tensor import Values, known, library

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_FAR_TAIL = -30.0  # phi underflows near -37; beyond this its asymptotic series is exact to rounding

type Function = Callable[..., Values]


def from_scipy(name: str) -> Function:
    return lambda x: getattr(scipy.special if known(x) else jax.scipy.special, name)(x)


def _with_slopes(slopes: Function) -> Callable[[Function], Function]:
    """Gives a function its partial derivatives: `slopes` takes its value and arguments, and returns one for each."""

    def decorate(function: Function) -> Function:
        differentiable = jax.custom_jvp(function)

        @differentiable.defjvp
        def _(arguments: tuple[Values, ...], tangents: tuple[Values, ...]) -> tuple[Values, Values]:
            value = function(*arguments)
            return value, sum(slope * step for slope, step in zip(slopes(value, *arguments), tangents, strict=True))

        @wraps(function)
        def either(*arguments: Values) -> Values:
            return function(*arguments) if known(*arguments) else differentiable(*arguments)

        return either

    return decorate


# A state of probability 0 has weight 0 in a sum, and an infinite slope would turn that into NaN.
@_with_slopes(lambda _, x: (jnp.where(x == 0, 0, 1 / x),))
def log(x: Values) -> Values:
    return library(x).log(x)


def _ilogit(x: Values, size: Values) -> Values:
    small = jnp.exp(-size)  # the compiler shares it with the value, and between x and -x
    return jnp.where(x > 0, 1, small) / (1 + small)


@_with_slopes(lambda _, x: (_ilogit(x, abs(x)),))
def softplus(x: Values) -> Values:
    xp = library(x)
    return xp.maximum(x, 0) + xp.log1p(xp.exp(-abs(x)))


@_with_slopes(lambda _, x: (_ilogit(-x, abs(x)),))
def log_ilogit(x: Values) -> Values:
    xp = library(x)
    return xp.minimum(x, 0) - xp.log1p(xp.exp(-abs(x)))


@_with_slopes(lambda _, x: (1 / jnp.expm1(x),))
def log1mexp(x: Values) -> Values:
    xp = library(x)
    return xp.where(x < math.log(2), xp.log(-xp.expm1(-x)), xp.log1p(-xp.exp(-x)))


def log_icloglog(x: Values) -> Values:
    xp = library(x)
    return xp.where(x < -40, x, log1mexp(xp.exp(xp.clip(x, -40, 40))))


def _phi(x: Values) -> Values:
    return 0.5 * from_scipy("erfc")(-math.sqrt(0.5) * x)


def _scaled_tail(x: Values) -> Values:
    """phi(x) exp(x^2 / 2), in the far tail."""
    r = 1 / x
    s = r * r
    return -r * (1 - s * (1 - 3 * s * (1 - 5 * s * (1 - 7 * s * (1 - 9 * s))))) / math.sqrt(2 * math.pi)


def _density_over(log_mass: Values, x: Values) -> Values:
    return jnp.exp(-0.5 * x * x - LOG_ROOT_TWO_PI - log_mass)


@_with_slopes(lambda value, x: (_density_over(value, x),))
def log_phi(x: Values) -> Values:
    xp, far = library(x), x < _FAR_TAIL
    x = xp.asarray(x)
    return xp.where(far, -0.5 * x * x, 0) + xp.log(xp.where(far, _scaled_tail(x), _phi(x)))


@_with_slopes(lambda value, a, b: (-_density_over(value, a), _density_over(value, b)))
def log_phi_between(a: Values, b: Values) -> Values:
    xp = library(a, b)
    # Mirror an interval in the upper tail, where phi rounds to 1.
    lower, upper = xp.minimum(a, -b), xp.minimum(b, -a)
    far = upper < _FAR_TAIL
    scaled = _scaled_tail(upper) - _scaled_tail(lower) * xp.exp(0.5 * (upper - lower) * (upper + lower))
    return xp.where(far, -0.5 * upper * upper, 0) + xp.log(xp.where(far, scaled, _phi(upper) - _phi(lower)))


def xlogy(x: Values, y: Values) -> Values:
    """x log y, which is 0 where x is."""
    return x * library(x, y).where(x == 0, 0, log(y))


def log_bernoulli(y: Values, p: Values) -> Values:
    xp = library(y, p)
    if np.size(p) < np.size(y):
        return xp.where(y == 1, log(p), log(1 - p))
    return log(xp.where(y == 1, p, 1 - p))

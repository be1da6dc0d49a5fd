"""Functions on the log scale whose values and gradients stay finite far in the tails."""

import math
from collections.abc import Callable
from functools import wraps

import jax
import jax.numpy as jnp
import jax.scipy.special
import scipy.special

from dentspec.evaluate.tensor import Values, known, library

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)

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


def _softplus_slopes(_: Values, x: Values) -> tuple[Values]:
    small = jnp.exp(-abs(x))  # the compiler shares it with the value
    return (jnp.where(x > 0, 1, small) / (1 + small),)


@_with_slopes(_softplus_slopes)
def softplus(x: Values) -> Values:
    xp = library(x)
    return xp.maximum(x, 0) + xp.log1p(xp.exp(-abs(x)))


@_with_slopes(lambda _, x: (1 / jnp.expm1(x),))
def log1mexp(x: Values) -> Values:
    xp = library(x)
    return xp.where(x < math.log(2), xp.log(-xp.expm1(-x)), xp.log1p(-xp.exp(-x)))


def log_icloglog(x: Values) -> Values:
    xp = library(x)
    return xp.where(x < -40, x, log1mexp(xp.exp(xp.clip(x, -40, 40))))


log_phi = from_scipy("log_ndtr")


def _between_slopes(value: Values, a: Values, b: Values) -> tuple[Values, Values]:
    return -jnp.exp(-0.5 * a * a - LOG_ROOT_TWO_PI - value), jnp.exp(-0.5 * b * b - LOG_ROOT_TWO_PI - value)


@_with_slopes(_between_slopes)
def log_phi_between(a: Values, b: Values) -> Values:
    xp = library(a, b)
    # Mirror an interval in the upper tail, where phi rounds to 1.
    lower, upper = xp.minimum(a, -b), xp.minimum(b, -a)
    top = log_phi(upper)
    return top + log1mexp(top - log_phi(lower))


def xlogy(x: Values, y: Values) -> Values:
    """x log y, which is 0, with a finite gradient, where x is."""
    xp = library(x, y)
    return x * xp.log(xp.where(x == 0, 1, y))

"""Where the targets differ. Everything that is not stated here is one text for both."""

from collections.abc import Callable
from dataclasses import dataclass

from dentspec.emit.bugs import Named, apply
from dentspec.errors import DentspecError, suggest
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import ONE, Call, Expr, Law, Operand


@dataclass(frozen=True)
class Dialect:
    opening: str
    closing: str
    truncation: str  # a format for `law`, `lower` and `upper`
    density: Callable[[Expr, Law], Call]
    log_density: Callable[[Expr, Law], Call]


def distribution(law: Law) -> Call:
    """What follows `~`."""
    row = DISTRIBUTIONS[law.name]
    return apply(row.bugs, *row.bugs_arguments(*law.arguments))


def _as_function(value: Expr, law: Law) -> Call:
    spelled = distribution(law)
    return apply(spelled.function, value, *spelled.arguments)


def _jags_density(value: Expr, law: Law) -> Call:
    # JAGS has no function `dunif`.
    return apply("exp", _jags_log_density(value, law)) if law.name == "uniform" else _as_function(value, law)


def _jags_log_density(value: Expr, law: Law) -> Call:
    density = _as_function(value, law)
    return Call(f"logdensity.{density.function.removeprefix('d')}", density.arguments)


# As functions, NIMBLE's densities take R's arguments and not those of BUGS. A row that is absent is the same in both.
_R_DENSITIES: dict[str, Callable[..., tuple[str, *tuple[Operand, ...]]]] = {
    "normal": lambda mean, sd: ("dnorm", mean, Named("sd", sd)),
    "lognormal": lambda mean, sd: ("dlnorm", mean, Named("sdlog", sd)),
    "student_t": lambda df, mean, sd: ("dt_nonstandard", df, mean, Named("sigma", sd)),
    "logistic": lambda mean, scale: ("dlogis", mean, Named("scale", scale)),
    "gamma": lambda shape, rate: ("dgamma", shape, Named("scale", 1 / rate)),
    "exponential": lambda rate: ("dexp_nimble", rate),
    "weibull": lambda shape, rate: ("dweibull", shape, Named("scale", rate ** (-1 / shape))),
    "binomial": lambda p, trials: ("dbinom", trials, p),
    "negative_binomial": lambda mean, shape: ("dnbinom", shape, Named("prob", shape / (shape + mean))),
}


def _nimble_density(value: Expr, law: Law) -> Call:
    if law.name not in _R_DENSITIES:
        return _as_function(value, law)
    function, *arguments = _R_DENSITIES[law.name](*law.arguments)
    return apply(function, value, *arguments)


def _nimble_log_density(value: Expr, law: Law) -> Call:
    density = _nimble_density(value, law)
    return apply(density.function, *density.arguments, Named("log", ONE))


JAGS = Dialect("model {", "}", "{law} T({lower}, {upper})", _jags_density, _jags_log_density)
NIMBLE = Dialect(
    opening="code <- nimbleCode({",
    closing="})",
    truncation="T({law}, {lower}, {upper})",
    density=_nimble_density,
    log_density=_nimble_log_density,
)
DIALECTS = {"jags": JAGS, "nimble": NIMBLE}


def dialect_of(target: str) -> Dialect:
    if target not in DIALECTS:
        raise DentspecError(f"there is no target `{target}`", hint=suggest(target, DIALECTS, "the targets are"))
    return DIALECTS[target]

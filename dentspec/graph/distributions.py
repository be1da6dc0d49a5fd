"""The one table of distributions. Arguments are in dentspec's terms: standard deviations, never precisions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from dentspec.graph.expr import Call, Const, Expr, Operand

type Support = Literal["real", "positive", "unit", "interval", "binary", "count", "category"]


@dataclass(frozen=True)
class Distribution:
    parameters: tuple[str, ...]
    support: Support  # "interval" lies between the two arguments
    bugs: str
    bugs_arguments: Callable[..., tuple[Operand, ...]]
    numpyro: Callable[..., Any]  # takes `numpyro.distributions` first, so that this table imports no JAX

    @property
    def discrete(self) -> bool:
        return self.support in ("binary", "count", "category")


def _same(*arguments: Expr) -> tuple[Operand, ...]:
    return arguments


def _precision(sd: Expr) -> Expr:
    """A constant stays under its power, so that the reader sees the sd that the spec gave."""
    return Call("pow", (sd, Const(-2.0))) if isinstance(sd, Const) and sd.value != 1 else sd**-2


def _with_precision(mean: Expr, sd: Expr) -> tuple[Operand, ...]:
    return mean, _precision(sd)


DISTRIBUTIONS = {
    "normal": Distribution(("mean", "sd"), "real", "dnorm", _with_precision, lambda d, m, s: d.Normal(m, s)),
    "lognormal": Distribution(("mean", "sd"), "positive", "dlnorm", _with_precision, lambda d, m, s: d.LogNormal(m, s)),
    "student_t": Distribution(
        ("df", "mean", "sd"),
        "real",
        "dt",
        lambda n, m, s: (m, _precision(s), n),
        lambda d, n, m, s: d.StudentT(n, m, s),
    ),
    "logistic": Distribution(
        ("mean", "scale"), "real", "dlogis", lambda m, s: (m, 1 / s), lambda d, m, s: d.Logistic(m, s)
    ),
    "uniform": Distribution(("lower", "upper"), "interval", "dunif", _same, lambda d, a, b: d.Uniform(a, b)),
    "beta": Distribution(("a", "b"), "unit", "dbeta", _same, lambda d, a, b: d.Beta(a, b)),
    "gamma": Distribution(("shape", "rate"), "positive", "dgamma", _same, lambda d, a, r: d.Gamma(a, r)),
    "exponential": Distribution(("rate",), "positive", "dexp", _same, lambda d, r: d.Exponential(r)),
    # Survival is exp(-rate * t^shape).
    "weibull": Distribution(("shape", "rate"), "positive", "dweib", _same, lambda d, k, r: d.Weibull(r ** (-1 / k), k)),
    "bernoulli": Distribution(("p",), "binary", "dbern", _same, lambda d, p: d.BernoulliProbs(p)),
    "binomial": Distribution(("p", "trials"), "count", "dbin", _same, lambda d, p, n: d.BinomialProbs(p, n)),
    "poisson": Distribution(("mean",), "count", "dpois", _same, lambda d, m: d.Poisson(m)),
    "negative_binomial": Distribution(
        ("mean", "shape"), "count", "dnegbin", lambda m, k: (k / (k + m), k), lambda d, m, k: d.NegativeBinomial2(m, k)
    ),
    # Its one argument is an `Along` of probabilities that sum to 1.
    "categorical": Distribution(("p",), "category", "dcat", _same, lambda d, p: d.CategoricalProbs(p)),
}

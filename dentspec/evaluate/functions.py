"""The functions that a `Call` may name, element by element."""

import operator

from dentspec.evaluate import special
from dentspec.evaluate.special import Function, from_scipy
from dentspec.evaluate.tensor import Values, known, library


def _shared(name: str) -> Function:
    return lambda *arguments: getattr(library(*arguments), name)(*arguments)


def _comparison(compare: Function) -> Function:
    return lambda x, y: 1.0 * compare(x, y)


def _power(x: Values, y: Values) -> Values:
    if known(x, y):
        return library(x).power(1.0 * x, y)
    if type(y) is float and abs(y) == 0.5:
        return library(x).sqrt(x) ** int(2 * y)
    return x ** (int(y) if type(y) is float and y.is_integer() else y)


FUNCTIONS: dict[str, Function] = {
    **{name: _shared(name) for name in ("exp", "sqrt", "abs")},
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _shared("divide"),
    "negate": operator.neg,
    "pow": _power,
    "min": _shared("minimum"),
    "max": _shared("maximum"),
    "log_gamma": from_scipy("gammaln"),
    "ilogit": from_scipy("expit"),
    "logit": from_scipy("logit"),
    "phi": from_scipy("ndtr"),
    "icloglog": lambda x: -library(x).expm1(-library(x).exp(x)),
    "equals": _comparison(operator.eq),
    "less": _comparison(operator.lt),
    "at_most": _comparison(operator.le),
    "log": special.log,
    "softplus": special.softplus,
    "log1mexp": special.log1mexp,
    "log_phi_between": special.log_phi_between,
    # Only the evaluator writes these.
    "log1p": _shared("log1p"),
    "log_ilogit": special.log_ilogit,
    "log_phi": special.log_phi,
    "log_icloglog": special.log_icloglog,
    "log_bernoulli": special.log_bernoulli,
    "xlogy": special.xlogy,
}

"""What SciPy makes of each distribution and function of the graph."""

import numpy as np
from scipy import special, stats

# name: arguments, a value, and SciPy's log density there
LAWS = {
    "normal": ((0.3, 1.7), -0.9, stats.norm(0.3, 1.7).logpdf),
    "lognormal": ((0.3, 1.7), 0.9, stats.lognorm(1.7, scale=np.exp(0.3)).logpdf),
    "student_t": ((4.5, 0.3, 1.7), -2.0, stats.t(4.5, 0.3, 1.7).logpdf),
    "logistic": ((0.3, 1.7), -2.0, stats.logistic(0.3, 1.7).logpdf),
    "uniform": ((0.3, 1.7), 0.9, stats.uniform(0.3, 1.4).logpdf),
    "beta": ((0.3, 1.7), 0.2, stats.beta(0.3, 1.7).logpdf),
    "gamma": ((2.3, 1.7), 0.9, stats.gamma(2.3, scale=1 / 1.7).logpdf),
    "exponential": ((1.7,), 0.9, stats.expon(scale=1 / 1.7).logpdf),
    "weibull": ((2.3, 1.7), 0.9, stats.weibull_min(2.3, scale=1.7 ** (-1 / 2.3)).logpdf),
    "bernoulli": ((0.3,), 0.0, stats.bernoulli(0.3).logpmf),
    "binomial": ((0.3, 7.0), 2.0, stats.binom(7, 0.3).logpmf),
    "poisson": ((1.7,), 3.0, stats.poisson(1.7).logpmf),
    "negative_binomial": ((1.7, 2.3), 3.0, stats.nbinom(2.3, 2.3 / 4).logpmf),
}


def _log_normal_mass(lower, upper):
    return stats.norm.logpdf((lower + upper) / 2) - stats.truncnorm(lower, upper).logpdf((lower + upper) / 2)


# name: SciPy's function, and the arguments to try
CALLS = {
    "+": (np.add, [(1.5, -4.0)]),
    "-": (np.subtract, [(1.5, -4.0)]),
    "*": (np.multiply, [(1.5, -4.0)]),
    "/": (np.divide, [(1.5, -4.0)]),
    "negate": (np.negative, [(1.5,)]),
    "pow": (np.power, [(1.5, -0.7), (-1.5, 3.0)]),
    "exp": (np.exp, [(1.5,)]),
    "log": (np.log, [(1.5,)]),
    "sqrt": (np.sqrt, [(1.5,)]),
    "abs": (np.abs, [(-1.5,)]),
    "min": (np.minimum, [(1.5, -4.0)]),
    "max": (np.maximum, [(1.5, -4.0)]),
    "log_gamma": (special.gammaln, [(0.3,), (200.0,)]),
    "ilogit": (special.expit, [(-1.5,)]),
    "logit": (special.logit, [(0.3,)]),
    "phi": (special.ndtr, [(-1.5,)]),
    "icloglog": (stats.gumbel_l.cdf, [(-1.5,)]),
    "equals": (np.equal, [(2.0, 2.0), (2.0, 3.0)]),
    "less": (np.less, [(2.0, 2.0), (-3.0, -2.0)]),
    "at_most": (np.less_equal, [(2.0, 2.0), (3.0, 2.0)]),
    "softplus": (special.softplus, [(-800.0,), (-12.0,), (0.3,), (40.0,), (800.0,)]),
    "log1mexp": (stats.expon.logcdf, [(1e-20,), (1e-9,), (0.3,), (800.0,)]),
    "log_phi_between": (_log_normal_mass, [(-31.0, -30.0), (-1.0, 2.0), (-2.0, 1.0), (9.0, 9.1), (30.0, 45.0)]),
}

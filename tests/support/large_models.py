"""A table long enough for JAGS to get vector code, and specs that reach each part of that code."""

import numpy as np
import pandas as pd


def table(size=900, seed=0):
    rng = np.random.default_rng(seed)
    clinic = rng.integers(0, 6, size)
    x = rng.normal(size=size)
    eta = 0.4 * x + rng.normal(0, 0.5, 6)[clinic]
    truth = (rng.random(size) < 1 / (1 + np.exp(0.5 - x))).astype(int)
    time = rng.weibull(1.5, size) * np.exp(-eta) + 0.01

    def reading(right):
        return np.where(rng.random(size) < right, truth, 1 - truth)

    return pd.DataFrame(
        {
            "clinic": clinic,
            "child": clinic * 50 + rng.integers(0, 50, size),
            "examiner": rng.integers(0, 3, size),
            "arm": rng.choice(["control", "varnish", "sealant"], size),
            "x": x,
            "twin": x + rng.normal(0, 0.2, size),
            "year": rng.integers(2000, 2011, size),
            "dose": rng.uniform(0.5, 3, size),
            "count": rng.poisson(np.exp(1 + eta + 0.7 * truth)),
            "huge": rng.poisson(np.exp(8 + 0.1 * x + 0.7 * truth)),
            "n": (n := rng.integers(1, 30, size)),
            "r": rng.binomial(n, 1 / (1 + np.exp(-eta))),
            "yes": (rng.random(size) < 1 / (1 + np.exp(-eta))).astype(int),
            "score": eta + truth + rng.normal(0, 0.05, size),
            "time": time,
            "event": rng.integers(0, 2, size),
            "left": time * 0.8,
            "right": time * 1.3,
            "w1": reading(0.85),
            "w2": pd.Series(reading(0.8)).mask(rng.random(size) < 0.1),
            "diet": pd.Series(rng.choice(["low", "mid", "high"], size)).mask(rng.random(size) < 0.7),
        }
    )


READINGS = "latent truth ~ bernoulli(x + dose)\nw1 ~ misclassified(truth)\nw2 ~ misclassified(truth)\n"

SPECS = {
    "poisson": "count ~ poisson(x + twin + arm + offset(log(dose)) + (1 | clinic))",
    "poisson, no groups": "count ~ poisson(x * dose)",
    "poisson, far from zero": "count ~ poisson(x + year)\nprior count.Intercept ~ flat",
    "crossed groups and slopes": "count ~ poisson(x + dose + (1 + x | clinic) + (1 | examiner))",
    "small groups": "count ~ poisson(x + dose + year + arm + n + score + time + (1 | clinic) + (1 | child))",
    "negative binomial": "count ~ negative_binomial(x + dose + (1 | clinic))",
    "binomial": "r ~ binomial(x + twin + (1 | clinic), trials = n)",
    "binomial probit": "r ~ binomial(x + dose, trials = n, link = probit)",
    "cloglog": "yes ~ bernoulli(x + dose + (1 | clinic), link = cloglog)",
    "probit beside a count": "yes ~ bernoulli(x + dose, link = probit)\ncount ~ poisson(x)",
    "weibull": "time ~ weibull(x + dose + (1 | clinic), event = event)",
    "weibull, intervals": "t ~ weibull(x + twin, between = (left, right))",
    "lognormal, intervals": "t ~ lognormal(x + dose, between = (left, right))",
    "latent exposure": READINGS + "count ~ poisson(truth + x + dose + (1 | clinic))",
    "latent exposure, huge counts": READINGS + "huge ~ poisson(truth + x)",
    "latent interaction": READINGS + "count ~ negative_binomial(truth * x + dose)",
    "latent, normal": READINGS + "score ~ normal(truth + x + (1 | clinic))",
    "latent, censored": READINGS + "t ~ weibull(truth + x, between = (left, right))",
    "perfect specificity": READINGS + "count ~ poisson(truth + x)\nprior w1.specificity = 1",
    "rates with formulas": "latent truth ~ bernoulli(x)\nw1 ~ misclassified(truth, sensitivity = dose + x)\n"
    "w2 ~ misclassified(truth)\ncount ~ poisson(truth + x)",
    "readings alone": READINGS,
    "readings alone, with formulas": READINGS.replace(
        "w2 ~ misclassified(truth", "w2 ~ misclassified(truth, sensitivity = x"
    ),
    "three states": "diet ~ categorical(x)\ncount ~ poisson(diet + x + dose)",
}

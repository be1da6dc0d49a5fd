import numpy as np
import pytest
from scipy import stats
from support.models import table
from support.oracles import require

import dentspec

SPEC = """
score ~ normal(x + (1 | child) + (1 | school))
param tau ~ uniform(1, 2)
prior score.Intercept ~ student_t(5, 10, 2)
prior score.x ~ normal(0, tau)
prior score.sd(child)^-2 ~ gamma(3, 2)
prior score.sd(school)^2 ~ inv_gamma(4, 3)
prior score.sigma ~ normal(1, 2)
report standard = score.x / tau
report precision = score.sd(child)^-2
report variance = score.sd(school)^2
report effect = score.effect(child)[3] / score.sd(child)
"""
PRIORS = {
    "score.Intercept": stats.t(5, 10, 2),
    "tau": stats.uniform(1, 1),
    "standard": stats.norm(),
    "precision": stats.gamma(3, scale=1 / 2),
    "variance": stats.invgamma(4, scale=3),
    "score.sigma": stats.truncnorm(-0.5, np.inf, 1, 2),
    "effect": stats.norm(),
}


@pytest.mark.parametrize("engine", ["jags", "nuts"])
def test_prior_only_draws_follow_the_stated_priors(engine):
    if engine == "jags":
        require("pyjags")
    fit = dentspec.parse(SPEC).fit(table(), engine=engine, prior_only=True, random_seed=1, ess=1500)
    assert fit.converged
    for name, prior in PRIORS.items():
        assert stats.kstest(fit.idata["posterior"][name].values.ravel(), prior.cdf).statistic < 0.05, name

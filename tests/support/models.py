"""One small table that can carry every feature, and the specs that the conformance tests run on it."""

import warnings

import numpy as np
import pandas as pd

import dentspec
from dentspec.lower.program import lower
from dentspec.plan.planner import plan


def table(children=12, seed=0):
    rng = np.random.default_rng(seed)
    child = np.repeat(np.arange(children), 4)
    size = len(child)
    frailty = rng.normal(0, 1.5, children)[child]
    x = rng.normal(2, 1, size).round(2)
    time = (3 * rng.weibull(1.5, size) * np.exp(-frailty / 2) + 0.05).round(2)
    kind = np.arange(size) % 5  # exact, interval, right, left, unrecorded
    truth = rng.integers(0, 2, size)

    def gaps(values, share=0.2):
        return pd.Series(values).mask(np.arange(size) % round(1 / share) == 1)

    def noisy(values):
        return np.where(rng.random(len(values)) < 0.85, values, 1 - values)

    smoker = np.arange(children) % 2
    frame = {
        "school": child % 3,
        "child": child,
        "tooth": np.tile([16, 16, 15, 15], children),
        "surface": np.tile(["O", "M", "D", "O"], children),
        "examiner": rng.permutation(np.resize(["A", "B", "S"], size)),
        "arm": np.array(["control", "varnish", "sealant", "control"])[child % 4],
        "girl": child // 2 % 2,
        "x": x,
        "dose": rng.uniform(0.5, 3, size).round(1),
        "yes": (rng.random(size) < 1 / (1 + np.exp(-frailty))).astype(int),
        "also": gaps(rng.integers(0, 2, size)),
        "n": (n := rng.integers(1, 9, size)),
        "r": rng.binomial(n, 0.4),
        "count": rng.poisson(np.exp(1 + frailty / 2)),
        "score": (frailty + x + rng.normal(0, 0.4, size)).round(2),
        "time": time,
        "event": (kind != 2).astype(int),
        "left": np.select([kind == 0, kind == 1, kind == 2], [time, time / 2, time], np.nan),
        "right": np.select([kind == 0, kind == 1, kind == 3], [time, time * 2, time], np.nan),
        "mm": np.minimum(np.floor(time), 5),
        "partly": pd.Series(truth).where(np.arange(size) % 3 == 0),
        "w1": noisy(truth),
        "w2": gaps(noisy(truth)),
        "told": noisy(smoker)[child],
        "smoker": pd.Series(smoker[child]).mask(child % 5 == 0),
        "income": pd.Series(rng.lognormal(1, 0.4, children).round(2)[child]).mask(child % 4 == 1),
        "bmi": gaps(rng.normal(20, 2, size).round(1)),
        "diet": gaps(rng.choice(["low", "mid", "high"], size)),
    }
    return pd.DataFrame(frame)


def bound(text, frame=None):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dentspec.DentspecWarning)
        return dentspec.parse(text).bind(table() if frame is None else frame)


def program(text, engine="jags", plain=False, data="used", frame=None):
    model = bound(text, frame)
    return lower(model, plan(model, engine, plain, data))


def points(program, count=3, seed=0):
    return [program.starts(rng) for rng in np.random.default_rng(seed).spawn(count)]


_CENSORED = "between = (left, right)"
_MOUTH = (
    "teeth tooth numbered fdi\n"
    "neighbors same = surfaces(tooth, surface, within = child)\n"
    "neighbors touch = contacts(tooth, surface, within = child)\n"
)

# Every feature has rows here.
SPECS = {
    "bernoulli": "yes ~ bernoulli(x + arm)",
    "bernoulli probit, blanks": "also ~ bernoulli(x, link = probit)",
    "bernoulli cloglog, merged": "yes ~ bernoulli(girl, link = cloglog)",
    "binomial": "r ~ binomial(x * girl, trials = n)",
    "binomial probit and cloglog": "r ~ binomial(arm, trials = n, link = probit)\n"
    "yes ~ binomial(x, trials = 1, link = cloglog)",
    "poisson, offset": "count ~ poisson(log(dose) + offset(log(n)))",
    "poisson, merged": "count ~ poisson(0 + arm)",
    "negative binomial": "count ~ negative_binomial(x + I(x^2))",
    "normal, sigma by factor": "score ~ normal(arm * x + examiner:arm, sigma = examiner)",
    "normal, censored": f"latent t ~ normal(x, {_CENSORED})",
    "normal, rounded": "mm ~ normal(girl, round = 1, top = 5)",
    "lognormal, event": "time ~ lognormal(x, event = event)",
    "lognormal, floored": "mm ~ lognormal(x, floor = 1, top = 5)",
    "weibull, event": "time ~ weibull(0 + arm + x, event = event)",
    "weibull, censored, nested": f"levels school > child\nt ~ weibull(arm + (1 | school) + (1 | child), {_CENSORED})",
    "categorical": "diet ~ categorical(x + girl)",
    "crossed groups": "score ~ normal(girl + x + (1 | child) + (1 | examiner))",
    "correlated slopes": "score ~ normal(x + (1 + x + dose | child))",
    "independent slopes": "count ~ poisson(x + (1 + x || child) + (0 + examiner || school))",
    "several outcomes": "yes, also, w1 ~ bernoulli(x + (1 | child))\nprior cor(child) ~ lkj(1)",
    "several outcomes, one row a unit": "yes, also, w1 ~ bernoulli(x + (1 | child:tooth:surface))",
    "priors on coefficients": "score ~ normal(x + dose + girl + arm + n)\nprior score.Intercept ~ student_t(3, 0, 5)\n"
    "prior score.x ~ logistic(0, 2)\nprior score.dose ~ uniform(-3, 3)\nprior score.girl ~ half_normal(2)\n"
    "prior score.arm ~ cauchy(0, 2)\nprior score.arm[varnish] = 0.5\nprior score.n ~ flat",
    "priors on scales": "score ~ normal((1 | child) + (1 | school) + (1 | examiner) + (1 | arm) + (1 | tooth))\n"
    "prior score.sd(child)^-2 ~ gamma(0.5, 0.5)\nprior score.sd(school)^2 ~ inv_gamma(2, 1)\n"
    "prior score.sd(examiner) ~ half_cauchy(2)\nprior score.sd(arm) ~ exponential(1)\n"
    "prior score.sd(tooth) ~ normal(1, 2)\nprior score.sigma ~ lognormal(0, 1)",
    "params": "param tau ~ half_normal(1)\nparam p ~ beta(2, 2)\nscore ~ normal(arm + x)\n"
    "prior score.arm ~ normal(p, 2 * tau)\nprior score.x ~ normal(mean(x), sd(x))\n"
    "report ratio = exp(score.arm)\nreport big = score.x > tau",
    "two readings": "count ~ poisson(truth * x)\nlatent truth ~ bernoulli(x)\n"
    "w1 ~ misclassified(truth)\nw2 ~ misclassified(truth)",
    "internal validation": "yes ~ bernoulli(partly)\npartly ~ bernoulli(1)\nw1 ~ misclassified(partly, by = yes)",
    "rate formulas": "latent truth ~ bernoulli(girl)\n"
    "w1 ~ misclassified(truth, sensitivity = x + (1 | examiner), specificity = girl)\nw2 ~ misclassified(truth)",
    "misclassified in weibull": f"t ~ weibull(smoker + x, {_CENSORED})\nsmoker ~ bernoulli(1, per = child)\n"
    "told ~ misclassified(smoker, per = child)",
    "imputed": "levels child\nscore ~ normal(log(income) * x + scale(bmi) + diet)\nimpute income, bmi, diet",
    "unknowns at two levels": "yes ~ bernoulli(partly * smoker)\npartly ~ bernoulli(smoker)\n"
    "smoker ~ bernoulli(girl, per = child)\nincome ~ lognormal(smoker, per = child)\ncount ~ poisson(income)",
    "pseudo-likelihood": f"{_MOUTH}also ~ bernoulli(x + (1 | child) + neighbors(same, centered = true)"
    " + neighbors(touch, centered = 0.5, by = girl), likelihood = pseudo)",
    "selection": "yes, w1 ~ bernoulli(select(x + arm + bmi))\nbmi ~ normal(1)\nprior *.inclusion ~ beta(1, 1)",
    "dirichlet process": "levels child > tooth\nlatent depth ~ lognormal(1, per = tooth)\n"
    'mm ~ lognormal(0 + offset(log(depth)) + dp(tooth, by = examiner, zero = "S", atoms = 3), floor = 1, top = 5)',
}

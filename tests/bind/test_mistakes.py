"""Specs that parse and must be refused: each message names the cause, and points at it."""

import pytest
from support.models import bound, table

from dentspec import DentspecError

MOUTH = "teeth tooth numbered fdi\nneighbors g = surfaces(tooth, surface, within = child)\n"

# The spec, words of the message, and the text under the carets.
MISTAKES = [
    ("yes ~ bernouli(x)", "did you mean `bernoulli`?", "bernouli(x)"),
    ("yess ~ bernoulli(x)", "did you mean `yes`?", "yess"),
    ("hidden ~ bernoulli(x)", "write `latent hidden", "hidden"),
    ("latent yes ~ bernoulli(x)", "the data have a column of that name", "yes"),
    ("latent z ~ normal(x)", "nothing observed depends on it", "z"),
    ("yes ~ bernoulli(x, lnk = probit)", "did you mean `link`?", "lnk = probit"),
    ("yes ~ bernoulli(x, link = log)", "choose from logit, probit, cloglog", "log"),
    ("yes ~ bernoulli(x, dose)", "takes one formula", "bernoulli(x, dose)"),
    ("yes ~ bernoulli(x, weights = dose)", "survey weights", "weights = dose"),
    ("yes ~ ordinal(x)", "not available in this version", "ordinal(x)"),
    ("yes ~ bernoulli(spline(x))", "not available in this version", "spline(x)"),
    ("count ~ poisson(x, zero_inflated = 1)", "not available in this version", "zero_inflated = 1"),
    ("count ~ bernoulli(x)", "must be 0 or 1", "count"),
    ("arm ~ bernoulli(x)", "has categories", "arm"),
    ("x ~ poisson(1)", "must be a count", "x"),
    ("r ~ binomial(x)", "add `trials = n`", "binomial(x)"),
    ("n ~ binomial(x, trials = r)", "cannot exceed `r`", "n"),
    ("r ~ binomial(x, trials = dose)", "`trials` must be a whole number", "r"),
    ("score ~ lognormal(x)", "cannot be negative", "score"),
    ("mm ~ weibull(x)", "must be above 0", "mm"),
    ("t ~ weibull(x, between = (right, left))", "`right` cannot exceed `left`", "t"),
    ("t ~ weibull(x, between = left)", "two ends", "left"),
    ("time ~ weibull(x, event = n)", "1 for an event or 0 if censored", "time"),
    ("time ~ normal(x, floor = 1)", "must be a multiple of 1", "time"),
    ("mm ~ normal(x, top = 5)", "needs one of them", "5"),
    ("mm ~ normal(x, floor = 1, top = 2)", "cannot exceed `top`", "mm"),
    ("yes ~ bernoulli(log(bmi))", "impute it with `impute bmi`", "log(bmi)"),
    ("yes ~ bernoulli(log(bmi))\nbmi ~ normal(1)", "undefined for values that `bmi` may take", "log(bmi)"),
    ("yes ~ bernoulli(x)\nx ~ normal(yes)", "cannot depend on itself", "yes"),
    ("yes ~ bernoulli(x + 2)", "is not a term", "2"),
    ("yes ~ bernoulli(x / dose)", "ambiguous in a formula", "x / dose"),
    ("yes ~ bernoulli(x - dose)", "cannot be removed", "dose"),
    ("yes ~ bernoulli(x:offset(dose))", "cannot be part of an interaction", "offset(dose)"),
    ("yes ~ bernoulli((0 | child))", "has no effect in it", "0 | child"),
    ("yes ~ bernoulli((1 | child) + (1 + x | child))", "would both be called `yes.sd(child)`", "1 + x | child"),
    ("keep arm == 'control'\nyes ~ bernoulli(arm)", "only one category", "arm"),
    ("levels child\ngirl ~ bernoulli(1)", "add `per = child`", "bernoulli(1)"),
    ("yes ~ bernoulli(1, per = child)", "differs within a child", "yes"),
    ("girl ~ bernoulli(x, per = child)", "`x` varies within one", "x"),
    ("yes ~ bernoulli(x)\nprior yes.xx ~ normal(0, 1)", "did you mean `yes.x`?", "yes.xx"),
    ("yes ~ bernoulli(x)\nprior yes.x^2 ~ gamma(1, 1)", "no parameter is called", "yes.x^2"),
    ("yes ~ bernoulli(x)\nprior yes.x ~ dnorm(0, 0.001)", "nor are precisions", "dnorm(0, 0.001)"),
    ("yes ~ bernoulli(x)\nprior yes.x ~ normal(0)", "`normal(mean, sd)`", "normal(0)"),
    ("yes ~ bernoulli(x)\nprior yes.x ~ normal(0, -1)", "must be positive", "-1"),
    ("yes ~ bernoulli(x)\nprior yes.x ~ normal(0, 1 / 0)", "finite", "1 / 0"),
    ("yes ~ bernoulli(x)\nprior yes.x ~ uniform(2, 1)", "must be below", "uniform(2, 1)"),
    ("yes ~ bernoulli(x)\nprior yes.x ~ normal(dose, 1)", "is not a param", "dose"),
    ("yes ~ bernoulli(x)\nprior yes.x ~ lkj(1)", "cannot have the prior", "lkj(1)"),
    ("score ~ normal(x)\nprior score.sigma ~ uniform(-1, 1)", "must be positive", "uniform(-1, 1)"),
    ("score ~ normal(x)\nprior score.sigma = 0", "must be positive", "0"),
    ("yes ~ bernoulli(x)\nparam s ~ normal(0, 1)\nprior yes.x ~ normal(0, s)", "must be positive", "s"),
    ("yes ~ bernoulli(x)\nparam s ~ normal(0, 1)", "no prior uses", "s"),
    ("yes ~ bernoulli(x)\nparam s ~ half_normal(s)\nprior yes.x ~ normal(0, s)", "depends on itself", "s"),
    ("yes ~ bernoulli(x)\nreport a = yes.xx", "did you mean `yes.x`?", "yes.xx"),
    ("yes ~ bernoulli(x)\nreport a = log(yes.x)", "can be negative", "log(yes.x)"),
    ("yes ~ bernoulli(x)\nreport a = b\nreport b = a", "depends on itself", "a"),
    ("yes ~ bernoulli(arm + examiner)\nreport a = yes.arm + yes.examiner", "same members", "yes.arm + yes.examiner"),
    ("yes ~ bernoulli(girl + x > 2)", "ambiguous in a formula", "girl + x > 2"),
    ("yes ~ bernoulli((1 | child + school))", "is not a level", "child + school"),
    ("yes ~ bernoulli(x + x^2)\nreport a = (yes.x)^2", "both a coefficient and a calculation", None),
    ("yes ~ bernoulli(x)\nreport a = if(yes.x, 1, 2)", "is not a condition", "yes.x"),
    ("yes ~ bernoulli(x)\nreport a = logit(abs(yes.x))", "out of range", "logit(abs(yes.x))"),
    ("yes ~ bernoulli(x)\nreport a = 1 / 0", "not a finite number", "1 / 0"),
    ("yes ~ bernoulli(x)\nprior yes.x ~ normal(0, 1e-200)", "too far from 1", "1e-200"),
    ("score ~ normal(Score)", "are one column", "Score"),
    ("score ~ normal(x, sigma = 2)", "`prior y.sigma = 2`", "2"),
    ("score ~ normal(1, sigma = x)", "needs categories", "x"),
    ("let one = 1\none ~ normal(x)", "never varies", "one"),
    ("count ~ poisson(0 + offset(x))", "no parameter to estimate", None),
    ("yes ~ bernoulli(x)\nsampling chain = 2", "did you mean `chains`?", "chain = 2"),
    ("yes ~ bernoulli(neighbors(g), likelihood = pseudo)", "no graph is called `g`", "g"),
    (f"{MOUTH}count ~ poisson(neighbors(g))", "for the `bernoulli` family", "neighbors(g)"),
    (f"{MOUTH.replace(', within = child', '')}yes ~ bernoulli(x)", "add `within = child`", "surfaces(tooth, surface)"),
    (f"{MOUTH.replace('surfaces', 'surface')}yes ~ bernoulli(x)", "did you mean `surfaces`?", None),
]


@pytest.mark.parametrize(("text", "words", "marked"), MISTAKES)
def test_refused(text, words, marked):
    with pytest.raises(DentspecError) as caught:
        bound(text)
    assert words in str(caught.value)
    span = caught.value.span
    assert marked is None or span.text[span.column - 1 :][: span.width].strip("()") == marked.strip("()")


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [("surface", "X", "unknown surface 'X'"), ("tooth", 19, "unknown tooth"), ("tooth", 11, "no occlusal surface")],
)
def test_an_impossible_site_names_its_row(column, value, words):
    frame = table()
    frame.loc[4, column] = value
    with pytest.raises(DentspecError, match=rf"{words}(.|\n)*row \d"):
        bound(f"{MOUTH}yes ~ bernoulli(x)", frame)

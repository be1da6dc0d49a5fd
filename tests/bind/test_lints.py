import pytest
from support.models import bound, table

DATA = table(children=20).eval("twice = 2 * x + 1\none = 1\nzero = 0").assign(code=lambda d: d.n.mask(d.index == 3, 99))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("score ~ normal(x + twice)", "cannot tell `score.twice` from the terms before it"),
        ("score ~ normal(x + one)", "cannot tell `score.one`"),
        ("keep arm != 'varnish' or examiner != 'B'\nscore ~ normal(arm * examiner)", "`score.arm:examiner[varnish,B]`"),
        ("score ~ normal((1 | girl))", "estimated from 2 units"),
        ("levels child > tooth > surface\nyes ~ bernoulli((1 | surface))", "cannot be identified"),
        ("score ~ normal(x)\nprior score.x ~ normal(0, 0.0001)", "is normal(0, 100)"),
        ("levels child\nscore ~ normal(child)", "is used as a slope"),
        ("score ~ normal(code)", "add `missing 99 in code`"),
        ("code ~ poisson(x)", "add `missing 99 in code`"),
        ("let high = x > 2\nhigh ~ bernoulli(x)", "separates the 0s"),
        ("latent d ~ normal(1, per = child)\nscore ~ normal(offset(d) + examiner)", "set the level of `d`"),
        ("zero ~ bernoulli(x)", "is always 0"),
    ],
)
def test_a_doubtful_model_gets_one_warning(text, words):
    (caution,) = bound(text, DATA).cautions
    assert words in str(caution)


@pytest.mark.parametrize(
    "text",
    [
        "levels school > child\nyes ~ bernoulli(examiner * girl + x + (1 | child))",
        "levels child > tooth > surface\ncount ~ poisson(x + (1 | surface))",
        "let year = 2000 + dose\nlet tiny = x / 1e12\nscore ~ normal(year + tiny)",
    ],
)
def test_a_sound_model_gets_none(text):
    assert bound(text, DATA).cautions == []

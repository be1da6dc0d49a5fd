from pathlib import Path

import pytest
from support.models import bound, table

from dentspec.bind.binder import bind
from dentspec.data.prepare import prepare
from dentspec.syntax.load import load_spec

SHIPPED = Path(__file__).parents[2] / "specs"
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
        ("let y = yes and arm != 'control'\ny ~ bernoulli(arm)", "`y` is always 0 where `arm` is control"),
        ("let y = if(arm == 'varnish', n, r)\ny ~ binomial(arm, trials = n)", "always equal to its trials where"),
        ("let y = count * girl\ny ~ poisson(girl)", "`girl` separates the 0s of `y` from its other values"),
        ("let y = x > dose\ny ~ bernoulli(x + dose)", "together, the covariates of `y` separate"),
        ("let family = child + 100\nscore ~ normal((1 | child) + (1 | family))", "group the rows alike"),
        ("score ~ normal(examiner + (1 | examiner))", "`examiner` already has a coefficient for each"),
        ("let PatientID = child\nscore ~ normal(PatientID)", "`PatientID` identifies units"),
        ("score ~ normal(log(code))", "add `missing 99 in code`"),
        ("let codes = if(x > 3.5, 98, code)\nscore ~ normal(codes)", "add `missing 98, 99 in codes`"),
        ("let a = if(x > 3.5, 'control.', arm)\nscore ~ normal(a)", '"control" and "control."'),
        ("let e = if(x > 3, 'a', examiner)\nscore ~ normal((1 | e))", "look alike but count as different"),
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
        "let y = (x > dose) != (code == 99)\ny ~ bernoulli(x + dose)",
        "score ~ normal(arm + (1 | child) + (0 + x | child))",
        "let covid = child\nlet age = child + 80\nscore ~ normal(covid + I(x * age))\ncount ~ poisson(age)",
        "let e = if(x > 3, 'a', examiner)\nfactor e\nscore ~ normal(e)",
    ],
)
def test_a_sound_model_gets_none(text):
    assert bound(text, DATA).cautions == []


def test_aliasing_in_a_table_too_long_to_factorise():
    frame = table(children=500)
    frame = frame.assign(first=frame.index == 0, second=frame.index == 1, both=frame.index < 2)
    assert bound("score ~ normal(x + arm + first + second)", frame).cautions == []
    (caution,) = bound("score ~ normal(x + arm + first + second + both)", frame).cautions
    assert "cannot tell `score.both` from" in caution.message


@pytest.mark.parametrize("file", sorted(SHIPPED.glob("*.dspec")), ids=lambda file: file.stem)
def test_the_shipped_specs_get_none(file):
    spec = load_spec(file)
    cautions = bind(spec, prepare(spec)).cautions
    assert [caution.message for caution in cautions if "pseudo-likelihood" not in caution.message] == []

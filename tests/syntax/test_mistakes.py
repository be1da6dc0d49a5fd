import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dentspec.errors import DentspecError
from dentspec.limits import MAX_BRACKET_DEPTH, MAX_EXPRESSION_DEPTH, MAX_SPEC_CHARACTERS
from dentspec.syntax.load import parse_expression, parse_spec

# The spec, with » before the place to be blamed; part of the message; part of the hint.
BAD = [
    ("»priors y.age ~ normal(0, 1)", "no statement starts with `priors`", "`prior`"),
    ("»lat x ~ normal(1)", "no statement starts with `lat`", "`latent`"),
    ("»lat x = 1", "no statement starts with `lat`", "`let`"),
    ('»Data "a.csv"', "no statement starts with `Data`", "`data`"),
    ("»neighbours g = lattice(x, y)", "no statement starts", "`neighbors`"),
    ("»filter age > 6", "no statement starts", "`keep`"),
    ("»xyzzy 3", "no statement starts", "the keywords are data, join"),
    ("pocket »depth ~ normal(1)", "expected `~` or a comma, but found `depth`", "backticks"),
    ("y »<- normal(age)", "expected `~`", "`y ~ family(...)`"),
    ("let a »<- 3", "expected `=`", "not `<-`"),
    ("prior y.age <- 3»", "`~` or `=`", "not `<-`"),
    ("y »= bernoulli(age)", "expected `~`", "`let y = ...`"),
    ("latent y »= bernoulli(age)", "expected `~`", "write `~`"),
    ("let a »~ b + 1", "expected `=`", "not `~`"),
    ("keep sex »= 1", "found `=`", "`==`"),
    ("let a = if(»sex = 1, 2, 3)", "must come after", "`==`"),
    ("keep a »=< 1", "found `=`", "`<=`"),
    ("keep a <»> 1", "expected a name or a value", "`!=`"),
    ("keep a »& b", "`&` has no meaning", "`and`"),
    ("keep a »&& b", "`&&` has no meaning", "`and`"),
    ("keep a »| b", "found `|`", "`or`"),
    ("keep a »AND b", "found `AND`", "lower case"),
    ("keep »!a", "`!` has no meaning", "`not`"),
    ("keep a »%in% b", "`%in%` has no meaning", "`in`"),
    ("keep a in »[1, 2]", "expected a name or a value", "round brackets"),
    ("keep a »\u2265 1", "has no meaning", "`>=`"),
    ("keep a == not »b", "found `b`", "brackets around `not`"),
    ("keep »6 < age < 12", "cannot be chained", "`and`"),
    ("keep a»\u200e > 1", "invisible character here (left-to-right mark)", "delete"),
    ("let a = b *»* 2", "expected a name or a value", "write `^`"),
    ("let a = b +»\n c", "but the line ends", "bracket is open"),
    ("let a = 2»b", "found `b`", "`2b`"),
    ("let a = »1e999", "too large", ""),
    ("let a».b = 1", "expected `=`", "`a.b`"),
    ('let »"a b" = 1', "expected a name", "`a b`"),
    ("y ~ normal(a)\n  »+ b", "cannot start with `+`", "bracket is open"),
    ("y ~ normal(FBEG».16 + a)", "found `.16`", "`FBEG.16`"),
    ("FBEG».16 ~ normal(1)", "expected `~`", "`FBEG.16`"),
    ("y ~ normal(a »b)", "expected an operator such as `+`", "missing"),
    ("y ~ normal((1 | g) »(1 | h))", "expected an operator such as `+`, a comma or `)`", "missing"),
    ("y ~ normal(a + 1 »| g)", "found `|`", "brackets of its own"),
    ("y ~ normal(a + »)", "expected a name or a value, but found `)`", ""),
    ("y ~ normal»(a + (1 | g)\nprior y.a ~ flat", "`(` is never closed", "`)`"),
    ("y ~ normal»(a\nx ~ normal(b))", "`(` is never closed", "`)`"),
    ("y ~ normal(a)»)", "closes no bracket", ""),
    ("y ~ »bernoulli", "expected a family", "`bernoulli(1)`"),
    ("y ~ »age + sex", "expected a family", "inside a family"),
    ("y ~ »normal(a) + (1 | g)", "expected a family", "move every term inside"),
    ("y».age ~ normal(0, 1)", "expected `~`", "`prior`"),
    ("log»(y) ~ normal(1)", "expected `~`", "`let`"),
    ("neighbors g = »lattice", "expected a graph", "contacts("),
    ('data »"a.csv\ny ~ normal(1)', "quote is never closed", "same line"),
    ("data »a.csv", "expected a text in quotes", 'data "caries.csv"'),
    ('data "a.csv" »sheet = "x"', "expected a comma or the end of the line", ""),
    ('stack a = "A{t}",\n  b »= "B{t}"', "expected `~`", "line before"),
    ("y ~ normal(»`a b)", "backtick is never closed", ""),
    ("y ~ normal(»``)", "no name between", ""),
    ("prior y.a»[x ~ flat", "`[` is never closed", "`]`"),
    ("prior y.a»[ ] ~ flat", "label is empty", ""),
    ("prior y.a »normal(0, 1)", "`~` or `=`", ""),
    ("missing »NA in depth", "expected a number or a text in quotes", "missing 99"),
    ("missing 99»", "expected `in` or a comma", "missing 99"),
    ('join "a.csv" »by id', "expected `on`", "join"),
    ("levels a »/ b", "expected `>` or the end of the line", "child > tooth"),
    ("teeth tooth »fdi", "expected `numbered`", "numbered fdi"),
    ("let a = 1\nlet »a = 2", "`let a` is given twice: here and at <spec>:1", "keep one"),
    ("a, »a ~ normal(1)", "the model of `a` is given twice", ""),
    ("a ~ normal(1)\nimpute b, »a", "the model of `a` is given twice", ""),
    ("prior y.sd ~ flat\nprior »y.sd^-2 ~ flat", "the prior of `y.sd` is given twice", ""),
    ("sampling draws = 1\nsampling »draws = 2", "`draws` is given twice", ""),
    ("PK»\x03\x04", "not plain text", "UTF-8"),
]


@pytest.mark.parametrize(("marked", "message", "hint"), BAD)
def test_a_mistake_is_located_and_explained(marked, message, hint):
    with pytest.raises(DentspecError) as caught:
        parse_spec(marked.replace("»", ""))
    error, before = caught.value, marked[: marked.index("»")].split("\n")
    assert message in error.message
    assert hint in (error.hint or "")
    assert (error.span.line, error.span.column) == (len(before), len(before[-1]) + 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("keep " + "(" * (MAX_BRACKET_DEPTH + 1) + "a" + ")" * (MAX_BRACKET_DEPTH + 1), "nested more than"),
        ("keep a" + " + a" * MAX_EXPRESSION_DEPTH, "operators in a row"),
        ("keep " + "-" * 5000 + "a", "operators in a row"),
        ("keep a" + "^a" * 5000, "operators in a row"),
        ("keep a" + ".a" * 5000, "operators in a row"),
        ("keep a" + "[a]" * 5000, "operators in a row"),
        ("keep a" + " + a" * 5000 + " b", "expected an operator"),
        ("#" * (MAX_SPEC_CHARACTERS + 1), "too long"),
    ],
    ids=lambda text: text[:16],
)
def test_what_would_overflow_is_refused(text, message):
    with pytest.raises(DentspecError, match=message):
        parse_spec(text)


WORDS = "data let keep prior latent missing levels join y not in and as on 1 .5 'a' `b` [c] ( ) , ~ = == + - * . | > <"


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from([*WORDS.split(), "\n"]), max_size=8), st.sampled_from(["", " "]))
def test_any_words_parse_or_give_a_located_error(words, gap):
    for parse in (parse_spec, parse_expression):
        try:
            parse(gap.join(words))
        except DentspecError as error:
            assert error.span.excerpt() in str(error)

import re
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Lark
from lark.parsers.lalr_analysis import LALR_Analyzer

from dentspec.errors import Span
from dentspec.expr import STRENGTH, Binary, Call, Labelled, Member, Name, Number, Option, Renamed, Text, Tuple, Unary
from dentspec.limits import MAX_BRACKET_DEPTH, MAX_EXPRESSION_DEPTH
from dentspec.syntax.load import parse_expression


def shape(node):
    """The tree as nested tuples, without places."""
    if isinstance(node, tuple):
        return tuple(map(shape, node))
    if hasattr(node, "span"):
        return (type(node).__name__, *(shape(value) for field, value in node if field != "span"))
    return node


def built(kind, **fields):
    return st.builds(kind, span=st.just(Span("", 1, 1, 1, "")), **fields)


def tuples(items, least=0):
    return st.lists(items, min_size=least, max_size=3).map(tuple)


AMBIGUOUS = re.compile("(in|as|and|or) -")  # `not in - 1` also reads as the column `not`, `in`, and -1
words = st.sampled_from(["a", "x1", "_x", "âge", "data", "missing", "keep", "on", "in", "as", "and", "or", "model"])
names = built(Name, name=words)
labels = st.text("ab1 #,[]'", min_size=1).map(str.strip).filter(lambda label: label and label[0] != "'")
numbers = st.sampled_from(["1", "0.5", ".5", "5.", "1e-3", "2E+4"]).flatmap(
    lambda spelling: built(Number, value=st.just(float(spelling)), spelling=st.just(spelling))
)


def compounds(inner):
    options = tuples(built(Option, name=words, value=inner))
    calls = built(Call, function=st.sampled_from(["f", "if", "neighbors"]), arguments=tuples(inner), options=options)
    owners = names | calls | built(Labelled, base=names, label=labels) | built(Name, name=st.just("*"))
    members = built(Member, owner=owners, member=names | calls)
    operators = st.sampled_from(sorted(STRENGTH.keys() - {"not", "negate", "as"}))
    return st.one_of(
        built(Binary, operator=operators, left=inner, right=inner),
        built(Unary, operator=st.just("-"), operand=inner),
        built(Unary, operator=st.just("not"), operand=inner.filter(lambda node: not AMBIGUOUS.match(str(node)))),
        built(Renamed, term=inner, name=words),
        built(Tuple, items=tuples(inner, 2)),
        built(Labelled, base=members | calls, label=labels),
        members,
        calls,
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.recursive(names | numbers | built(Text, value=st.text("a #\\'(", max_size=4)), compounds, max_leaves=12))
def test_canonical_text_parses_back_to_the_same_tree(tree):
    assert shape(parse_expression(str(tree))) == shape(tree)


def test_the_grammar_has_no_conflicts():
    lark = Lark((files("dentspec") / "grammar" / "dspec.lark").read_text("utf-8"), start=["line"], parser="lalr")
    LALR_Analyzer(lark.parser.parser_conf, strict=True).compute_lalr()  # Lark otherwise settles a conflict silently


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("a - b - c", "(a - b) - c"),
        ("a ^ b ^ c", "a ^ (b ^ c)"),
        ("-a ^ -2 * b", "(-(a ^ (-2))) * b"),
        ("a:b^2", "(a:b)^2"),
        ("a or b and not c == d + 1", "a or (b and (not (c == (d + 1))))"),
        ("a + b * c as d", "a + ((b * c) as d)"),
        ("(1 + x || g) as extra", "((1 + x) || g) as extra"),
        ("x not in (1, 2,)", "not (x in (1, 2))"),
        ("y.a[x]:b[z]", "(y.a[x]):(b[z])"),
        ("2**.sd", "2 * (*.sd)"),
        ("a*.5", "a * (.5)"),
        ("f(a,\n # why\n b = 1,)", "f(a, b = 1)"),
        ("not + not", "`not` + `not`"),
        ("not in (1, 2)", "`not` in (1, 2)"),
        ("not and x", "`not` and x"),
        ("not in", "not `in`"),
        ("not not", "not `not`"),
        ("f(not, not = 1)", "f(`not`, `not` = 1)"),
        ("in in in and and", "(`in` in `in`) and `and`"),
        ("a\u0302ge", "`\u00e2ge`"),
        ("a\u00a0\u2013\u00a01e\u22123", "a - 1e-3"),
        ("f(\u201ca \u2013 b\u201d, \u2018c\u2019, 'd')", 'f("a \u2013 b", "c", "d")'),
    ],
)
def test_two_spellings_give_one_tree(text, bracketed):
    assert shape(parse_expression(text)) == shape(parse_expression(bracketed))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("y.g[ no # 1, it's ]", "no # 1, it's"),
        ('y.g["[6,9)"]', "[6,9)"),
        ("y.g['a]']", "a]"),
        ('y.g["5" [long]"]', '5" [long]'),
        ("y.g[02]", "02"),
    ],
)
def test_a_label_is_raw_text(text, label):
    assert parse_expression(text).label == label


def test_backticks_quote_any_name():
    assert shape(parse_expression("y.`Age (years) #1`")) == ("Member", ("Name", "y"), ("Name", "Age (years) #1"))
    assert parse_expression("उम्र").name == "उम्र"


def test_a_span_covers_its_own_text_on_its_first_line():
    tree = parse_expression("(a + b) * f(y.g[x], -2,\n (1 | g))")
    covered = [node.span.text[node.span.column - 1 :][: node.span.width] for node in tree.walk()]
    whole, call = "(a + b) * f(y.g[x], -2,", "f(y.g[x], -2,"
    assert covered == [whole, "a + b", "a", "b", call, "y.g[x]", "-2", "2", "(1 | g)", "1", "g"]


@pytest.mark.parametrize("nesting", [0, MAX_BRACKET_DEPTH])
def test_the_deepest_expression_can_be_printed_and_walked(nesting):
    terms = MAX_EXPRESSION_DEPTH - nesting
    text = "f(k = " * nesting + " + ".join(["a"] * terms) + ")" * nesting
    tree = parse_expression(text)
    assert terms >= 300
    assert (str(tree), len(tree.names())) == (text, terms)

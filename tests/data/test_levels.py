from types import SimpleNamespace

import pytest

from dentspec.data.prepare import prepare_side
from dentspec.errors import DentspecError
from dentspec.syntax.load import parse_expression

MOUTHS = "school,child,tooth,rater\nb,1,55,x\na,10,16,y\na,2,16,x\na,2,31,y\nb,1,55,y\n"


@pytest.mark.parametrize(
    ("expression", "labels", "codes"),
    [
        ("child", ["2", "10", "1"], [2, 1, 0, 0, 2]),
        ("tooth", ["a/2/16", "a/2/31", "a/10/16", "b/1/55"], [3, 2, 0, 1, 3]),
        ("factor(tooth)", ["16", "31", "55"], [2, 0, 0, 1, 2]),
        ("school:rater", ["a/x", "a/y", "b/x", "b/y"], [2, 1, 0, 1, 3]),
        ("(child, jaw(tooth))", ["a/2/upper", "a/2/lower", "a/10/upper", "b/1/upper"], [3, 2, 0, 1, 3]),
    ],
)
def test_levels(desk, expression, labels, codes):
    data = desk.prepare(MOUTHS, "levels child > tooth\nlevels school > child\nteeth tooth numbered fdi")
    level = data.level(parse_expression(expression))
    assert (level.name, level.labels(), level.codes.tolist()) == (expression, labels, codes)
    assert level.first.tolist() == [codes.index(unit) for unit in range(len(labels))]


@pytest.mark.parametrize("statement", ["", "factor id", "let id = id"])
def test_identifiers_never_merge(desk, statement):
    ids = ["007", "7", "123456789012345678", "123456789012345679"]
    data = desk.prepare("id,y\n" + "".join(f"{text},1\n" for text in ids), statement)
    assert data.level(parse_expression("id")).labels() == ids
    assert desk.values(data, f"id == {ids[3]}") == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [("id,y\n1,1\n,1\n", r"`id` is blank \(t.csv line 3\)"), ("id,y\n1.23457E+17,1\n", "lost the digits")],
)
def test_bad_identifiers(desk, content, message):
    with pytest.raises(DentspecError, match=message):
        desk.prepare(content).level(parse_expression("id"))


def test_teeth(desk):
    data = desk.prepare("t,y\n3,1\nK,1\n25,1\n99,0\n", "teeth t numbered universal\nkeep y")
    assert data.fdi(parse_expression("t")).tolist() == [16, 75, 41]
    assert desk.values(data, "tooth_type(t)") == ["molar", "molar", "incisor"]
    assert data.evaluate(parse_expression("jaw(t)")).labels == ("upper", "lower")
    assert desk.values(data, 'tooth_type(t) == "canine"') == [0, 0, 0]
    assert "(t.csv line 3)" in desk.refusal("t,y\n11,1\n19,1\n", "y", "teeth t numbered fdi")
    assert "add `teeth t numbered fdi`" in desk.refusal("t,y\n11,1\n", "jaw(t)")


def test_a_side_table_gets_only_the_statements_that_fit_it(desk):
    desk.write("v.csv", "Score,rater,CE\n9,b,1\n3,c,0\n1,b,0\n")
    spec = desk.spec(
        'data "absent.csv", count = n\nkeep score > 2\nmissing 9 in score, depth\nlet high = score > 2\n'
        'let old = age > 5\nlet z = scale(score)\nfactor rater, reference = "a"\nlet first = rater == "a"\n'
        "levels child > rater\nteeth tooth numbered fdi\nlatent ce ~ bernoulli(1)"
    )
    side = prepare_side(
        spec, SimpleNamespace(source=None, sides={}), "validation", parse_expression('"v.csv"'), desk.folder
    )
    assert [desk.values(side, name) for name in ("high", "first", "ce")] == [[None, 1, 0], [0, 0, 0], [1, 0, 0]]
    assert (side.has("old"), side.has("z"), side.tooth_column) == (False, False, None)
    assert side.level(parse_expression("rater")).labels() == ["b", "c"]

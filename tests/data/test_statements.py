import itertools
import math
import statistics

import pandas as pd
import pytest

from dentspec.data.prepare import prepare
from dentspec.syntax.load import parse_expression

TABLE = "x,y,g,smoker\n0,1,b,yes\n2,,a,no\n4,0,c,\n10,1,a,yes\n"
WIDE = "id,PD02B,PD02L,PD15B,PD15L,PDmeanB,age\n7,1,2,3,99,0,30\n8,5,Y,7,8,0,40\n"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-x^2 + x / 2 * y", [0, None, -16, -95]),
        ("y^0", [1, None, 1, 1]),
        ("if(x > 0, log(x), -1)", [-1, math.log(2), math.log(4), math.log(10)]),
        ("x > 0 and log(x) < 1", [0, 1, 0, 0]),
        ("x > 3 and y", [0, 0, 0, 1]),
        ("x > 3 or y", [1, None, 1, 1]),
        ("not y", [0, None, 1, 0]),
        ("present(y)", [1, 0, 1, 1]),
        ("x in (2, 10)", [0, 1, 0, 1]),
        ('g in ("A", "c")', [0, 1, 1, 1]),
        ('smoker == "no"', [0, 1, None, 0]),
        ('if(y, g, "other")', ["b", None, "other", "a"]),
        ('if(x > 99, "big", "small") == "big"', [0, 0, 0, 0]),
        ("factor(x / 4)", ["0", "0.5", "1", "2.5"]),
        ("center(x)", [-4, -2, 0, 6]),
    ],
)
def test_expressions(desk, expression, expected):
    assert desk.read(TABLE, "z", f"let z = {expression}") == pytest.approx(expected)


def test_order_does_not_matter(desk):
    lines = ["let z = scale(w)", "let w = log(x)", "keep log(x) < 9", "keep x > 0", "let x = x / 2"]
    logs = [math.log(x) for x in (1, 2, 5)]
    expected = [(w - statistics.mean(logs)) / statistics.stdev(logs) for w in logs]
    for order in list(itertools.permutations(lines))[::7]:
        assert desk.read(TABLE, "z", "\n".join(order)) == pytest.approx(expected)


def test_a_long_chain_of_lets(desk):
    lets = "\n".join(f"let x{k + 1} = x{k} + 1" for k in reversed(range(600)))
    assert desk.read("x0,y\n1,1\n", "x600", lets) == [601]


def test_keep_counts_what_it_drops(desk):
    data = desk.prepare(TABLE, "keep y")
    assert data.notes[-1] == "keep y: dropped 2 rows, 1 of them because the condition was blank"
    assert data.lines([0, 1]) == "t.csv lines 2, 5"
    assert data.column(parse_expression("g")).labels == ("a", "b")


def test_keep_can_drop_a_word_or_an_unlisted_label(desk):
    assert desk.read("x,y\n1,1\nlost,1\n3,1\n", "x", 'keep x > 0\nkeep x != "lost"') == [1, 3]
    assert desk.read("x,y\n1,1\n2b,2\n,3\n", "y", "keep present(x)") == [1, 2]
    assert desk.read(TABLE, "g", 'factor g, levels = ("b", "a")\nkeep g != "c"') == ["b", "a", "a"]


def test_count_repeats_rows_before_centring(desk):
    data = desk.prepare("x,n\n1,3\n9,0\n5,1\n", "let z = center(x)", "count = n")
    assert desk.values(data, "z") == [-1, -1, -1, 3]
    assert data.lines([2, 3]) == "t.csv lines 2, 4"
    assert data.row_level().labels() == ["2/1", "2/2", "2/3", "4/1"]


def test_a_frame_keeps_the_options(desk):
    assert prepare(desk.spec('data "absent.csv", count = n'), pd.DataFrame({"n": [2, 3]})).size == 5


def test_stack_missing_and_joins(desk):
    desk.write("people.csv", "ID,girl,age\n8.0,1,40\n9,0,50\n")
    desk.write("teeth.csv", "tooth,roots\n15,3\n2,1\n")
    data = desk.prepare(
        WIDE,
        'join "teeth.csv" on tooth\nmissing 99, "y" in depth\nstack depth = "PD{tooth}{site}"\njoin "people.csv" on id',
    )
    assert desk.values(data, "depth") == [1, 2, 3, None, 5, None, 7, 8]
    assert desk.values(data, "tooth") == [2, 2, 15, 15] * 2
    assert desk.values(data, "site") == ["B", "L"] * 4
    assert desk.values(data, "roots") == [1, 1, 3, 3] * 2
    assert desk.values(data, "girl") == [None] * 4 + [1] * 4
    assert desk.values(data, "age") == [30] * 4 + [40] * 4
    assert data.lines([5]) == "t.csv line 3"
    for note in ("1 row unmatched (t.csv line 2)", "2 values of 99", "leaves out PDmeanB"):
        assert note in "\n".join(data.notes)


def test_a_column_that_one_pattern_lacks_is_blank(desk):
    data = desk.prepare("L1,L2,R2\n1,2,3\n", 'stack l = "L{t}", r = "R{t}"')
    assert desk.values(data, "r") == [None, 3]
    assert "`r` has no column for t 1" in data.notes[-1]


@pytest.mark.parametrize(
    ("other", "expression", "message"),
    [
        ("g,w\na,1\nb,2\na,3\n", "w", "would multiply rows: the same g is on several rows (o.csv lines 2, 4)"),
        ("g,w\nq,1\n", "w", "no row of t.csv has a match"),
        ("g,w\nc,1\nb,2\n\na,x\n", "w", "(o.csv line 5)"),
        ("g,x\na,2\n", "x", "also in o.csv, with other values (t.csv line 5)"),
    ],
)
def test_join_refusals(desk, other, expression, message):
    desk.write("o.csv", other)
    assert message in desk.refusal(TABLE, expression, 'join "o.csv" on g')


@pytest.mark.parametrize(
    ("statement", "labels"),
    [
        ("factor x", ("1", "2.5", "10")),
        ("factor x, reference = 10", ("10", "1", "2.5")),
        ("factor x, levels = (2.50, 10, 7, 1)", ("2.5", "10", "1")),
        ("let x = x * 2\nfactor x", ("2", "5", "20")),
    ],
)
def test_factor(desk, statement, labels):
    data = desk.prepare("x,y\n10,1\n1.0,1\n2.50,1\n1,1\n", statement)
    assert data.column(parse_expression("x")).labels == labels
    assert desk.values(data, "x > 2") == [1, 0, 1, 0]


def test_labels_in_natural_order_and_any_case(desk):
    assert desk.prepare("g,y\nT10,1\nt9,1\nA,1\n").column(parse_expression("g")).labels == ("A", "t9", "T10")
    assert desk.read("g,y\nSDF,1\nSdf,1\nNo,1\n", "g", 'factor g, levels = ("no", "sdf")') == ["sdf", "sdf", "no"]
    assert desk.read("g,y\nAA,1\nAa,1\n3,1\n", "g", "factor g") == ["AA", "Aa", "3"]


def test_infinity_passes_through_a_name_only(desk):
    content = "t,y\n24,1\nInf,1\n"
    assert desk.read(content, "years", "let years = t / 12") == [2, math.inf]
    assert "no finite value (t.csv line 3)" in desk.refusal(content, "t / 12")


def test_a_let_on_a_latent_is_listed_but_not_evaluated(desk):
    data = desk.prepare(TABLE, "latent X ~ normal(1)\nlet a = X + 1\nlet b = a * 2")
    assert [data.has(name) for name in ("X", "a", "b", "x", "Y")] == [False, False, False, True, True]
    assert str(data.definitions["b"]) == "a * 2"


@pytest.mark.parametrize(
    ("statements", "options", "message"),
    [
        ("let z = log(x)", "", "`log(x)` has no finite value (t.csv line 2)"),
        ("keep log(x) > 0 and log(x) < 2", "", "`log(x)` has no finite value (t.csv line 2)"),
        ("let a = b\nlet b = a", "", "depends on itself"),
        ("let z = z + 1", "", "depends on itself"),
        ("let z = lg(x)", "", "did you mean `log`"),
        ("let z = g + 1", "", "holds text"),
        ('keep smoker == "yse"', "", 'no label "yse" | did you mean `yes`'),
        ("keep x", "", "neither 0 nor 1 (t.csv lines 3, 4, 5)"),
        ("keep x > 99", "", "no row of t.csv is left"),
        ("keep scale(x) < 3", "", "calculated from the kept rows"),
        ("missing 9 in smokes", "", "did you mean `smoker`"),
        ('factor g, levels = ("a", "b")', "", 'holds "c", not in its `levels` (t.csv line 4)'),
        ('factor g, reference = "d"', "", 'no label "d"'),
        ('factor g, reference = "b"\nkeep x > 0', "", "no kept row"),
        ('stack d = "PD{t}"', "", "no column of t.csv fits"),
        ('stack d = "x"', "", "placeholders"),
        ("", "count = y", "whole number, 0 or more (t.csv line 3)"),
        ("let n = x * 1e7", "count = n", "160,000,000 rows; the limit is"),
    ],
)
def test_refusals(desk, statements, options, message):
    assert message in desk.refusal(TABLE, "x", statements, options)


def test_the_limit_on_stacked_rows(desk, monkeypatch):
    monkeypatch.setattr("dentspec.data.table.MAX_ROWS", 7)
    assert "`stack` would make 8 rows" in desk.refusal(WIDE, "id", 'stack depth = "PD{tooth}{site}"')

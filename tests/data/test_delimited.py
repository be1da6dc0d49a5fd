import bz2
import gzip
import io
import lzma
import unicodedata
import zipfile

import pytest

CLEAN = "child,città,depth,girl\n1,Zürich,2.5,1\n2,Genève,,0\n3,Zürich,-1.25,1\n"
EXPECTED = {
    "child": [1, 2, 3],
    "`città`": ["Zürich", "Genève", "Zürich"],
    "depth": [2.5, None, -1.25],
    "girl": [1, 0, 1],
}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "decimal commas": SEMICOLONS,
    "titles": "Caries study\nExported 2024, by the clinic\n\n" + CLEAN,
    "padded titles": "Caries study;;;\n;;;\n" + SEMICOLONS,
    "excel's separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n2", "\n\n,,,\n  \n2") + ",,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "row names": "".join(f'"{k or ""}",{line}\n' for k, line in enumerate(CLEAN.splitlines())),
    "separator after rows only": CLEAN.replace("1\n", "1,\n").replace("0\n", "0,\n"),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "header case": CLEAN.replace("child,città,depth", "CHILD,Città,Depth"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "yes and no": CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",NO\n"),
    "true and false": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",false\n"),
    "wide digits and minus": CLEAN.replace("2.5", "\uff12\uff0e\uff15").replace("-", "\u2212"),
    **{f"blank {code}": CLEAN.replace(",,", f",{code},") for code in ("NA", ".", "#N/A")},
}


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("t.csv", content)
    return packed.getvalue()


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(desk, form):
    data = desk.prepare(FORMS[form])
    assert {name: desk.values(data, name) for name in EXPECTED} == EXPECTED


@pytest.mark.parametrize(
    ("suffix", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)]
)
def test_compressed(desk, suffix, pack, monkeypatch):
    content = pack((CLEAN + "\n" * 5000).encode())
    assert desk.read(content, "depth", name=f"t.csv.{suffix}") == EXPECTED["depth"]
    monkeypatch.setattr("dentspec.data.unpack.MAX_UNPACKED_BYTES", 1000)
    assert "over the limit" in desk.refusal(content, "depth", name=f"t.csv.{suffix}")


@pytest.mark.parametrize("label", ["é", "Ø", "São Paulo", "€", "¿qué?", "ß", "a\u2013b", "°", "µg"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_odd_letter_settles_the_encoding(desk, label, encoding):
    assert desk.read(f"x,y\n{label},1\nplain,2\n".encode(encoding), "x") == [label, "plain"]


def test_options(desk):
    assert desk.read("x,y\n对照,1\n".encode("gb18030"), "x", options='encoding = "gb18030"') == ["对照"]
    assert desk.read("a,b\nx,y\n1,2\n", "y", options="header = 2") == [2]
    assert desk.read("a,b;y\n1,2;3\n", "y", options='separator = ";"') == [3]


def test_one_column(desk):
    assert desk.read("y\n1.5\nNA\n2\n", "y") == [1.5, None, 2]


def test_lines_are_those_of_the_file(desk):
    content = 'Title\n\nx,note\n1,"two\nlines"\n\n,\n2,a\noops,b\n3,c\n'
    assert "(t.csv line 9)" in desk.refusal(content, "x")
    assert desk.prepare(content).lines([0, 1, 3]) == "t.csv lines 4, 8, 10"


def test_a_name_that_the_spec_defines_wins(desk):
    assert desk.read("AGE,y\n24,1\n", "age", "let age = AGE / 12") == [2]


def test_an_exact_header_wins_and_two_inexact_are_refused(desk):
    assert desk.read("Age,AGE\n1,2\n", "AGE") == [2]
    assert "fits several columns" in desk.refusal("Age,AGE\n1,2\n", "age")


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('x,y\n"1,234",1\n"2,500.5",1\n', "", [1234, 2500.5]),
        ('x,y\n"1,234",1\n"2,5",1\n', "", [1.234, 2.5]),
        ('x,y\n"1,234",1\n7,1\n', 'decimal = ","', [1.234, 7]),
        ('x,y\n"1,234",1\n7,1\n', 'decimal = "."', [1234, 7]),
        ("x;y\n1,234;0,5\n7;1\n", "", [1.234, 7]),
        ("x;y\n1.234;0.5\n7;1\n", "", [1.234, 7]),
        ("x;y\n1.234;1\n7;1\n", 'decimal = ","', [1234, 7]),
        ("x,y\n1.234,1\n1e-3,1\n", "", [1.234, 0.001]),
        ("x,y\nInf,1\n-inf,1\n", "", [float("inf"), float("-inf")]),
    ],
)
def test_numbers(desk, content, options, expected):
    assert desk.read(content, "x", options=options) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('x,y\n"1,234",1\n7,1\n', "", 'for thousands (t.csv line 2) | add `decimal = ","`'),
        ("x;y\n1.234;0,5\n7;1\n", "", "for decimals or for thousands"),
        ("x,y\n1,1\n2,1\nthree,1\n", "", 'holds numbers, but also "three" (t.csv line 4)'),
        ("x,y\n5%,1\n7%,1\n", "", 'holds numbers, but also "5%"'),
        ("x,y\nsdf,1\nSDF,1\ncontrol,1\n", "", "differ only in letter case"),
        ("x,y,x\n1,2,3\n", "", "`x` is repeated, in columns 1 and 3 (t.csv line 1)"),
        ("x,y\n1,2\n3\n4,5\n", "", "1 cell where the table has 2 (t.csv line 3)"),
        ("x,y\n1,2\n3,4,5\n4,5\n", "", "3 cells where the table has 2 (t.csv line 3)"),
        ('x,y\n1,a\n2,"b\n3,c\n', "", "never closed (t.csv line 3)"),
        ('x,y\n1,a\n2,"b\n3,c\n4,"d\n5,e\n', "", "(t.csv line 3)"),
        ("id,x\na,1\nb,2\nTotal,3\n", "", "summary of the others (t.csv line 4)"),
        ("", "", "t.csv is empty"),
        ("x,y\n", "", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "", "is not text"),
        (b"\x1f\x8b\x08 cut short", "", "cannot read t.csv"),
        ("xx,y\n1,2\n", "", "no column `x` | did you mean `xx`?"),
        ("x,y\n1,2\n", "weights = y", "survey weights"),
        ("x,y\n1,2\n", 'encoding = "base64"', "no encoding"),
        (None, "", "there is no file"),
    ],
)
def test_refusals(desk, content, options, message):
    assert message in desk.refusal(content, "x", options=options)


def test_an_unused_column_does_no_harm(desk):
    assert desk.read('x,bad,when\n1,"1,234",01/02/2020\n2,oops,x\n', "x") == [1, 2]

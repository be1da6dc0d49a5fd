import pytest

from dentspec.errors import DentspecError
from dentspec.limits import MAX_INCLUDE_DEPTH, MAX_INCLUDED_FILES, MAX_SPEC_CHARACTERS
from dentspec.syntax.load import load_spec, parse_spec


@pytest.fixture
def load(tmp_path):
    def write_and_load(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return load_spec(tmp_path / "top")

    return write_and_load


def content(spec):
    return [
        [type(statement), *(list(map(str, v)) if isinstance(v, tuple) else str(v) for _, v in list(statement)[2:])]
        for statement in spec.statements
    ]


@pytest.mark.parametrize(
    ("base", "variant", "result"),
    [
        ('data "a"', 'data "b"', 'data "b"'),
        ("let a = 1\nfactor a", "let a = 2", "let a = 2\nfactor a"),
        ("prior y.sd(g)^-2 ~ flat", "prior y . sd( `g` ) = 1", "prior y . sd( `g` ) = 1"),
        ("prior y.sd ~ flat", "prior y.sd(g) = 1", "prior y.sd ~ flat\nprior y.sd(g) = 1"),
        ("a, b ~ normal(1)", "latent a ~ normal(\n  x)", "latent a ~ normal(\n  x)"),
        ("a ~ normal(1)", "impute a", "impute a"),
        ("impute a, b, `c d`", "b ~ normal(1)", "impute a\nb ~ normal(1)\nimpute `c d`"),
        ("sampling chains = 3, draws = 1", "sampling chains = (\n2)", "sampling chains = (\n2), draws = 1"),
        ("levels a > b\nlevels c", "levels d > b", "levels d > b\nlevels c"),
        ("keep a\nmissing 1 in a", "keep b\nmissing 2 in a", "keep a\nmissing 1 in a\nkeep b\nmissing 2 in a"),
    ],
)
def test_a_variant_replaces_in_place(load, base, variant, result):
    spec = load({"base": base, "top": f'include "base"\n{variant}'})
    assert spec.text == result + "\n"
    assert content(parse_spec(spec.text)) == content(spec)


def test_the_place_is_kept_wherever_the_include_stands(load):
    spec = load({"base": "let a = 1\nlet b = 1\nlet c = 1", "top": 'let b = 2\ninclude "base"'})
    assert spec.text == "let a = 1\nlet b = 2\nlet c = 1\n"
    assert [statement.span.file.rpartition("/")[2] for statement in spec.statements] == ["base", "top", "base"]


def test_siblings_must_agree_or_be_overruled(load):
    files = {"a": "let x = 1", "b": "\nlet x = 2", "top": 'include "a"\ninclude "b"\n'}
    with pytest.raises(DentspecError, match=r"/b:2:5: error: `let x` is given twice: here and at .*/a:1"):
        load(files)
    assert load({"top": files["top"] + "let x = 3"}).text == "let x = 3\n"


def test_a_diamond_reads_its_base_once_and_keeps_either_side_s_changes(load):
    sides = {"a": 'include "base"', "b": 'include "./base"\nlet x = 2'}
    spec = load({"base": "keep k\nlet x = 1", **sides, "top": 'include "a"\ninclude "b"'})
    assert spec.text == "keep k\nlet x = 2\n"


def test_paths_are_rebased_on_the_top_folder(load, tmp_path):
    base = (
        "  data '../a.csv', sheet = 'b.csv'\njoin '/abs/c.csv' on id\nneighbors g = edges('e.csv', site)\n"
        "w ~ misclassified(x,\n  validation = 'v\"1.csv', cut = true)"
    )
    spec = load({"sub/base": base, "top": r'include "sub\base"'})
    assert spec.statements[0].folder == tmp_path / "sub"
    assert spec.text == (
        'data "a.csv", sheet = \'b.csv\'\njoin "/abs/c.csv" on id\nneighbors g = edges("sub/e.csv", site)\n'
        "w ~ misclassified(x,\n  validation = 'sub/v\"1.csv', cut = true)\n"
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"top": 'include "top"'}, "circle"),
        ({"top": 'include "a"', "a": 'include "top"'}, "circle: .*top` includes .*a` includes .*top`"),
        ({"top": 'include "bsae.dspec"', "base.dspec": ""}, "(?s)top:1:9: error: there is no file.*`base.dspec`"),
        ({"top": 'include "."'}, "there is no file"),
        ({"top": f'include "{"a" * 5000}"'}, "there is no file"),
        ({"top": 'include "a"', "a": "\nlet"}, "/a:2:4: error: expected a name"),
        ({"top": 'include "a"\nlet x = 3', "a": "let x = 1\nlet x = 2"}, "given twice"),
        ({"top": 'include "a"', "a": "#" * MAX_SPEC_CHARACTERS}, "too long"),
        ({"top": 'include "0"'} | {f"{n}": f'include "{n + 1}"' for n in range(MAX_INCLUDE_DEPTH)}, "nested more"),
        (
            {"top": "".join(f'include "{n}"\n' for n in range(MAX_INCLUDED_FILES + 1))}
            | {f"{n}": "" for n in range(MAX_INCLUDED_FILES)},
            "at most 100 files",
        ),
    ],
)
def test_bad_includes(load, files, message):
    with pytest.raises(DentspecError, match=message):
        load(files)

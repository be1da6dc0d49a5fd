import pytest

from dentspec.errors import DentspecError
from dentspec.syntax.load import load_spec, parse_spec
from dentspec.syntax.tokens import STATEMENTS


def described(statement):
    def words(value):
        return "; ".join(map(str, value)) if isinstance(value, tuple) else str(value)

    fields = (words(value) for field, value in statement if field not in ("span", "folder"))
    return " / ".join((type(statement).__name__, *fields))


@pytest.mark.parametrize(
    ("text", "description"),
    [
        (r"data 'C:\new\a#1.csv', count = n, # note", r'Data / "C:\new\a#1.csv" / count = n'),
        ('join "f" on a, on, sheet = "x"', 'Join / "f" / a; on / sheet = "x"'),
        ('stack l = "L{t}", r = "R{t}"', 'Stack / l = "L{t}"; r = "R{t}"'),
        ('missing 99, -1, "Y" in depth, in', 'Missing / 99; -1; "Y" / depth; in'),
        ("let keep = not not", "Let / keep / not not"),
        ("keep -a < 1 and (a < b) == c", "Keep / -a < 1 and a < b == c"),
        ("factor factor, levels = (0, 5, 1)", "Categories / factor / levels = (0, 5, 1)"),
        ("levels school > `the child` > teeth", "Levels / school; the child; teeth"),
        ("teeth numbered numbered fdi", "Teeth / numbered / fdi"),
        ("neighbors g = all_pairs()", "Neighbors / g / all_pairs()"),
        ("teeth ~ poisson(missing + data)", "Relation / teeth / poisson(missing + data) / False"),
        ("latent ~ normal(1)", "Relation / latent / normal(1) / False"),
        ("keep, not ~ normal(\n\n1\n)", "Relation / keep; not / normal(1) / False"),
        ("latent latent, b ~ normal(1)", "Relation / latent; b / normal(1) / True"),
        ("impute a, b,", "Impute / a; b"),
        ("param s ~ half_normal(1)", "Param / s / half_normal(1)"),
        ("prior *.sd^-2 ~ flat", "Prior / *.sd^-2 / flat / False"),
        ("prior vdbp[2].zero.age = -1", "Prior / vdbp[2].zero.age / -1 / True"),
        ("report r = cor(child)[a,b] >= 0", "Report / r / cor(child)[a,b] >= 0"),
        ("sampling chains = 3\nsampling draws = 8", "Sampling / chains = 3; draws = 8"),
    ],
)
def test_statement(text, description):
    assert [described(statement) for statement in parse_spec(text).statements] == [description]


def test_a_negative_code_is_a_number():
    assert parse_spec("missing \u22121 in a").statements[0].codes[0].value == -1


@pytest.mark.parametrize("keyword", sorted(STATEMENTS.keys() - {"include"}))
def test_the_examples_in_hints_are_valid(keyword):
    assert len(parse_spec(STATEMENTS[keyword]).statements) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_files_from_notepad(tmp_path, encoding):
    text = "# âge\r\n\r\ny ~ normal(a +\r\n  âge)\r\n"
    path = tmp_path / "a.dspec"
    path.write_bytes((("\ufeff" if "16" in encoding else "") + text).encode(encoding))
    spec = load_spec(path)
    span = spec.statements[0].family.names()[1].span
    assert (span.file, span.line, span.column, span.width, span.text) == (str(path), 4, 3, 3, "  âge)")
    assert (spec.name, spec.text, spec.statements[0].folder) == (str(path), text, tmp_path)


def test_unreadable_files(tmp_path):
    path = tmp_path / "a.dspec"
    with pytest.raises(DentspecError, match=r"cannot read .*no such file"):
        load_spec(path)
    path.write_bytes("keep a\nkeep âge".encode("cp1252"))
    with pytest.raises(DentspecError, match=":2:6: error: this character is not UTF-8"):
        load_spec(path)
    path.write_bytes(b"1,2\n" * 1_000_000)
    with pytest.raises(DentspecError, match="too long"):
        load_spec(path)

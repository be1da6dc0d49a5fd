"""Whatever a table is for, and however it was saved, the model and its data are those of the clean files."""

import gzip
import unicodedata
import warnings

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import dentspec

SPEC = """data "{main}"
join "{joined}" on child
factor arm, reference = "crème"
let age = years(born, visit)
neighbors g = edges("{edges}", site, within = child)
depth ~ normal(age + arm + income + (1 | child))
bleeds ~ bernoulli(girl + neighbors(g), likelihood = pseudo)
latent ce ~ bernoulli(1)
scored ~ misclassified(ce, validation = "{validation}")
prior depth.age ~ normal(-1, 2.5)
"""
RNG = np.random.default_rng(0)
CHILDREN = ["007", "7", "123456789012345678", "123456789012345679"]
TABLES = {
    "main": pd.DataFrame(
        {
            "child": np.repeat(CHILDREN, 3),
            "site": ["a", "b", "é"] * 4,
            "visit": [f"2021-03-{day}" for day in range(13, 25)],
            "arm": np.repeat(["crème", "sdf"], 6),
            "depth": [np.nan, *RNG.uniform(1, 6, 11).round(2)],
            "bleeds": RNG.integers(0, 2, 12),
            "scored": RNG.integers(0, 2, 12),
        }
    ),
    "joined": pd.DataFrame(
        {
            "child": CHILDREN,
            "born": ["2012-01-14", "2013-05-20", "2012-11-02", "2014-07-30"],
            "income": [12.5, 31.25, 9.8, 22.0],
            "girl": [1, 0, 0, 1],
        }
    ),
    "validation": pd.DataFrame({"ce": [0, 1] * 4, "scored": [0, 1, 0, 1, 1, 0, 0, 1]}),
    "edges": pd.DataFrame({"one": ["a", "b"], "other": ["b", "é"]}),
}


def text(change=str, encoding="utf-8", **options):
    return lambda table, path: path.write_bytes(change(table.to_csv(index=False, **options)).encode(encoding))


def worded(table, path):
    flags = table.columns.intersection(["bleeds", "scored", "girl", "ce"])
    text(na_rep="#N/A")(table.assign(**{name: table[name].map({0: "No", 1: "YES"}) for name in flags}), path)


def day_first(table, path):
    dates = table.columns.intersection(["born", "visit"])
    text()(table.assign(**{name: pd.to_datetime(table[name]).dt.strftime("%d/%m/%Y") for name in dates}), path)


FORMS = {
    "tabs.tsv.gz": lambda table, path: path.write_bytes(gzip.compress(table.to_csv(index=False, sep="\t").encode())),
    "bom.csv": text(encoding="utf-8-sig", na_rep="NA"),
    "utf-16.txt": text(encoding="utf-16", sep="\t", lineterminator="\r\n"),
    "decimal commas.csv": text(encoding="cp1252", sep=";", decimal=",", na_rep="."),
    "titles and gaps.csv": text(lambda body: "Study\n\n" + body.replace(",", " , ").replace("\n", ",,\n\n")),
    "decomposed.csv": text(lambda body: unicodedata.normalize("NFD", body)),
    "capitals.csv": lambda table, path: text()(table.rename(columns=str.upper).replace("crème", "CRÈME"), path),
    "words.csv": worded,
    "day first.csv": day_first,
    "book.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=1, startcol=1),
    "spss.sav": pyreadstat.write_sav,
}


def result(spec):
    with warnings.catch_warnings(action="ignore", category=dentspec.DentspecWarning):
        program = dentspec.load(spec).program(plain=True)
    data = {name: np.nan_to_num(values, nan=-1.0).tolist() for name, values in program.graph.data.items()}
    return [output.name for output in program.outputs], [node.inputs() for node in program.graph.nodes], data


def saved(folder, form, write):
    for role, table in TABLES.items():
        write(table, folder / f"{role} {form}")
    return SPEC.format(**{role: f"{role} {form}" for role in TABLES})


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    (folder / "m.dspec").write_text(saved(folder, "clean.csv", text()), encoding="utf-8")
    return result(folder / "m.dspec")


@pytest.mark.parametrize("form", FORMS)
def test_tables(form, clean, tmp_path):
    (tmp_path / "m.dspec").write_text(saved(tmp_path, form, FORMS[form]), encoding="utf-8")
    assert result(tmp_path / "m.dspec") == clean


def test_an_edge_list_in_capitals(clean, tmp_path):
    (tmp_path / "m.dspec").write_text(saved(tmp_path, "clean.csv", text()) + "let one = 1", encoding="utf-8")
    text(str.upper)(TABLES["edges"], tmp_path / "edges clean.csv")
    assert result(tmp_path / "m.dspec") == clean


def test_a_spec_pasted_from_word_into_notepad(clean, tmp_path):
    first, *rest = saved(tmp_path, "clean.csv", text()).split('"')
    curled = first + "".join("\u201c\u201d"[k % 2] + part for k, part in enumerate(rest))
    pasted = curled.replace("-1", "\u20131").replace(" ~ ", "\u00a0~\t").replace("\n", " \r\n")
    (tmp_path / "m.dspec").write_bytes(unicodedata.normalize("NFD", pasted).encode("utf-16"))
    assert result(tmp_path / "m.dspec") == clean

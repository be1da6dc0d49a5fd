import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import rdata
import xlwt

from dentspec.data.prepare import prepare
from dentspec.errors import DentspecError
from dentspec.syntax.load import parse_expression

EXPECTED = {"child": ["007", "7", "a12"], "arm": ["sdf", "control", "sdf"], "depth": [1.234, None, 0.375]}
VISITS = [datetime.date(2020, 1, 2), datetime.date(2020, 3, 4), datetime.date(2021, 1, 1)]


def frame():
    return pd.DataFrame(EXPECTED | {"visit": VISITS})


def write_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for r, row in enumerate([table.columns, *table.to_numpy()]):
        for c, cell in enumerate(row):
            style = xlwt.easyxf(num_format_str="DD/MM/YY" if isinstance(cell, datetime.date) else "General")
            sheet.write(r, c, "" if pd.isna(cell) else cell, style)
    book.save(path)


def write_rds(table, path):
    text = pd.StringDtype("python")  # rdata cannot write Arrow's strings
    table = table.astype({"child": text, "arm": text, "visit": text})
    rdata.write_rds(path, table.set_axis(pd.Index(table.columns, dtype=text), axis=1))


WRITERS = {
    "xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda table, path: table.to_excel(path, index=False),
    "xls": write_xls,
    "parquet": pd.DataFrame.to_parquet,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
    "rds": write_rds,
}


def check(desk, data):
    assert data.level(parse_expression("child")).labels() == EXPECTED["child"]
    assert desk.values(data, "arm") == EXPECTED["arm"]
    assert desk.values(data, "depth") == EXPECTED["depth"]
    assert desk.values(data, 'days("2020-01-01", visit)') == [1, 63, 366]


@pytest.mark.parametrize("suffix", WRITERS)
def test_files(desk, suffix):
    WRITERS[suffix](frame(), desk.folder / f"t.{suffix}")
    check(desk, desk.prepare(None, name=f"t.{suffix}"))


def test_sas7bdat(desk):
    """No Python library writes this format. The file is `frame()`, converted from dta by ReadStat's command line."""
    check(desk, prepare(desk.spec(""), Path(__file__).with_name("table.sas7bdat.gz")))


@pytest.mark.parametrize("suffix", [*WRITERS, "sas7bdat", "zip"])
def test_a_damaged_file(desk, suffix):
    assert f"cannot read t.{suffix}" in desk.refusal("not that format at all", "x", name=f"t.{suffix}")


@pytest.mark.parametrize(
    "make",
    [
        frame,
        lambda: frame().convert_dtypes(),
        lambda: frame().convert_dtypes(dtype_backend="pyarrow"),
        lambda: frame().astype({"arm": "category", "depth": object, "visit": "datetime64[ns]"}).set_index("child"),
        lambda: pl.DataFrame(EXPECTED | {"visit": VISITS}),
        lambda: pl.DataFrame(EXPECTED | {"visit": VISITS}).cast({"arm": pl.Categorical, "visit": pl.Datetime}),
    ],
)
def test_frames(desk, make):
    check(desk, prepare(desk.spec('data "absent.csv"'), make()))


def test_frame_types(desk):
    table = pd.DataFrame(
        {
            "nested": [[1], {}, None],
            "id": pd.array([10**17 + 1, 10**17 + 2, None], dtype="Int64"),
            "girl": pd.array([True, None, False], dtype="boolean"),
            "grade": pd.Categorical(["mild", "none", "severe"], ["none", "mild", "worse", "severe"], ordered=True),
            "dose": pd.Categorical([10, 2, 10]),
            "wait": pd.to_timedelta([1.5, None, 2], unit="D"),
            "right": [1, np.inf, 2],
            "mixed": [1, "two", 3],
        },
        index=[9, 5, 7],
    )
    data = prepare(desk.spec(""), table)
    assert data.categories(parse_expression("id")).labels == (str(10**17 + 1), str(10**17 + 2))
    assert data.column(parse_expression("grade")).labels == ("none", "mild", "severe")
    assert data.column(parse_expression("dose")).labels == ("2", "10")
    assert [desk.values(data, name) for name in ("girl", "wait", "right")] == [
        [1, None, 0],
        [1.5, None, 2],
        [1, np.inf, 2],
    ]
    with pytest.raises(DentspecError, match="the data frame row 2"):
        desk.values(data, "mixed")


def test_value_labels_and_declared_missing_codes(desk):
    table = pd.DataFrame({"grade": [2, 1, 9.0], "girl": [0, 1, 1.0], "smoker": [1, 2, 2.0], "age": [5, 98, 7.0]})
    labels = {
        "grade": {1: "none", 2: "mild", 9: "refused"},
        "girl": {0: "boy", 1: "girl"},
        "smoker": {1: "no", 2: "yes"},
        "age": {98: "unknown"},
    }
    pyreadstat.write_sav(table, desk.folder / "t.sav", variable_value_labels=labels, missing_ranges={"grade": [9]})
    data = desk.prepare(None, 'missing "unknown" in age', name="t.sav")
    assert data.column(parse_expression("grade")).labels == ("none", "mild")
    for expression in ("girl", 'girl == "girl"', "smoker", "smoker == 2", 'smoker == "yes"'):
        assert desk.values(data, expression) == [0, 1, 1]
    assert desk.values(data, "grade == 2") == desk.values(data, 'grade == "mild"') == [1, 0, None]
    assert desk.values(data, "age") == [5, None, 7]


def test_stata_labels_and_extended_missing_codes(desk):
    table = pd.DataFrame({"grade": pd.Series([2, 1, "a"], dtype=object), "y": [1, 2, 3]})
    labels = {"grade": {1: "none", 2: "mild", "a": "refused"}}
    pyreadstat.write_dta(
        table, desk.folder / "t.dta", variable_value_labels=labels, missing_user_values={"grade": ["a"]}
    )
    assert desk.read(None, "grade", name="t.dta") == ["mild", "none", None]


def test_polars_types(desk):
    grade = pl.Series(["mild", None, "none"], dtype=pl.Enum(["none", "mild"]))
    data = prepare(desk.spec(""), pl.DataFrame({"grade": grade, "girl": [True, None, False], "n": [1, None, 3]}))
    assert [desk.values(data, name) for name in ("grade", "girl", "n")] == [
        ["mild", None, "none"],
        [1, None, 0],
        [1, None, 3],
    ]
    assert data.column(parse_expression("grade")).labels == ("none", "mild")


def test_sheets(desk):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Visits")
    for row in (["Title"], [], ["x", "y"], [1.234, 1], [], ["2,5", "#DIV/0!"], ["3,5", 2]):
        sheet.append(row)
    book.save(desk.folder / "t.xlsx")
    assert desk.read(None, "x", options='sheet = "visits", decimal = ","', name="t.xlsx") == [1.234, 2.5, 3.5]
    assert 'but also "1.2340"' in desk.refusal(None, "x", options="sheet = 2", name="t.xlsx")
    assert '"#DIV/0!" (t.xlsx [Visits] row 6)' in desk.refusal(None, "y", name="t.xlsx")
    assert "did you mean `Visits`" in desk.refusal(None, "x", options='sheet = "visit"', name="t.xlsx")

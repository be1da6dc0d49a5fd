"""Rows of totals and means under a spreadsheet's table."""

import pandas as pd
import pytest

from dentspec import DentspecError
from dentspec.data.prepare import prepare
from dentspec.syntax.load import parse_spec


def size(last, text=""):
    names = ["ann", "bo", *last]
    return prepare(parse_spec(text + "\ny ~ normal(1)"), pd.DataFrame({"id": names, "y": range(len(names))})).size


@pytest.mark.parametrize(
    ("last", "text", "named"),
    [(["Mean", "SD"], "", "SD"), (["Mean", "SD"], 'keep id != "SD"', "Mean"), (["TOTAL (n=2)"], "", "TOTAL")],
)
def test_they_are_refused(last, text, named):
    with pytest.raises(DentspecError, match=f'the last row, "{named}'):
        size(last, text)


def test_labels_that_resemble_them_are_data():
    assert [size(last) for last in (["SD"], ["Total etch"], ["Average", "Poor"])] == [3, 3, 4]
    assert size(["Mean", "SD"], 'keep not id in ("Mean", "SD")') == 2

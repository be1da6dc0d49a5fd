from datetime import date

import pytest

DAYS = [date(2019, 12, 25), date(2020, 3, 4), date(1965, 7, 1)]


def column(spelling, days=DAYS):
    return "id,visit\n" + "".join(f'1,"{day.strftime(spelling)}"\n' for day in days)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d-%b-%y",
        "%d%b%Y",
        "%B %d, %Y",
        "%Y-%m-%dT%H:%M:%SZ",
    ],
)
def test_spellings(desk, spelling):
    assert desk.read(column(spelling), 'visit - "2000-01-01"') == [(day - date(2000, 1, 1)).days for day in DAYS]


def test_an_unsettled_order_needs_the_option(desk):
    content, expression = column("%d/%m/%Y", DAYS[1:2]), 'days("2020-01-01", visit)'
    assert "`dates = dmy` or `dates = mdy`" in desk.refusal(content, expression)
    assert desk.read(content, expression, options="dates = dmy") == [63]
    assert desk.read(content, expression, options="dates = mdy") == [93]


def test_arithmetic(desk):
    data = desk.prepare("a,b\n2016-01-01,2020-01-01\n2020-01-01,\n2020-01-01 06:00,2020-01-01 6:00 PM\n")
    assert desk.values(data, "years(a, b)")[:2] == [4, None]
    assert desk.values(data, "months(a, b)")[0] == 48
    assert desk.values(data, "b - (a + 1)") == [1460, None, -0.5]
    assert desk.values(data, 'a < "2018-01-01"') == [1, 0, 0]
    assert desk.values(data, "factor(a + 1)") == ["2016-01-02", "2020-01-02", "2020-01-02"]


def test_declared_categories_keep_their_spelling(desk):
    cycles = ["2009-10", "2011-12", "2013-14"]
    assert desk.read("cycle,y\n" + "".join(f"{c},1\n" for c in cycles), "cycle", "factor cycle") == cycles


@pytest.mark.parametrize(
    ("content", "expression", "message"),
    [
        (column("%Y-%m-%d"), "visit", "is a date, not a number"),
        (column("%Y-%m"), "visit", "is a date, not a number"),
        (column("%Y-%m-%d"), "visit * 2", "is a date, not a number"),
        (column("%Y-%m-%d"), "days(id, visit)", "`id` is not a date"),
        (column("%Y-%m-%d") + "1,2021-02-30\n", "visit - visit", 'but also "2021-02-30" (t.csv line 5)'),
        (column("%Y-%m-%d") + "1,soon\n", "visit - visit", 'but also "soon"'),
        (column("%d Okt %Y"), "visit", "holds dates, but also"),
    ],
)
def test_refusals(desk, content, expression, message):
    assert message in desk.refusal(content, expression)

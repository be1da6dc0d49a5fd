"""Dates in their usual spellings, as days since 1970."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

DAYS_IN = {"days": 1.0, "months": 365.25 / 12, "years": 365.25}
ORDERS = ("dmy", "mdy")

_EPOCH = date(1970, 1, 1)
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:n]: k for k, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, None)}
_WORD = r"[^\W\d_]{3,10}"
_YEAR = r"(?P<y>[0-9]{4}|[0-9]{2})"
_TIME = (
    r"(?:(?:T|,? |:)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|[+-][0-9]{2}:?(?:[0-9]{2})?)?)?"
)
_SHAPES = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{shape}{_TIME}", re.IGNORECASE)
    for shape in (
        r"(?P<y>[0-9]{4})[-/.\u5e74] ?(?P<m>[0-9]{1,2})[-/.\u6708] ?(?P<d>[0-9]{1,2})[.\u65e5]?",
        rf"(?P<a>[0-9]{{1,2}})[-/.] ?(?P<b>[0-9]{{1,2}})[-/.] ?{_YEAR}",
        rf"(?P<d>[0-9]{{1,2}})(?:st|nd|rd|th|\.)?(?:[-/ ]| de )?(?P<m>{_WORD})[.,]?(?:[-/ ]| de )?{_YEAR}",
        rf"(?P<m>{_WORD})\.?[-/ ](?P<d>[0-9]{{1,2}})(?:st|nd|rd|th)?,?[-/ ]{_YEAR}",
        r"(?P<y>(?:19|20)[0-9]{2})[-/](?P<m>0[1-9]|1[0-2])",
        r"(?P<m>0?[1-9]|1[0-2])[-/](?P<y>(?:19|20)[0-9]{2})",
        rf"(?P<m>{'|'.join(_MONTH_NUMBERS)})[-/ ](?P<y>[0-9]{{4}})",
    )
]

type Parts = dict[str, str]


def date_parts(text: str) -> Parts | None:
    """The fields of a text that has the shape of a date. `a` and `b` are a day and a month in unknown order."""
    for shape in _SHAPES:
        if found := shape.fullmatch(text):
            parts = found.groupdict("")
            # A code such as 12ABC34 is no date, but `3 Okt 2020` is one that cannot be read.
            if not parts.get("m", "").isalpha() or len(parts["y"]) == 4 or parts["m"].lower() in _MONTH_NUMBERS:
                return parts
    return None


def settle_order(dates: Sequence[Parts]) -> str | None:
    """The order of day and month, if the dates allow only one or it makes no difference."""
    pairs = [(int(parts["a"]), int(parts["b"])) for parts in dates if "a" in parts]
    day_first, month_first = any(a > 12 for a, _ in pairs), any(b > 12 for _, b in pairs)
    if day_first != month_first:
        return "dmy" if day_first else "mdy"
    return "dmy" if all(a == b for a, b in pairs) else None


def day_number(parts: Parts, order: str) -> float:
    """NaN if there is no such day."""
    if "a" in parts:
        parts = parts | dict(zip(order, (parts["a"], parts["b"]), strict=False))
    year = int(parts["y"])
    if len(parts["y"]) == 2:  # births and visits are in the past
        year += 2000 if year + 2000 <= date.today().year else 1900
    try:
        day = date(year, _MONTH_NUMBERS.get(parts["m"].lower()) or int(parts["m"]), int(parts.get("d", 1)))
    except ValueError:
        return np.nan
    return (day - _EPOCH).days + _hours(parts) / 24


def _hours(parts: Parts) -> float:
    hour, minute, second = (float(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    return hour + minute / 60 + second / 3600

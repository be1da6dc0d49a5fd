"""Deciding what a recorded column is: numbers, yes and no, dates or categories."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from dentspec.arrays import Bools, Ints
from dentspec.data.cells import Cells
from dentspec.data.columns import Factor, Numeric
from dentspec.data.dates import Parts, date_parts, day_number, settle_order
from dentspec.data.labels import fold, per_row, quoted, recoded, spell
from dentspec.data.numbers import Numbers, read_numbers
from dentspec.data.values import Faults, Value, fault
from dentspec.errors import DentspecError, listing
from dentspec.expr import Expr

TRUTHS = {"no": 0.0, "yes": 1.0, "false": 0.0, "true": 1.0}

# Numbers with a unit or a sign on them, such as 12%, $3.50 or 4 mm.
_QUANTITY = re.compile(r"[$\u20ac\u00a3\u00a5] ?[0-9.,]+|-?[0-9.,]+ ?([%$\u20ac\u00a3]|[cm]m|[mk]g)")
# How a whole number comes back from a program that held it as a float.
_FLOATED = re.compile(r"-?[0-9]+[.,]0+|[0-9]([.,][0-9]+)?[eE]\+[0-9]+")


def infer(cells: Cells, name: Expr) -> Value:
    numbers = read_numbers(cells)
    if cells.style.categorical or _labelled(cells, numbers):
        return _text(cells, name, None if numbers.words.any() else numbers)
    remedy = (
        f"mend the file; or list codes for a blank, as in `missing {{first}} in {name}`; "
        f"or, if these are categories, add `factor {name}`"
    )
    if numbers.words.any():
        spellings = cells.spellings
        words = [spellings.labels[code] for code in np.unique(spellings.codes[numbers.words]).tolist()]
        mostly_words = 2 * numbers.words.sum() > (~spellings.blank).sum() and 2 * len(words) >= len(spellings.labels)
        if all(map(_QUANTITY.fullmatch, words)):
            remedy = f"remove the unit or sign from those cells; or, if these are categories, add `factor {name}`"
        elif mostly_words:
            return _text(cells, name, None)
        elif all(word[0] in "<>\u2264\u2265" for word in words):
            remedy = (
                "a value beyond a limit is censored: give its two ends in columns, and use `between = (left, right)`"
            )
    faults = _refusal(
        cells,
        numbers.ambiguous,
        lambda texts: f"`{name}` holds {texts}, where the mark may be for decimals or for thousands",
        name,
        'add `decimal = ","` or `decimal = "."` to the line that names the file',
    ) | _refusal(
        cells,
        numbers.words,
        lambda texts: f"`{name}` holds numbers, but also {texts}",
        name,
        remedy,
    )
    return Value(Numeric(numbers.values), faults, cells=cells)


def _labelled(cells: Cells, numbers: Numbers) -> bool:
    """Whether every code has a value label. Codes of 0 and 1 are more useful as numbers."""
    labels = cells.style.value_labels
    if not labels or not all(code in labels for code in cells.spellings.labels):
        return False
    return bool(numbers.words.any()) or not set(cells.spellings.labels) <= {"0", "1"}


def _text(cells: Cells, name: Expr, numbers: Numbers | None) -> Value:
    factor = identifiers(cells, name)
    folded = [fold(label) for label in factor.labels]
    codes = numbers.values if numbers else None
    if set(folded) <= TRUTHS.keys() and not cells.style.only_labels:
        return Value(Numeric(per_row(factor, map(TRUTHS.__getitem__, folded))), cells=cells, codes=codes)
    parts = [date_parts(text) for text in cells.spellings.labels]
    if 2 * sum(map(bool, parts)) >= len(parts) and not cells.style.only_labels:
        return _dates(cells, name, parts)
    twins = Counter(folded)
    faults = _refusal(
        cells,
        per_row(factor, (twins[label] > 1 for label in folded)) == 1,
        lambda texts: f"`{name}` has labels that differ only in letter case: {texts}",
        name,
        f"list each label once, as in `factor {name}, levels = ({{first}}, ...)`, to read any case as that label; "
        f"or write `factor {name}` alone to keep them apart",
    )
    return Value(factor, faults, cells=cells, codes=codes)


def _dates(cells: Cells, name: Expr, parts: list[Parts | None]) -> Value:
    order = cells.style.dates or settle_order([found for found in parts if found])
    if order is None:
        faults = _refusal(
            cells,
            per_row(cells.spellings, (bool(found and "a" in found) for found in parts)) == 1,
            lambda texts: f"`{name}` holds dates that do not settle whether the day or the month is first: {texts}",
            name,
            "add `dates = dmy` or `dates = mdy` to the line that names the file",
        )
    days = per_row(cells.spellings, (day_number(found, order or "dmy") if found else np.nan for found in parts))
    unread = _refusal(
        cells,
        np.isnan(days) & ~cells.spellings.blank,
        lambda texts: f"`{name}` holds dates, but also {texts}",
        name,
        f"write dates as 2024-03-31, or list codes for a blank, as in `missing {{first}} in {name}`; "
        f"or, if these are categories, add `factor {name}`",
    )
    return Value(Numeric(days), unread if order else faults | unread, dated=True, cells=cells)


def _refusal(cells: Cells, where: Bools, message: Callable[[str], str], name: Expr, hint: str) -> Faults:
    def error(rows: Ints) -> DentspecError:
        texts = quoted(cells.spellings.labels[code] for code in np.unique(cells.spellings.codes[rows]).tolist())
        return cells.origin.error(message(listing(texts)), rows, name.span, hint.replace("{first}", texts[0]))

    return fault(where, error)


def identifiers(cells: Cells, name: Expr) -> Factor:
    """The column as categories in their own spelling, so that 007 is not 7."""
    spellings, style = cells.spellings, cells.style
    labels = list(spellings.labels)
    for code, text in enumerate(labels):
        if not text.isdigit() and _FLOATED.fullmatch(text) and not re.fullmatch(r".*[.,]000", text):
            labels[code] = _whole(cells, name, code)
    factor = recoded(spellings.codes, labels, style.order)
    if not style.value_labels or not all(code in style.value_labels for code in factor.labels):
        return factor
    named = [style.value_labels[code] for code in factor.labels]
    return recoded(factor.codes, named, named)


def _whole(cells: Cells, name: Expr, code: int) -> str:
    text = cells.spellings.labels[code]
    if "+" not in text:
        return re.split("[.,]", text)[0]
    value = float(text.replace(",", "."))
    # Excel writes any number of 12 digits or more as 1.23457E+11; a float holds 15.
    if value >= (1e11 if "E" in text else 2**53):
        message = f'`{name}` holds "{text}", which has lost the digits that would tell identifiers apart'
        raise cells.origin.error(message, cells.spellings.codes == code, name.span, "save the column as text")
    return spell(value)


def categories(cells: Cells, name: Expr) -> Factor:
    """The column as categories with numbers spelled canonically, unless that would merge 007 with 7."""
    factor = identifiers(cells, name)
    numbers = read_numbers(cells)
    if numbers.words.any() or numbers.ambiguous.any() or cells.style.value_labels or cells.style.only_labels:
        return factor
    whole = {label: label.lstrip("0") or "0" for label in factor.labels if label.isdigit()}
    apart = len(set(whole.values())) < len(whole)
    values = np.zeros(len(factor.labels) + 1)
    values[factor.codes] = numbers.values
    labels = [
        (label if apart else whole[label]) if label in whole else spell(value)
        for label, value in zip(factor.labels, values.tolist(), strict=False)
    ]
    return recoded(factor.codes, labels, labels if cells.style.order else None)

"""Tidying, ordering and matching the text of headers and labels."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.data.columns import Factor

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad\x1a"))
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_DIGITS = re.compile(r"([0-9]+)")


def tidy(text: str) -> str:
    """One Unicode form, with no stray spaces or invisible marks."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """What spellings that differ only in letter case or Unicode form have in common."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def quoted(labels: Iterable[str]) -> list[str]:
    """For messages: long labels are cut, and control characters are not sent to the terminal."""
    shown = ("".join(c if c.isprintable() else "?" for c in label[:41]) for label in labels)
    return [f'"{label[:37]}..."' if len(label) > 40 else f'"{label}"' for label in shown]


def is_number(label: str) -> bool:
    return _NUMBER.fullmatch(label) is not None


def spell(value: float) -> str:
    """The canonical label of a number: 1.0 is `1`."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.15g}"


def matches(wanted: str, known: Sequence[str]) -> list[int]:
    """The place of the exact spelling, or else of every spelling that differs only in form."""
    if (wanted := tidy(wanted)) in known:
        return [known.index(wanted)]
    if is_number(wanted):
        return [k for k, label in enumerate(known) if is_number(label) and _same_number(label, wanted)]
    folded = fold(wanted)
    return [k for k, label in enumerate(known) if fold(label) == folded]


def _same_number(a: str, b: str) -> bool:
    # Long identifiers differ in digits that a float does not hold.
    return a.lstrip("0") == b.lstrip("0") if a.isdigit() and b.isdigit() else float(a) == float(b)


def natural(label: str) -> tuple[object, ...]:
    """A sort key: numbers by value, then words in any case, with `T2` before `T10`."""
    if is_number(label):
        return 0, float(label), label
    parts = _DIGITS.split(label.casefold())
    return 1, [float(part) if k % 2 else part for k, part in enumerate(parts)], label


def recoded(codes: Ints, labels: Sequence[str | None], order: Iterable[str] | None = None) -> Factor:
    """Rows with these labels, which may repeat, be unused or be None for a blank. Natural order by default."""
    used = np.flatnonzero(np.bincount(codes + 1, minlength=len(labels) + 1)[1:]).tolist()
    present = {label: None for k in used if (label := labels[k]) is not None}
    ordered = sorted(present, key=natural) if order is None else [x for x in dict.fromkeys(order) if x in present]
    places: dict[str | None, int] = {label: k for k, label in enumerate(ordered)}
    return Factor(np.array([*(places.get(label, -1) for label in labels), -1], dtype=np.int64)[codes], tuple(ordered))


def subset(factor: Factor, rows: Ints) -> Factor:
    """These rows, without the labels that no longer occur."""
    codes = factor.codes[rows]
    used = np.bincount(codes + 1, minlength=len(factor.labels) + 1)[1:] > 0
    if used.all():
        return Factor(codes, factor.labels)
    labels = tuple(factor.labels[k] for k in np.flatnonzero(used).tolist())
    return Factor(np.append(np.cumsum(used) - 1, -1)[codes], labels)


def from_numbers(values: Floats) -> Factor:
    distinct, codes = np.unique(values, return_inverse=True)
    if (abs(distinct) < 1e15).all() and (distinct == np.floor(distinct)).all():  # such as a million line numbers
        return Factor(codes, tuple(map(str, distinct.astype(np.int64).tolist())))
    labels = [None if value != value else spell(value) for value in distinct.tolist()]
    return recoded(codes, labels, filter(None, labels))


def per_row(factor: Factor, values: Iterable[float]) -> Floats:
    """Each row's value, given each label's."""
    return np.array([*values, np.nan], dtype=np.float64)[factor.codes]

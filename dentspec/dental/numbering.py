"""Tooth numbering systems, and the anatomy that a tooth's number implies.

The canonical form is the FDI number: ten times the quadrant plus the place counted from the midline.
Quadrants run upper right, upper left, lower left, lower right: 1 to 4 if permanent, 5 to 8 if primary.
"""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase

import numpy as np

from dentspec.dental.chart import Ints, decode

JAWS = ("upper", "lower")
SIDES = ("right", "left")
TOOTH_TYPES = ("incisor", "canine", "premolar", "molar")
DENTITIONS = ("primary", "permanent")
ARCH_LENGTH = 16


def _clockwise(first_quadrant: int, per_quadrant: int) -> list[int]:
    """FDI numbers in Universal order: from the back upper right, round to the back lower right."""
    outward = range(1, per_quadrant + 1)
    return [10 * (first_quadrant + q) + place for q in range(4) for place in (outward if q % 2 else outward[::-1])]


_PERMANENT, _PRIMARY = _clockwise(1, 8), _clockwise(5, 5)
_TEETH = {
    "fdi": {str(number): number for number in _PERMANENT + _PRIMARY},
    "universal": {str(k): number for k, number in enumerate(_PERMANENT, 1)}
    | dict(zip(ascii_uppercase, _PRIMARY, strict=False)),
}
_EXPECTED = {
    "fdi": "an FDI number: 11-18, 21-28, 31-38, 41-48, or 51-55, 61-65, 71-75, 81-85 for primary teeth",
    "universal": "a Universal number: 1-32, or A-T for primary teeth",
}
SYSTEMS = tuple(_TEETH)


def to_fdi(codes: Ints, labels: Sequence[str], system: str) -> Ints:
    """The FDI number of each row, from labels in one of SYSTEMS."""
    teeth = _TEETH[system]

    def read(label: str) -> int | None:
        # Spreadsheets pad numbers with zeros, and a column with blanks arrives as floats.
        number = re.fullmatch(r"0*(\d+)(\.0*)?", label)
        return teeth.get(number[1] if number else label.upper())

    return decode(codes, labels, read, "tooth", _EXPECTED[system])


def jaw(fdi: Ints) -> Ints:
    """Codes into JAWS."""
    return (fdi // 10 - 1) % 4 // 2


def side(fdi: Ints) -> Ints:
    """Codes into SIDES, which are the patient's."""
    return fdi // 10 % 4 // 2


def dentition(fdi: Ints) -> Ints:
    """Codes into DENTITIONS."""
    return (fdi < 50).astype(np.int64)


def tooth_type(fdi: Ints) -> Ints:
    """Codes into TOOTH_TYPES. The fourth and fifth primary teeth are molars, though premolars replace them."""
    place = fdi % 10
    return np.select([place <= 2, place == 3, (place <= 5) & (fdi < 50)], [0, 1, 2], 3).astype(np.int64)


def arch_position(fdi: Ints) -> Ints:
    """0 to 15 along a jaw, from the patient's right. A primary tooth and its successor share a position."""
    half = ARCH_LENGTH // 2
    return np.where(side(fdi) == 0, half - fdi % 10, half - 1 + fdi % 10)


FACTORS: dict[str, tuple[Callable[[Ints], Ints], tuple[str, ...]]] = {
    "jaw": (jaw, JAWS),
    "side": (side, SIDES),
    "tooth_type": (tooth_type, TOOTH_TYPES),
    "dentition": (dentition, DENTITIONS),
}

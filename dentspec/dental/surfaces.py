"""The spellings of tooth surfaces and of periodontal probing sites."""

from collections.abc import Sequence

from dentspec.dental.chart import Ints, decode

SURFACES = ("B", "L", "M", "D", "O")
SITES = ("DB", "B", "MB", "ML", "L", "DL")  # in order round the tooth

_SPELLINGS = {
    "B": ("b", "f", "buccal", "facial", "labial"),
    "L": ("l", "p", "lingual", "palatal"),
    "M": ("m", "mesial"),
    "D": ("d", "distal"),
    "O": ("o", "occlusal"),
}
_SURFACE = {spelling: code for code, name in enumerate(SURFACES) for spelling in _SPELLINGS[name]}
_SITE = {name.lower(): code for code, name in enumerate(SITES)}


def to_surface(codes: Ints, labels: Sequence[str]) -> Ints:
    """Each row's code into SURFACES."""
    expected = "B, F, buccal, facial or labial; L, P, lingual or palatal; M or mesial; D or distal; O or occlusal"
    return decode(codes, labels, lambda label: _SURFACE.get(label.lower()), "surface", expected)


def to_site(codes: Ints, labels: Sequence[str]) -> Ints:
    """Each row's code into SITES."""
    expected = "DB, B, MB, ML, L or DL (recode other spellings with `let`)"
    return decode(codes, labels, lambda label: _SITE.get(label.lower()), "site", expected)

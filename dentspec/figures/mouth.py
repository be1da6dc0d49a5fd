"""Where teeth, surfaces and probing sites lie on a dental chart, drawn as a dentist faces the patient."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from dentspec.arrays import Floats, Ints
from dentspec.dental.numbering import arch_position, jaw, side

_TOOTH = 0.84
# Towards the midline, and towards the cheek, for each code of SURFACES and of SITES.
_SURFACE_OFFSETS = 0.29 * np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0, 0)])
_SITE_OFFSETS = np.array([(-0.3, 0.2), (0, 0.3), (0.3, 0.2), (0.3, -0.2), (0, -0.3), (-0.3, -0.2)])
# The same for the corners of each part: four sides round a square, and two rows of three.
_FACE = np.array([(-1, 1), (1, 1), (0.42, 0.42), (-0.42, 0.42)])
_SQUARE = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)])
_SURFACE_CORNERS = np.array([_FACE, -_FACE, _FACE[:, ::-1], -_FACE[:, ::-1], 0.42 * _SQUARE])
_SITE_CORNERS = (2 * np.sign(_SITE_OFFSETS)[:, None] * [1, 0.5] + _SQUARE) * [1 / 3, 1 / 2]


def tooth_centres(tooth: Ints) -> Floats:
    """A permanent tooth whose primary one is also present stands beside the arch, on the tongue's side."""
    place = 100 * jaw(tooth) + arch_position(tooth)
    displaced = (tooth < 50) & np.isin(place, place[tooth > 50])
    height = (1.75 if displaced.any() else 0.75) - 1.15 * displaced
    return np.column_stack([arch_position(tooth), (1 - 2 * jaw(tooth)) * height])


def site_places(tooth: Ints, part: Ints | None, probing: bool) -> Floats:
    if part is None:
        return tooth_centres(tooth)
    return np.asarray(tooth_centres(tooth) + (_SITE_OFFSETS if probing else _SURFACE_OFFSETS)[part] * _towards(tooth))


def outlines(tooth: Ints, part: Ints | None, probing: bool) -> list[Floats]:
    """The four corners of each tooth, surface or probing site."""
    corners = _SQUARE if part is None else (_SITE_CORNERS if probing else _SURFACE_CORNERS)[part]
    return list(tooth_centres(tooth)[:, None] + _TOOTH / 2 * corners * _towards(tooth)[:, None])


def _towards(tooth: Ints) -> Ints:
    return np.column_stack([1 - 2 * side(tooth), 1 - 2 * jaw(tooth)])


def draw_teeth(axes: Axes, tooth: Ints) -> None:
    teeth = np.unique(tooth)
    for number, (x, y) in zip(teeth, tooth_centres(teeth), strict=True):
        corner, style = (x - _TOOTH / 2, y - _TOOTH / 2), "round,pad=0,rounding_size=0.18"
        axes.add_patch(FancyBboxPatch(corner, _TOOTH, _TOOTH, boxstyle=style, facecolor="0.96", edgecolor="0.75"))
        axes.text(x, y + np.sign(y) * 0.55, str(number), ha="center", va="center", fontsize=7)
    axes.set_xlabel("The patient's right is on the left. Teeth have FDI numbers, with the buccal side outwards.")

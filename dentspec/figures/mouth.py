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


def tooth_centres(tooth: Ints) -> Floats:
    """A permanent tooth whose primary one is also present stands beside the arch, on the tongue's side."""
    place = 100 * jaw(tooth) + arch_position(tooth)
    displaced = (tooth < 50) & np.isin(place, place[tooth > 50])
    height = (1.75 if displaced.any() else 0.75) - 1.15 * displaced
    return np.column_stack([arch_position(tooth), (1 - 2 * jaw(tooth)) * height])


def site_places(tooth: Ints, part: Ints | None, probing: bool) -> Floats:
    if part is None:
        return tooth_centres(tooth)
    towards = np.column_stack([1 - 2 * side(tooth), 1 - 2 * jaw(tooth)])
    return np.asarray(tooth_centres(tooth) + (_SITE_OFFSETS if probing else _SURFACE_OFFSETS)[part] * towards)


def draw_teeth(axes: Axes, tooth: Ints) -> None:
    teeth = np.unique(tooth)
    for number, (x, y) in zip(teeth, tooth_centres(teeth), strict=True):
        corner, style = (x - _TOOTH / 2, y - _TOOTH / 2), "round,pad=0,rounding_size=0.18"
        axes.add_patch(FancyBboxPatch(corner, _TOOTH, _TOOTH, boxstyle=style, facecolor="0.96", edgecolor="0.75"))
        axes.text(x, y + np.sign(y) * 0.55, str(number), ha="center", va="center", fontsize=7)
    axes.set_xlabel("The patient's right is on the left. Teeth have FDI numbers, with the buccal side outwards.")

"""Neighbor graphs, built for each mouth from the rows that are present.

Every function takes `mouth`, an integer per row naming the unit that the graph stays within, and returns an
(E, 2) array of row numbers: each undirected edge once, the smaller row first, in ascending order.
Teeth are FDI numbers; surfaces and sites are codes into SURFACES and SITES.

When a primary tooth and its successor are both present, the primary tooth keeps its place in the arch, and
with it the contacts. The successor of a retained tooth erupts beside the arch, so it touches no other tooth;
its own surfaces are still neighbors of each other. The teeth of a jaw thus always form chains.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from dentspec.dental.chart import Bools, ChartError, Ints
from dentspec.dental.numbering import ARCH_LENGTH, arch_position, jaw, side
from dentspec.dental.surfaces import SITES, SURFACES

_B, _L, _M, _D, _O = (SURFACES.index(name) for name in "BLMDO")
_ABSENT = -1


def surfaces(mouth: Ints, tooth: Ints, surface: Ints) -> Ints:
    """Surfaces of one tooth that meet: all pairs but mesial-distal and, behind the canine, buccal-lingual."""
    _, fdi, rows = _surface_chart(mouth, tooth, surface)
    meeting = [rows[:, pair] for pair in combinations(range(len(SURFACES)), 2) if {*pair} not in ({_M, _D}, {_B, _L})]
    return _tidy([*meeting, rows[fdi % 10 <= 3][:, (_B, _L)]])


def contacts(mouth: Ints, tooth: Ints, surface: Ints) -> Ints:
    """Touching proximal surfaces: across the midline and between dentitions, never across a missing tooth."""
    return _tidy([_facing(*_surface_chart(mouth, tooth, surface), mesial=_M, distal=_D)])


def sites(mouth: Ints, tooth: Ints, site: Ints) -> Ints:
    """A ring of six sites on each tooth, and facing proximal sites on the same side of touching teeth."""
    chart = _chart(mouth, tooth, site, len(SITES), lambda row: f"site {SITES[site[row]]} of FDI tooth {tooth[row]}")
    ring = [chart[2][:, (k - 1, k)] for k in range(len(SITES))]
    between = [_facing(*chart, mesial=SITES.index("M" + face), distal=SITES.index("D" + face)) for face in "BL"]
    return _tidy(ring + between)


def adjacent_teeth(mouth: Ints, tooth: Ints) -> Ints:
    """Touching teeth, for tables with one row a tooth."""
    chart = _chart(mouth, tooth, np.zeros_like(tooth), 1, lambda row: f"FDI tooth {tooth[row]}")
    return _tidy([_facing(*chart, mesial=0, distal=0)])


def lattice(mouth: Ints, row: NDArray[np.float64] | Ints, column: NDArray[np.float64] | Ints) -> Ints:
    """Cells one step apart along a row or a column."""
    whole = np.isfinite(row) & np.isfinite(column) & (row == np.floor(row)) & (column == np.floor(column))
    if not whole.all():
        raise ChartError("a lattice's row and column must be whole numbers", np.flatnonzero(~whole))
    found = []
    for line, along in ((row, column), (column, row)):
        order = np.lexsort((along, line, mouth))
        pairs = np.column_stack([order[:-1], order[1:]])
        pairs = pairs[(np.diff(mouth[order]) == 0) & (np.diff(line[order]) == 0)]
        step = along[pairs[:, 1]] - along[pairs[:, 0]]
        _refuse_repeats(pairs[step == 0], lambda at: f"the cell at row {row[at]:.0f}, column {column[at]:.0f}")
        found.append(pairs[step == 1])
    return _tidy(found)


def all_pairs(mouth: Ints) -> Ints:
    """Every two rows of a unit."""
    order = np.argsort(mouth, kind="stable")
    here = np.arange(len(order))
    first, second = _ranges(here + 1, np.searchsorted(mouth[order], mouth[order], side="right"))
    return _tidy([np.column_stack([order[first], order[second]])])


def edges(mouth: Ints, codes: Ints, labels: Sequence[str], pairs: Iterable[tuple[str, str]]) -> Ints:
    """The listed pairs of site labels, in each unit that has both. A pair may be listed in both directions."""
    if (codes < 0).any():
        raise ChartError("the site is blank", np.flatnonzero(codes < 0))
    code = {label: k for k, label in enumerate(labels)}
    known = [sorted((code[a], code[b])) for a, b in pairs if a in code and b in code]
    low, high = np.unique(np.array(known, dtype=np.int64).reshape(-1, 2), axis=0).T
    if (looped := np.isin(codes, low[low == high])).any():
        raise ChartError(f"site {labels[codes[looped][0]]!r} is listed as its own neighbor", np.flatnonzero(looped))
    key = _dense(mouth) * len(labels) + codes
    _refuse_repeats(_repeats(key), lambda row: f"site {labels[codes[row]]!r}")
    row, pair = _ranges(np.searchsorted(low, codes), np.searchsorted(low, codes, side="right"))
    return _tidy([np.column_stack([row, _find(key, key[row] - low[pair] + high[pair])])])


def _surface_chart(mouth: Ints, tooth: Ints, surface: Ints) -> tuple[Ints, Ints, Ints]:
    impossible = np.flatnonzero((surface == _O) & (tooth % 10 <= 3))
    if len(impossible):
        raise ChartError(f"FDI tooth {tooth[impossible[0]]} is an incisor or canine: no occlusal surface", impossible)
    return _chart(
        mouth, tooth, surface, len(SURFACES), lambda row: f"surface {SURFACES[surface[row]]} of FDI tooth {tooth[row]}"
    )


def _chart(mouth: Ints, tooth: Ints, part: Ints, parts: int, name: Callable[[int], str]) -> tuple[Ints, Ints, Ints]:
    """One line per tooth present: its mouth, its FDI number, and the row of each of its parts."""
    teeth, line = np.unique(_dense(mouth) * 100 + tooth, return_inverse=True)
    rows = np.full((len(teeth), parts), _ABSENT)
    rows[line, part] = np.arange(len(part))
    if np.count_nonzero(rows != _ABSENT) < len(part):
        _refuse_repeats(_repeats(line * parts + part), name)
    return teeth // 100, teeth % 100, rows


def _facing(mouth: Ints, fdi: Ints, rows: Ints, *, mesial: int, distal: int) -> Ints:
    """The parts that face each other in every two touching teeth."""
    # One spare position per jaw keeps the end of an arch from touching the start of the next.
    place = (2 * mouth + jaw(fdi)) * (ARCH_LENGTH + 1) + arch_position(fdi)
    primary_first = np.argsort(fdi < 50, kind="stable")
    places, first = np.unique(place[primary_first], return_index=True)
    arch = primary_first[first]
    touching = np.diff(places) == 1
    right, left = arch[:-1][touching], arch[1:][touching]
    leftward = np.where(side(fdi[right]) == 0, mesial, distal)
    rightward = np.where(side(fdi[left]) == 0, distal, mesial)
    return np.column_stack([rows[right, leftward], rows[left, rightward]])


def _dense(ids: Ints) -> Ints:
    """Ids renumbered from 0, so that keys built from them cannot overflow."""
    return np.unique(ids, return_inverse=True)[1]


def _ranges(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Every (i, j) with start[i] <= j < stop[i]."""
    count = stop - start
    owner = np.repeat(np.arange(len(count)), count)
    return owner, np.arange(len(owner)) + (start + count - np.cumsum(count))[owner]


def _find(keys: Ints, wanted: Ints) -> Ints:
    order = np.argsort(keys)
    nearest = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[nearest] == wanted, nearest, _ABSENT)


def _repeats(keys: Ints) -> Ints:
    order = np.argsort(keys, kind="stable")
    return np.column_stack([order[:-1], order[1:]])[np.diff(keys[order]) == 0]


def _refuse_repeats(pairs: Ints, name: Callable[[int], str]) -> None:
    if len(pairs):
        raise ChartError(f"{name(int(pairs.min()))} is listed more than once in the same unit", pairs)


def _tidy(groups: Sequence[Ints]) -> Ints:
    pairs = np.concatenate(groups)
    low, high = np.minimum(pairs[:, 0], pairs[:, 1]), np.maximum(pairs[:, 0], pairs[:, 1])
    present: Bools = low != _ABSENT
    base = int(high.max(initial=0)) + 1
    return np.column_stack(np.divmod(np.sort(low[present] * base + high[present]), base))

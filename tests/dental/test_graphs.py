from itertools import combinations, product

import numpy as np
import pytest

from dentspec.dental import graphs
from dentspec.dental.chart import ChartError
from dentspec.dental.surfaces import SITES, SURFACES

TEETH = [10 * q + p for q in range(1, 9) for p in range(1, 9 if q < 5 else 6)]
# Table I of the caries paper.
FIVE_SURFACES = {"B": "DMO", "L": "DMO", "D": "BLO", "M": "BLO", "O": "BLDM"}
FOUR_SURFACES = {"B": "LDM", "L": "BDM", "D": "BL", "M": "BL"}
RING = {frozenset(pair.split("-")) for pair in ("DB-B", "B-MB", "MB-ML", "ML-L", "L-DL", "DL-DB")}


def table(tooth):
    return FIVE_SURFACES if tooth % 10 > 3 else FOUR_SURFACES


def random_rows(seed, parts):
    rng = np.random.default_rng(seed)
    teeth = [(m, t) for m in (-3, 10**17) for t in TEETH if rng.random() < (0.8 if t < 50 else 0.4)]
    rows = [(m, t, part) for m, t in teeth for part in parts(t) if rng.random() < 0.9]
    return [rows[k] for k in rng.permutation(len(rows))]


def columns(rows, names):
    return tuple(np.array([(m, t, names.index(part)) for m, t, part in rows], dtype=np.int64).reshape(-1, 3).T)


def brute_force(rows, are_neighbors):
    pairs = combinations(enumerate(rows), 2)
    return [[i, j] for (i, a), (j, b) in pairs if a[0] == b[0] and (are_neighbors(a, b) or are_neighbors(b, a))]


def touch(rows):
    """The faces with which two rows' teeth touch, as "DM" or "MM", or None."""
    present = {row[:2] for row in rows}

    def faces(a, b):
        if any((m, t + 40) in present for m, t, _ in (a, b)):
            return None
        (qa, pa), (qb, pb) = (divmod(t - 40 * (t > 50), 10) for _, t, _ in (a, b))
        if qa == qb and pb == pa + 1:
            return "DM"
        return "MM" if (qa, qb) in ((1, 2), (3, 4)) and pa == pb == 1 else None

    return faces


@pytest.mark.parametrize("seed", range(3))
def test_surfaces_and_contacts(seed):
    rows = random_rows(seed, table)
    faces, data = touch(rows), columns(rows, SURFACES)
    assert graphs.surfaces(*data).tolist() == brute_force(rows, lambda a, b: a[1] == b[1] and b[2] in table(a[1])[a[2]])
    assert graphs.contacts(*data).tolist() == brute_force(rows, lambda a, b: faces(a, b) == a[2] + b[2])


@pytest.mark.parametrize("seed", range(2))
def test_sites(seed):
    rows = random_rows(seed, lambda tooth: SITES)
    faces = touch(rows)

    def near(a, b):
        if a[1] == b[1]:
            return {a[2], b[2]} in RING
        return a[2][1:] == b[2][1:] and faces(a, b) == a[2][0] + b[2][0]

    assert graphs.sites(*columns(rows, SITES)).tolist() == brute_force(rows, near)


@pytest.mark.parametrize("seed", range(3))
def test_adjacent_teeth(seed):
    rows = random_rows(seed, lambda tooth: "x")
    assert graphs.adjacent_teeth(*columns(rows, "x")[:2]).tolist() == brute_force(rows, touch(rows))


def test_a_retained_primary_tooth_keeps_its_contacts():
    tooth = np.array([14, 15, 55, 16])
    assert tooth[graphs.adjacent_teeth(np.zeros(4, int), tooth)].tolist() == [[14, 55], [55, 16]]


def test_lattice_all_pairs_and_edges():
    rng = np.random.default_rng(0)
    cells = rng.permutation(list(product((4, 9), range(-2, 4), range(5))))[:45]
    mouth, row, column = cells.T
    assert graphs.lattice(mouth, row * 1.0, column).tolist() == brute_force(cells, lambda a, b: abs(a - b).sum() == 1)
    assert graphs.all_pairs(mouth).tolist() == brute_force(cells, lambda a, b: True)

    labels, codes = tuple(f"s{k}" for k in range(30)), (row + 2) * 5 + column
    listed = [tuple(f"s{k}" for k in rng.choice(32, 2, replace=False)) for _ in range(80)]
    rows = [(m, labels[code]) for m, code in zip(mouth, codes, strict=True)]
    found = graphs.edges(mouth, codes, labels, listed + [pair[::-1] for pair in listed[:9]])
    assert found.tolist() == brute_force(rows, lambda a, b: (a[1], b[1]) in listed)


@pytest.mark.parametrize(
    ("build", "message", "rows"),
    [
        (lambda m: graphs.surfaces(m, np.array([14, 53, 11]), np.array([4, 4, 4])), "53 .* no occlusal", [1, 2]),
        (lambda m: graphs.contacts(m, np.array([11, 12, 11]), np.array([2, 2, 2])), "M of FDI tooth 11", [0, 2]),
        (lambda m: graphs.sites(m, np.array([11, 11, 11]), np.array([1, 0, 0])), "DB .* more than once", [1, 2]),
        (lambda m: graphs.adjacent_teeth(m, np.array([11, 11, 11])), "more than once", [0, 1, 2]),
        (lambda m: graphs.lattice(m, np.array([1, 2, 1]), np.array([5, 5, 5])), "row 1, column 5", [0, 2]),
        (lambda m: graphs.lattice(m, np.array([1.5, 2, np.nan]), m), "whole numbers", [0, 2]),
        (lambda m: graphs.edges(m, np.array([0, 1, 1]), ("a", "b"), []), "'b' is listed more than once", [1, 2]),
        (lambda m: graphs.edges(m, np.arange(3), ("a", "b", "c"), [("c", "c")]), "its own neighbor", [2]),
        (lambda m: graphs.edges(m, np.array([0, -1, 1]), ("a", "b"), []), "blank", [1]),
    ],
)
def test_bad_charts_name_their_rows(build, message, rows):
    with pytest.raises(ChartError, match=message) as caught:
        build(np.zeros(3, int))
    assert caught.value.rows.tolist() == rows


def test_no_rows():
    none = np.zeros(0, int)
    found = [build(none, none, none) for build in (graphs.surfaces, graphs.contacts, graphs.sites, graphs.lattice)]
    found += [graphs.adjacent_teeth(none, none), graphs.all_pairs(none), graphs.edges(none, none, (), [("a", "b")])]
    assert {pairs.shape for pairs in found} == {(0, 2)}

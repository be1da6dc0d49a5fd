"""One partition from many draws."""

import numpy as np
import pytest

from dentspec.analysis.partitions import least_squares_draw, partition


@pytest.mark.parametrize("seed", range(5))
def test_dahls_draw_is_nearest_to_the_mean_sharing_matrix(seed):
    labels = np.random.default_rng(seed).choice(4, (30, 12), p=[0.5, 0.3, 0.15, 0.05])
    sharing = labels[:, :, None] == labels[:, None, :]
    assert least_squares_draw(labels) == ((sharing - sharing.mean(axis=0)) ** 2).sum(axis=(1, 2)).argmin()


def draws(rng, count=80):
    """Units 0 to 39 move between two atoms that are alike, 40 to 49 share a third, and 50 has its own."""
    labels = np.hstack([rng.integers(2, size=(count, 40)), np.full((count, 10), 2), np.full((count, 1), 3)])
    return labels, np.take_along_axis(rng.normal([-0.02, 0.02, -1, 2], 0.03, (count, 4)), labels, axis=1)


def test_alike_clusters_merge_and_a_singleton_stays_apart():
    found = partition(*draws(np.random.default_rng(0)))
    assert [members.tolist() for members in found.subgroups] == [list(range(40)), list(range(40, 50))]
    assert found.singletons.tolist() == [50]
    np.testing.assert_array_equal(found.certainty, [1] * 50 + [np.nan])


def test_labels_do_not_matter():
    rng = np.random.default_rng(1)
    labels = rng.choice(3, (60, 25), p=[0.6, 0.3, 0.1]) * (np.arange(25) < 15)
    effects = np.take_along_axis(rng.normal([0, 1, 3], 0.1, (60, 3)), labels, axis=1)
    shuffled = np.array([rng.permutation(5)[row] for row in labels])
    first, second = partition(labels, effects), partition(shuffled, effects)
    assert [g.tolist() for g in first.subgroups] == [g.tolist() for g in second.subgroups]
    np.testing.assert_array_equal(first.certainty, second.certainty)


def test_a_doubtful_unit_joins_the_subgroup_that_it_is_mostly_in():
    labels = np.tile([0] * 6 + [1] * 4 + [0], (10, 1))
    labels[:7, -1] = 1
    found = partition(labels, labels * 1.0)
    assert found.subgroups[1].tolist() == [6, 7, 8, 9, 10]
    assert found.certainty[-1] == pytest.approx(0.7)


def test_units_that_all_stand_alone():
    found = partition(np.array([[0, 1]]), np.array([[0.3, 0.8]]))
    assert (found.subgroups, found.singletons.tolist()) == ([], [0, 1])

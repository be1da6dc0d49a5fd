from itertools import pairwise, product

import numpy as np
import pytest

from dentspec.dental import graphs
from dentspec.dental.chains import NotAChainError, decompose


def states(n):
    return np.array(list(product((0, 1), repeat=n)))


def enumerated(field, edges, strength):
    y = states(len(field))
    return np.exp(y @ field + (y[:, edges[:, 0]] * y[:, edges[:, 1]]) @ strength).sum()


def along_chains(chains, field, edges, strength):
    """The same constant, from only what `Chains` says."""
    total = 1.0
    for first, stop in pairwise(chains.start):
        message, before = np.ones(1), None
        for block in range(first, stop):
            sites = chains.sites[block][chains.sites[block] >= 0]
            y = states(len(sites))
            own, joint = y @ field[sites], np.zeros((len(message), len(y)))
            for edge, (at, a, b) in zip(*chains.inside(edges), strict=True):
                if at == block:
                    own += strength[edge] * y[:, a] * y[:, b]
            for edge, (at, out, into) in zip(*chains.between(edges), strict=True):
                if at == block - 1:
                    joint += strength[edge] * np.outer(before[:, out], y[:, chains.left[block, into]])
            message, before = message @ np.exp(joint + own), y[:, chains.right[block]]
        total *= message.sum()
    return total


def chart(rng, teeth, parts, keep):
    rows = [(t, p) for t in teeth for p in range(parts) if not (parts == 5 and p == 4 and t % 10 <= 3)]
    tooth, part = rng.permutation(rows)[:keep].T
    return np.zeros_like(tooth), tooth, part


def caries(rng):
    data = chart(rng, rng.choice([12, 11, 21, 22, 63, 23, 24], 4, replace=False), 5, 14)
    return 14, [graphs.surfaces(*data), graphs.contacts(*data)], data[1]


def perio(rng):
    data = chart(rng, [41, 31, 32], 6, 14)
    return 14, [graphs.sites(*data)], data[1]


def teeth(rng):
    mouth, tooth, _ = chart(rng, [*range(11, 19), *range(21, 29)], 1, 13)
    return 13, [graphs.adjacent_teeth(mouth, tooth)], None


def cliques(rng):
    return 12, [graphs.all_pairs(rng.integers(0, 4, 12))], None


def ring_and_star(rng):
    return 12, [rng.permutation(12)[np.array([[0, 1], [1, 2], [2, 3], [3, 0], [4, 5], [4, 6], [4, 7], [8, 9]])]], None


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("case", [caries, perio, teeth, cliques, ring_and_star])
def test_chains_give_the_enumerated_constant(case, seed):
    rng = np.random.default_rng(seed)
    n, edge_lists, block = case(rng)
    edges = np.concatenate(edge_lists)
    model = rng.normal(size=n), edges, rng.normal(size=len(edges))
    assert along_chains(decompose(n, edge_lists, block), *model) == pytest.approx(enumerated(*model))


def test_a_full_arch_is_one_chain_of_few_kinds():
    data = chart(np.random.default_rng(0), [*range(11, 19), *range(21, 29)], 5, None)
    edge_lists = [graphs.surfaces(*data), graphs.contacts(*data)]
    chains = decompose(len(data[0]), edge_lists, block=data[1], rank=data[2])
    assert chains.start.tolist() == [0, 16]
    assert chains.left.shape == (16, 1)
    assert data[1][chains.sites[:, 0]].tolist() == [*range(18, 10, -1), *range(21, 29)]
    kind, example = chains.kinds(edge_lists)
    assert [(kind == kind[block]).sum() for block in (0, 1, 5, 15)] == [1, 8, 6, 1]
    assert kind[example].tolist() == [0, 1, 2, 3]


def test_a_long_shuffled_path():
    path = np.random.default_rng(0).permutation(500)
    chains = decompose(500, [np.column_stack([path[:-1], path[1:]])])
    assert chains.sites[:, 0].tolist() in (path.tolist(), path[::-1].tolist())


def test_graphs_that_are_no_chains():
    row, column = np.divmod(np.arange(16), 4)
    ring = np.column_stack([np.arange(11), np.roll(np.arange(11), 1)])
    for edges, size in ((graphs.lattice(0 * row, row, column), 16), (graphs.all_pairs(0 * row[:11]), 11), (ring, 11)):
        with pytest.raises(NotAChainError, match=f"{size} connected sites") as caught:
            decompose(20, [edges])
        assert caught.value.sites.tolist() == list(range(size))
    with pytest.raises(NotAChainError, match="a block has 11 sites"):
        decompose(11, [], np.zeros(11, int))


def test_no_edges_and_no_sites():
    assert decompose(3, []).start.tolist() == [0, 1, 2, 3]
    assert decompose(0, []).start.tolist() == [0]

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.pipelines import InputError
from corpusmill.transforms.align import neighbours
from corpusmill.transforms.align.mapping import Sums, descend, unit_length
from corpusmill.transforms.align.neighbours import Best, Clusters, tiles
from corpusmill.transforms.align.options import DescentOptions, LshOptions

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(60, 5)), RANDOM.normal(size=(60, 4))
SUMS = Sums.add([Sums.of(X[:20], Y[:20]), Sums.of(X[20:], Y[20:])])


def loss(r):
    return np.sum((X @ r - Y) ** 2) / len(X)


def test_the_gradient_agrees_with_finite_differences():
    r = np.random.default_rng(1).normal(size=(5, 4))
    nudges = 1e-6 * np.eye(20).reshape(20, 5, 4)
    assert SUMS.loss(r) == pytest.approx(loss(r))
    assert SUMS.gradient(r).ravel() == pytest.approx(
        [(loss(r + n) - loss(r - n)) / 2e-6 for n in nudges], abs=1e-6
    )


def test_gradient_descent_converges_to_least_squares_and_heeds_its_limits():
    r, losses = descend(SUMS, DescentOptions())
    assert r == pytest.approx(np.linalg.lstsq(X, Y)[0], abs=1e-4)
    assert len(descend(SUMS, DescentOptions(max_steps=2))[1]) == 3
    assert descend(SUMS, DescentOptions(loss_threshold=losses[2]))[1] == losses[:3]
    with pytest.raises(InputError, match="learning_rate"):
        descend(SUMS, DescentOptions(learning_rate=10))


def search(queries, candidates, k, lsh=None):
    best = Best(len(queries), k)
    for tile in tiles(queries, candidates, lsh and Clusters.of(candidates, lsh)):
        best.offer(*tile)
    return best.result()[0]


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 6))
def test_tiles_find_what_a_full_sort_finds(monkeypatch, queries, candidates, k):
    monkeypatch.setattr(neighbours, "_TILE_QUERIES", 4)
    monkeypatch.setattr(neighbours, "_TILE_CANDIDATES", 5)
    a, b = (
        np.random.default_rng(n).integers(-2, 3, (n, 3)).astype(np.float32)
        for n in (queries, candidates)
    )
    assert (
        search(a, b, k)[:, :candidates].tolist()
        == np.argsort(-a @ b.T, kind="stable")[:, :k].tolist()
    )


def test_more_tables_find_more_neighbours():
    random = np.random.default_rng(0)
    candidates = unit_length(random.normal(size=(2000, 50)).astype(np.float32))
    queries = unit_length(candidates + random.normal(0, 0.12, candidates.shape).astype(np.float32))
    few, many = (
        (search(queries, candidates, 1, LshOptions(tables=n))[:, 0] == np.arange(2000)).mean()
        for n in (1, 16)
    )
    assert few < 0.7 and many > 0.95

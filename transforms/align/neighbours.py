"""The best k candidates for each query, exact or by hashing, a tile at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .mapping import unit_length
from .options import LshOptions

_TILE_QUERIES = 512
_TILE_CANDIDATES = 2048
_LEAST_IN_A_CLUSTER, _ROUNDS = 64, 8

Tile = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Rows of the queries, rows of the candidates, and the cosines between them."""


class Best:
    """Of equal scores, the lower id wins. An id of -1 fills a row that has too few."""

    def __init__(self, queries: int, k: int) -> None:
        self._k = k
        self._scores = np.full((queries, k), -np.inf, np.float32)
        self._ids = np.full((queries, k), -1)
        self._floors = np.full(queries, -np.inf, np.float32)
        self._offers: list[Tile] = []
        self._offered = 0

    def offer(self, rows: np.ndarray, ids: np.ndarray, scores: np.ndarray) -> None:
        if len(ids) >= self._k and np.isinf(self._floors[rows]).any():
            kth = np.partition(scores, -self._k, axis=1)[:, -self._k]
            self._floors[rows] = np.maximum(self._floors[rows], kth)
        # Soon nearly nothing beats a row's k-th best, and one comparison disposes of a tile.
        found = np.flatnonzero(scores >= self._floors[rows, None])
        self._offers.append((rows[found // len(ids)], ids[found % len(ids)], scores.ravel()[found]))
        self._offered += len(found)
        if self._offered > 2 * self._ids.size:
            self.result()

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        held = (
            np.repeat(np.arange(len(self._ids)), self._k),
            self._ids.ravel(),
            self._scores.ravel(),
        )
        rows, ids, scores = map(np.concatenate, zip(held, *self._offers, strict=True))
        _, once = np.unique(rows << 32 | (ids + 1), return_index=True)
        order = once[np.lexsort((-scores[once], rows[once]))]
        rows, ids, scores = rows[order], ids[order], scores[order]
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        top = ranks < self._k
        self._ids[rows[top], ranks[top]], self._scores[rows[top], ranks[top]] = (
            ids[top],
            scores[top],
        )
        self._floors = np.maximum(self._floors, self._scores[:, -1])
        self._offers, self._offered = [], 0
        return self._ids, self._scores

    def mean(self) -> np.ndarray:
        ids, scores = self.result()
        return np.where(ids >= 0, scores, 0).sum(axis=1) / np.maximum((ids >= 0).sum(axis=1), 1)


class Clusters(NamedTuple):
    """Vectors by their nearest centre, which serves as a hash that follows the data."""

    centres: np.ndarray
    numbers: np.ndarray
    probes: int
    """How many of its nearest clusters a query is compared with."""

    @staticmethod
    def of(vectors: np.ndarray, lsh: LshOptions) -> "Clusters":
        """By k-means on the sphere."""
        count = min(1 << lsh.bits, len(vectors) // _LEAST_IN_A_CLUSTER + 1)
        centres = vectors[np.random.default_rng(0).permutation(len(vectors))[:count]]
        for _ in range(_ROUNDS):
            order, numbers, starts = _grouped((vectors @ centres.T).argmax(axis=1))
            centres[numbers] = unit_length(np.add.reduceat(vectors[order], starts))
        return Clusters(centres, (vectors @ centres.T).argmax(axis=1), lsh.tables)


def tiles(queries: np.ndarray, candidates: np.ndarray, clusters: Clusters | None) -> Iterator[Tile]:
    """Both have unit length. With the candidates' `clusters`, a query meets those in its nearest ones."""
    if clusters is None or clusters.probes >= len(clusters.centres):
        rows, ids = np.arange(len(queries)), np.arange(len(candidates))
        yield from _all_pairs(queries, rows, candidates, ids)
        return
    nearness = queries @ clusters.centres.T
    least = np.partition(nearness, -clusters.probes, axis=1)[:, -clusters.probes]
    is_probed = np.ascontiguousarray(least <= nearness.T)
    order, numbers, starts = _grouped(clusters.numbers)
    for number, ids in zip(numbers, np.split(order, starts[1:]), strict=True):
        rows = np.flatnonzero(is_probed[number])
        yield from _all_pairs(queries[rows], rows, candidates[ids], ids)


def _all_pairs(
    queries: np.ndarray, rows: np.ndarray, candidates: np.ndarray, ids: np.ndarray
) -> Iterator[Tile]:
    for start in range(0, len(ids), _TILE_CANDIDATES):
        some = slice(start, start + _TILE_CANDIDATES)
        for first in range(0, len(rows), _TILE_QUERIES):
            own = slice(first, first + _TILE_QUERIES)
            yield rows[own], ids[some], queries[own] @ candidates[some].T


def _grouped(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[5, 2, 5] -> the order [1, 0, 2], the distinct numbers [2, 5], and their starts [0, 1] in it"""
    order = np.argsort(numbers, kind="stable")
    return order, *np.unique(numbers[order], return_index=True)

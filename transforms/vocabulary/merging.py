"""Continues byte-pair merging on words that a tokenizer has already cut into pieces."""

import heapq
from collections.abc import Iterator

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine.arrays import lengths_in, offsets_in, whole


class Merger:
    """The words' ids lie in one array, linked to their neighbours; -1 is no neighbour."""

    def __init__(self, words: pa.ListArray, counts: np.ndarray, min_count: int) -> None:
        offsets = offsets_in(words)
        # The last slot is where -1 points.
        self._ids = np.append(words.flatten().to_numpy().astype(np.int64), -1)
        self._words = np.repeat(np.arange(len(words)), lengths_in(words))
        self._weights = counts[self._words]
        places = np.arange(len(self._words))
        self._next, self._previous = places + 1, places - 1
        self._next[offsets[1:] - 1] = self._previous[offsets[:-1]] = -1
        self._min_count = min_count
        by_id = pl.DataFrame({"id": self._ids[:-1], "places": places}).group_by("id").all()
        lists = whole(by_id["places"].to_arrow())
        groups = np.split(lists.flatten().to_numpy(), offsets_in(lists)[1:-1])
        self._places = dict(zip(by_id["id"].to_list(), groups, strict=True))
        self._queue = list(self._pairs_at(places))
        heapq.heapify(self._queue)

    def best_pairs(self) -> Iterator[tuple[int, int]]:
        """The most frequent pair as things stand, again and again; of equals, the lower ids."""
        while self._queue:
            stale, left, right = heapq.heappop(self._queue)
            count = int(self._weights[self._find(left, right)].sum())
            if count == -stale:
                yield left, right
            elif count >= self._min_count:
                heapq.heappush(self._queue, (-count, left, right))

    def merge(self, left: int, right: int, merged: int) -> None:
        places = self._find(left, right)
        gone = self._next[places]
        after = self._next[gone]
        self._ids[places], self._ids[gone] = merged, -1
        self._next[places] = after
        self._previous[after[after >= 0]] = places[after >= 0]
        self._places[merged] = places
        before = self._previous[places]
        for pair in self._pairs_at(np.append(before[self._ids[before] != merged], places)):
            heapq.heappush(self._queue, pair)

    def uses(self, id: int) -> tuple[int, list[int]]:
        """The words in which an id still stands, after the sum of their counts."""
        places = self._places[id][self._ids[self._places[id]] == id]
        words, firsts = np.unique(self._words[places], return_index=True)
        return int(self._weights[places[firsts]].sum()), words.tolist()

    def _find(self, left: int, right: int) -> np.ndarray:
        if len(self._places[left]) <= len(self._places[right]):
            places = self._places[left]
            places = places[(self._ids[places] == left) & (self._ids[self._next[places]] == right)]
        else:
            rights = self._places[right]
            places = self._previous[rights[self._ids[rights] == right]]
            places = places[self._ids[places] == left]
        if left == right:
            # In `a a a`, the middle one can be part of only one pair.
            index = np.arange(len(places))
            follows = np.append(False, self._next[places[:-1]] == places[1:])[: len(places)]
            places = places[(index - np.maximum.accumulate(np.where(follows, 0, index))) % 2 == 0]
        return places

    def _pairs_at(self, places: np.ndarray) -> Iterator[tuple[int, int, int]]:
        places = places[(places >= 0) & (self._next[places] >= 0)]
        keys = self._ids[places] << 32 | self._ids[self._next[places]]
        pairs, which = np.unique(keys, return_inverse=True)
        counts = np.bincount(which, self._weights[places]).astype(np.int64)
        pairs, counts = pairs[counts >= self._min_count], counts[counts >= self._min_count]
        lefts, rights = (pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist()
        return zip((-counts).tolist(), lefts, rights, strict=True)

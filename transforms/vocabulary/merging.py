"""Continues byte-pair merging on words that a tokenizer has already cut into pieces."""

import heapq
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ..engine.arrays import lengths_in, offsets_in, sums_of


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
        self._merged_places: dict[int, np.ndarray] = {}
        self._pair_places: dict[tuple[int, int], np.ndarray] = {}
        """Where each pair stood when it was last looked at. It never comes to stand anywhere else."""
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
        self._merged_places[merged] = places
        before = self._previous[places]
        for pair in self._pairs_at(np.append(before[self._ids[before] != merged], places)):
            heapq.heappush(self._queue, pair)

    def uses(self, id: int) -> tuple[int, list[int]]:
        """The words in which an id still stands, after the sum of their counts."""
        places = self._merged_places[id]
        places = places[self._ids[places] == id]
        words, firsts = np.unique(self._words[places], return_index=True)
        return int(self._weights[places[firsts]].sum()), words.tolist()

    def _find(self, left: int, right: int) -> np.ndarray:
        places = self._pair_places[left, right]
        places = places[(self._ids[places] == left) & (self._ids[self._next[places]] == right)]
        self._pair_places[left, right] = places
        if left == right:
            # In `a a a`, the middle one can be part of only one pair.
            index = np.arange(len(places))
            follows = np.append(False, self._next[places[:-1]] == places[1:])[: len(places)]
            places = places[(index - np.maximum.accumulate(np.where(follows, 0, index))) % 2 == 0]
        return places

    def _pairs_at(self, places: np.ndarray) -> Iterator[tuple[int, int, int]]:
        """Notes the frequent pairs that start at these places, and gives their entries for the queue."""
        places = places[(places >= 0) & (self._next[places] >= 0)]
        keys = self._ids[places] << 32 | self._ids[self._next[places]]
        order = np.argsort(keys, kind="stable")
        places, keys = places[order], keys[order]
        bounds = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
        counts = sums_of(self._weights[places], bounds)
        frequent = np.flatnonzero(counts >= self._min_count)
        starts, ends = bounds[frequent], bounds[frequent + 1]
        for count, key, start, end in zip(
            *(numbers.tolist() for numbers in (counts[frequent], keys[starts], starts, ends)),
            strict=True,
        ):
            left, right = divmod(key, 1 << 32)
            self._pair_places[left, right] = places[start:end]
            yield -count, left, right

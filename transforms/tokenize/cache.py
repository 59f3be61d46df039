"""Remembers the ids of words, with no Python object per word."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..engine.arrays import TEXT, id_lists, series

MAX_BYTES = 48 << 20
"""When it is full the cache starts afresh; the frequent words are back after one batch."""


class _Contents(NamedTuple):
    hashes: np.ndarray
    """Sorted."""
    slots: np.ndarray
    """For each hash, its row in `words` and `ids`."""
    words: pa.Array
    ids: pa.ListArray


_EMPTY = _Contents(np.zeros(1, np.uint64), np.zeros(1, np.int32), pa.nulls(1, TEXT), id_lists([[]]))


class IdCache:
    """Safe between threads: the contents are replaced whole, never changed."""

    def __init__(self, encode: Callable[[pa.Array], pa.ListArray]) -> None:
        self._encode = encode
        self._contents = _EMPTY

    def __call__(self, words: pa.Array) -> pa.ListArray:
        known = self._contents
        hashes = series(words).hash().to_numpy()
        order = np.argsort(hashes)
        places = np.searchsorted(known.hashes, hashes[order])
        slots = np.empty(len(words), np.int32)
        slots[order] = known.slots[np.minimum(places, len(known.slots) - 1)]
        # The words themselves are compared, so that two with one hash cannot be confused.
        is_known = pc.equal(known.words.take(slots), words).fill_null(False).to_numpy(False)
        if is_known.all():
            return known.ids.take(slots)

        new_words = words.filter(~is_known)
        slots[~is_known] = len(known.words) + np.arange(len(new_words))
        is_new = ~is_known[order]
        grown = _Contents(
            np.insert(known.hashes, places[is_new], hashes[order][is_new]),
            np.insert(known.slots, places[is_new], slots[order][is_new]),
            pa.concat_arrays([known.words, new_words]),
            pa.concat_arrays([known.ids, self._encode(new_words)]),
        )
        self._contents = grown if grown.words.nbytes + grown.ids.nbytes < MAX_BYTES else _EMPTY
        return grown.ids.take(slots)

"""Index arithmetic on Arrow and NumPy arrays."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

TEXT = pa.large_string()


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def series(column: pa.Array | pa.ChunkedArray) -> pl.Series:
    return pl.Series(whole(column))


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """[2, 0, 3] -> [0, 2, 2, 5]"""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def lists_of(values: Any, offsets: np.ndarray) -> pa.ListArray:
    return pa.ListArray.from_arrays(offsets.astype(np.int32), values)


def offsets_in(lists: pa.ListArray) -> np.ndarray:
    """Where each list starts in `lists.flatten()`, and where the last one ends."""
    offsets = lists.offsets.to_numpy()
    return offsets - offsets[0]


def lengths_in(lists: pa.ListArray) -> np.ndarray:
    return np.diff(lists.offsets.to_numpy())


def join_lists(lists: pa.ListArray, groups: np.ndarray) -> pa.ListArray:
    """Join runs of lists: [[1], [2, 3], [4]] with the offsets [0, 2, 3] -> [[1, 2, 3], [4]]"""
    return pa.ListArray.from_arrays(lists.offsets.to_numpy()[groups], lists.values)


def id_lists(rows: Sequence[Sequence[int]]) -> pa.ListArray:
    offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    return lists_of(np.fromiter(chain.from_iterable(rows), np.int32, offsets[-1]), offsets)


def stretches_of(
    lists: pa.ListArray, rows: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> pa.ListArray:
    """[[1, 2, 3]] with the rows [0, 0], the starts [0, 2] and the lengths [2, 1] -> [[1, 2], [3]]"""
    values = lists.flatten().to_numpy()[ranges(offsets_in(lists)[rows] + starts, lengths)]
    return lists_of(values, offsets_of(lengths))


def replace_rows(column: pa.Array, rows: np.ndarray, values: pa.Array) -> pa.Array:
    """[a, b, c] with the rows [1] and the values [x] -> [a, x, c]"""
    if not len(rows):
        return column
    picks = np.arange(len(column))
    picks[rows] = len(column) + np.arange(len(rows))
    return pa.concat_arrays([column, values.cast(column.type)]).take(picks)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The starts [5, 20] and the lengths [2, 3] -> [5, 6, 20, 21, 22]"""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def sums_of(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """[1, 2, 3] with the offsets [0, 2, 2, 3] -> [3, 0, 3]. They wrap around at 64 bits."""
    totals = np.zeros(len(values) + 1, np.uint64)
    np.cumsum(values, out=totals[1:])
    return np.diff(totals[offsets])


def owners(offsets: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The list that holds each item: the offsets [0, 2, 5] and the items [1, 2] -> [0, 1]"""
    return np.searchsorted(offsets, items, side="right") - 1


def bytes_of(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The UTF-8 bytes of all texts, and each text's offset in them, with no copy."""
    texts = texts.cast(TEXT)
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0]


def texts_between(data: np.ndarray, cuts: np.ndarray) -> pa.Array:
    """The reverse of `bytes_of`."""
    return pa.Array.from_buffers(
        TEXT, len(cuts) - 1, [None, pa.py_buffer(cuts), pa.py_buffer(data)]
    )


def slices_of(texts: pa.Array, size: int) -> Iterator[pa.Array]:
    """Runs of texts with about so many bytes each."""
    return (texts[first:end] for first, end in row_slices(bytes_of(texts)[1], size))


def distinct_of(values: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """[a, b, a] -> [a, b] and [0, 1, 0]"""
    encoded = values.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def row_slices(offsets: np.ndarray, size: int) -> Iterator[tuple[int, int]]:
    """Runs of lists with about so many items each: [0, 3, 6, 7] with the size 5 -> (0, 2), (2, 3)"""
    firsts = np.flatnonzero(np.diff(offsets[:-1] // size, prepend=-1)).tolist()
    return pairwise([*firsts, len(offsets) - 1])


def groups_by_size(sizes: Iterable[int], target: int) -> Iterator[int]:
    """A group number for each item, opening a new group once the last has reached `target`.

    [3, 3, 9, 1] with the target 5 -> 0, 0, 1, 2
    """
    group = filled = 0
    for size in sizes:
        if filled >= target:
            group, filled = group + 1, 0
        filled += size
        yield group


def mix(values: np.ndarray) -> np.ndarray:
    """The SplitMix64 finaliser. Splits depend on it, so it can never change."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def seeded(hashes: np.ndarray, seed: int) -> np.ndarray:
    """Other hashes for each seed."""
    return mix(hashes ^ mix(np.array([seed + 1], np.uint64)))


def run_hashes(hashes: np.ndarray, length: int) -> np.ndarray:
    """A hash of each run of so many neighbours, at the place of its first. Fewer places remain."""
    runs = hashes[: max(len(hashes) - length + 1, 0)].copy()
    for step in range(1, length):
        runs *= np.uint64(0x9E3779B97F4A7C15)
        runs += hashes[step : step + len(runs)]
    return runs

"""Cuts texts at spaces and finds the distinct chunks. Counting and tokenizing both start here."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import TEXT, bytes_of, lists_of, offsets_in, owners, replace_rows, series
from ..core.batch import INTERNAL, Batch

LONG_CHUNK_BYTES = 60
"""A longer chunk, as in text with no spaces, seldom comes again."""


@dataclass(frozen=True)
class Chunks:
    """ "a b a", "b" -> distinct ["a", " b", " a", "b"], indices [0, 1, 2, 3], offsets [0, 3, 4]

    A chunk keeps the space before it, which byte-level tokenizers make part of the word.
    """

    distinct: pa.Array
    indices: np.ndarray
    offsets: np.ndarray

    @staticmethod
    def cut(texts: pa.Array) -> "Chunks":
        data, starts = bytes_of(texts)
        is_start = np.empty(len(data) + 1, bool)
        np.equal(data, ord(" "), out=is_start[:-1])
        is_start[starts] = True
        cuts = np.flatnonzero(is_start)
        buffers = [None, pa.py_buffer(cuts), pa.py_buffer(data)]
        encoded = pa.Array.from_buffers(TEXT, len(cuts) - 1, buffers).dictionary_encode()
        return Chunks(encoded.dictionary, encoded.indices.to_numpy(), np.searchsorted(cuts, starts))

    @staticmethod
    def of(batch: Batch, name: str) -> "Chunks":
        if _column(name) not in batch.rows.column_names:
            return Chunks.cut(batch[name])
        lists = batch[_column(name)]
        flat = lists.flatten()
        return Chunks(flat.dictionary, flat.indices.to_numpy(), offsets_in(lists))

    def with_whole_rows(self, rows: np.ndarray, texts: pa.Array) -> "Chunks":
        """Each of these rows becomes a single chunk."""
        if not len(rows):
            return self
        own = lists_of(len(self.distinct) + np.arange(len(rows)), np.arange(len(rows) + 1))
        lists = replace_rows(lists_of(self.indices, self.offsets), rows, own)
        used = lists.flatten().dictionary_encode()
        distinct = pa.concat_arrays([self.distinct, texts.take(rows)]).take(used.dictionary)
        return Chunks(distinct, used.indices.to_numpy(), offsets_in(lists))

    def rows_matching(self, pattern: str) -> np.ndarray:
        """The rows that have a chunk in which the pattern is found."""
        matches = series(self.distinct).str.contains(pattern).to_numpy()
        found = np.flatnonzero(matches[self.indices]) if matches.any() else np.empty(0, int)
        return np.unique(owners(self.offsets, found))


def add_chunks(batch: Batch) -> Batch:
    columns = {}
    for name in batch.texts:
        chunks = Chunks.cut(batch[name])
        flat = pa.DictionaryArray.from_arrays(chunks.indices, chunks.distinct, safe=False)
        columns[_column(name)] = lists_of(flat, chunks.offsets)
    return batch.with_columns(columns)


def _column(name: str) -> str:
    return f"{INTERNAL}chunks:{name}"

"""Cuts texts at spaces and finds the distinct chunks. Counting and tokenizing both start here."""

import string
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..engine.arrays import (
    TEXT,
    bytes_of,
    distinct_of,
    lists_of,
    offsets_in,
    replace_rows,
    series,
    texts_between,
    whole,
)
from ..engine.batch import DERIVED, Batch

LONG_CHUNK_BYTES = 60
"""A longer chunk, as in text with no spaces, seldom comes again."""
MAX_CHUNK_BYTES = 1 << 18
"""A longer run without a space is cut, since a tokenizer takes up to 500 bytes for each byte."""
_PUNCTUATION = np.frombuffer(string.punctuation.encode(), np.uint8)


@dataclass(frozen=True)
class Chunks:
    """ "a b a", "b" -> distinct ["a", " b", " a", "b"], indices [0, 1, 2, 3], offsets [0, 3, 4]

    A chunk keeps the space before it, which byte-level tokenizers make part of the word.
    """

    distinct: pa.Array
    indices: np.ndarray
    offsets: np.ndarray

    @staticmethod
    def cut(texts: pa.Array, at_spaces: bool = True) -> "Chunks":
        data, starts = bytes_of(texts)
        is_start = np.empty(len(data) + 1, bool)
        np.equal(data, ord(" "), out=is_start[:-1])
        is_start[starts] = True
        cuts = np.flatnonzero(is_start)
        has_long_row = np.diff(starts).max(initial=0) > MAX_CHUNK_BYTES
        if has_long_row or not at_spaces:
            cuts = np.union1d(cuts if at_spaces else starts, _cuts_in_long_runs(data, cuts))
        return Chunks(*distinct_of(texts_between(data, cuts)), np.searchsorted(cuts, starts))

    @staticmethod
    def of(batch: Batch, name: str) -> "Chunks":
        if _column(name) not in batch.rows.column_names:
            return Chunks.cut(batch[name])
        lists = batch[_column(name)]
        flat = lists.flatten()
        return Chunks(flat.dictionary, flat.indices.to_numpy(), offsets_in(lists))

    def words(self, pattern: str) -> "Chunks":
        """What a pattern finds in each text. It cannot match a space, and sees each distinct chunk once."""
        found = whole(series(self.distinct).str.extract_all(pattern).to_arrow())
        words, indices = distinct_of(found.flatten().cast(TEXT))
        by_chunk = lists_of(indices, offsets_in(found)).take(self.indices)
        offsets = offsets_in(by_chunk)[self.offsets]
        return Chunks(words, by_chunk.flatten().to_numpy(), offsets)

    def of_rows(self, rows: np.ndarray) -> "Chunks":
        lists = lists_of(self.indices, self.offsets).take(rows)
        return Chunks(self.distinct, lists.flatten().to_numpy(), offsets_in(lists))

    def with_whole_rows(self, rows: np.ndarray, texts: pa.Array) -> "Chunks":
        """Each of these rows becomes a single chunk."""
        if not len(rows):
            return self
        own = lists_of(len(self.distinct) + np.arange(len(rows)), np.arange(len(rows) + 1))
        lists = replace_rows(lists_of(self.indices, self.offsets), rows, own)
        used, indices = distinct_of(lists.flatten())
        distinct = pa.concat_arrays([self.distinct, texts.take(rows)]).take(used)
        return Chunks(distinct, indices, offsets_in(lists))

    def joined_after(self, pattern: str) -> "Chunks":
        """Each chunk that the pattern finds becomes one with the next chunk of its row."""
        if not pattern:
            return self
        matches = series(self.distinct).str.contains(pattern).to_numpy()
        if not matches.any():
            return self
        is_start = np.append(True, ~matches[self.indices])
        is_start[self.offsets] = True
        starts = np.flatnonzero(is_start)
        groups, indices = lists_of(self.indices, starts), self.indices[starts[:-1]]
        several = np.flatnonzero(np.diff(starts) > 1)
        pieces = groups.take(several)
        texts = lists_of(self.distinct.take(pieces.flatten()), offsets_in(pieces))
        joined, which = distinct_of(pc.binary_join(texts, pa.scalar("", TEXT)))
        indices[several] = len(self.distinct) + which
        distinct = pa.concat_arrays([self.distinct, joined])
        return Chunks(distinct, indices, np.searchsorted(starts, self.offsets))


def _cuts_in_long_runs(data: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Before a punctuation mark, where BERT cuts anyway, or else between two characters."""
    found = []
    for run in np.flatnonzero(np.diff(cuts) > MAX_CHUNK_BYTES):
        at = cuts[run]
        while cuts[run + 1] - at > MAX_CHUNK_BYTES:
            at += MAX_CHUNK_BYTES // 2
            window = data[at : at + MAX_CHUNK_BYTES // 2]
            marks = np.flatnonzero(np.isin(window, _PUNCTUATION))
            at += (marks if len(marks) else np.flatnonzero(window & 0xC0 != 0x80))[-1]
            found.append(at)
    return np.array(found, np.int64)


def add_chunks(batch: Batch) -> Batch:
    columns = {}
    for name in batch.texts:
        chunks = Chunks.cut(batch[name])
        flat = pa.DictionaryArray.from_arrays(chunks.indices, chunks.distinct, safe=False)
        columns[_column(name)] = lists_of(flat, chunks.offsets)
    return batch.with_columns(columns)


def without_chunks(batch: Batch) -> Batch:
    cut = [name for name in map(_column, batch.texts) if name in batch.rows.column_names]
    return replace(batch, rows=batch.rows.drop_columns(cut))


def _column(name: str) -> str:
    return f"{DERIVED}chunks:{name}"

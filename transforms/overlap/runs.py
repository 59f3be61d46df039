"""Hashes of runs of words, whatever their case and punctuation."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ..dedup.keys import hash_texts
from ..engine.arrays import owners, ranges, run_hashes, series
from ..engine.exchange import buckets_of
from ..tokenize.chunks import Chunks

RUN_WORDS = 13
MIN_WORDS = 8
"""An item with fewer words is found in too many texts by chance."""

_KANA = r"\p{Hiragana}\p{Katakana}ー"
_WORD = rf"\p{{Han}}|[{_KANA}]+|[\p{{L}}\p{{M}}\p{{N}}--\p{{Han}}{_KANA}]+"
_MARK = r"[^\p{L}\p{M}\p{N}\s]+"


class WordHashes:
    def __init__(self, words: Chunks) -> None:
        self._hashes = hash_texts(words.distinct.to_pylist())[words.indices]
        self._offsets, self.counts = words.offsets, np.diff(words.offsets)

    @staticmethod
    def spellings_of(texts: pa.Array) -> Iterator["WordHashes"]:
        """A mark parts words in one, and is left out in the other: `e-mail` is `e mail` and `email`."""
        chunks = Chunks.cut(texts)
        folded = series(chunks.distinct).str.normalize("NFKC").str.to_uppercase()
        for spelled in (folded, folded.str.replace_all(_MARK, "")):
            yield WordHashes(
                Chunks(spelled.to_arrow(), chunks.indices, chunks.offsets).words(_WORD)
            )

    def runs_of(self, rows: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
        """The hash of every run of so many words in these rows, and its row."""
        sizes = self.counts[rows] - length + 1
        places = ranges(self._offsets[rows], sizes)
        return run_hashes(self._hashes, length)[places], np.repeat(rows, sizes)

    def runs_like(self, length: int, may_be: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `runs_of` for all rows, but only the runs whose buckets are set in `may_be`."""
        hashes = run_hashes(self._hashes, length)
        places = np.flatnonzero(may_be[buckets_of(hashes, len(may_be))])
        rows = owners(self._offsets, places)
        is_inside = places + length <= self._offsets[rows + 1]
        return hashes[places[is_inside]], rows[is_inside]

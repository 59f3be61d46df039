"""WordPiece for many units at once. Its rule, the longest piece from the left, is Aho-Corasick's too."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine.arrays import (
    bytes_of,
    distinct_of,
    lists_of,
    offsets_in,
    replace_rows,
    series,
    sums_of,
    whole,
)

_START = " "
"""Put before each unit, and before each piece that may start one."""
_BYTES_FOR_EACH_PIECE = 8
"""Every call builds the automaton anew, which takes as long as the tokenizer needs for these."""


class WordPieces:
    def __init__(self, model: dict[str, Any]) -> None:
        """`model` is that part of a tokenizer.json."""
        prefix, vocabulary = model["continuing_subword_prefix"], model["vocab"]
        self._longest_unit = model["max_input_chars_per_word"]
        self._unknown = vocabulary[model["unk_token"]]
        self._ids = {_START + token: id for token, id in vocabulary.items() if token}
        for token, id in vocabulary.items():
            if token.startswith(prefix) and token != prefix and _START not in token:
                self._ids[token.removeprefix(prefix)] = id
        # Of the pieces that match at one place, the one that is listed first wins.
        self._pieces = pl.Series(sorted(self._ids, key=len, reverse=True))

    @staticmethod
    def suits(units: pa.Array, vocabulary_size: int) -> bool:
        is_worth_it = units.nbytes > _BYTES_FOR_EACH_PIECE * vocabulary_size
        return is_worth_it and not series(units).str.contains(f"^$|{_START}").any()

    def ids(self, units: pa.Array) -> pa.ListArray:
        marked = _START + series(units)
        found = whole(marked.str.extract_many(self._pieces_for(units), leftmost=True).to_arrow())
        distinct, indices = distinct_of(found.flatten())
        pieces, offsets = distinct.to_pylist(), offsets_in(found)
        ids = np.fromiter(map(self._ids.__getitem__, pieces), np.int32, len(pieces))
        covered = sums_of(np.fromiter(map(len, pieces), np.uint64, len(pieces))[indices], offsets)
        # The search passes over what no piece matches, where WordPiece gives up the whole unit.
        lengths = marked.str.len_chars().to_numpy()
        unknown = np.flatnonzero((covered < lengths) | (lengths > self._longest_unit + 1))
        stand_ins = lists_of(np.full(len(unknown), self._unknown), np.arange(len(unknown) + 1))
        return replace_rows(lists_of(ids[indices], offsets), unknown, stand_ins)

    def _pieces_for(self, units: pa.Array) -> pl.Series:
        """Without those that have a byte which no unit has, as most of other scripts do."""
        is_absent = np.ones(256, bool)
        is_absent[bytes_of(units)[0]] = is_absent[ord(_START)] = False
        data, starts = bytes_of(self._pieces.to_arrow())
        return self._pieces.filter(sums_of(is_absent[data], starts) == 0).implode()

"""Gives the ids of texts, with no special tokens, exactly as the tokenizer would."""

import functools
import threading
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from ..engine.arrays import (
    id_lists,
    join_lists,
    lists_of,
    offsets_in,
    replace_rows,
    series,
    slices_of,
)
from .cache import IdCache
from .chunks import LONG_CHUNK_BYTES, Chunks
from .engine import build_engine
from .pre_tokenizer import IDEOGRAPHS, PreTokenizer
from .staged import HIDDEN, StagedTokenizer

# White space before a space joins it in byte-level BPE, and a prefix letter does in T5 and XLM-R.
JOINS_NEXT_CHUNK = r"[\s\p{GCB=Prepend}]$"
_BYTES_AT_ONCE = 1 << 16
_CROWDING = 10
"""Long chunks stay out of the cache once they are a tenth of the bytes."""


class RustEncoder:
    """For a tokenizer that the `tokenizers` library runs."""

    def __init__(self, staged: StagedTokenizer) -> None:
        self.backend = build_engine(staged.engine_spec())
        self.backend.encode_special_tokens = True
        self.cuts_at_spaces = staged.structure.cuts_at_spaces
        self._structure = staged.structure
        pre_tokenizer = PreTokenizer(self.backend, staged.structure)
        self.units, self.readable = pre_tokenizer.units, pre_tokenizer.readable
        self.space_mark = pre_tokenizer.space_mark
        self._known_units = IdCache(self.unit_ids)
        self._known_chunks = IdCache(self._encode_chunks)

    def whole_ids(self, texts: pa.Array) -> pa.ListArray:
        encode = self.backend.encode_batch_fast
        encoded = (
            encode(some.to_pylist(), add_special_tokens=False)
            for some in slices_of(texts, _BYTES_AT_ONCE)
        )
        return pa.concat_arrays([id_lists([]), *(id_lists([r.ids for r in rs]) for rs in encoded)])

    def chunk_ids(self, chunks: pa.Array) -> pa.ListArray:
        sizes = pc.binary_length(chunks).to_numpy()
        long = np.flatnonzero(sizes > LONG_CHUNK_BYTES)
        if sizes[long].sum() * _CROWDING < sizes.sum():
            return self._known_chunks(chunks)
        short = replace_rows(chunks, long, pa.repeat("", len(long)))
        return replace_rows(self._known_chunks(short), long, self._long_ids(chunks.take(long)))

    def _long_ids(self, chunks: pa.Array) -> pa.ListArray:
        if self._structure.cuts_at_ideographs:
            with_ideographs = series(chunks).str.contains(f"[{IDEOGRAPHS}]").sum()
            if with_ideographs > len(chunks) / 2:
                return self._encode_chunks(chunks)
        return self.whole_ids(chunks)

    def unit_ids(self, units: pa.Array) -> pa.ListArray:
        return model_ids(self.backend.model, units)

    def pieces(self, ids: pa.ListArray) -> pa.ListArray:
        distinct = ids.flatten().dictionary_encode()
        tokens = map(self.backend.id_to_token, distinct.dictionary.to_pylist())
        names = pa.array((str(token).removesuffix(HIDDEN) for token in tokens), pa.string())
        return lists_of(names.take(distinct.indices), offsets_in(ids))

    def _encode_chunks(self, chunks: pa.Array) -> pa.ListArray:
        if not self._structure.added_words:
            return self._by_units(chunks)
        rows = np.flatnonzero(series(chunks).str.contains(self._structure.added_words))
        ids = self._by_units(replace_rows(chunks, rows, pa.repeat("", len(rows))))
        return replace_rows(ids, rows, self.whole_ids(chunks.take(rows)))

    def _by_units(self, chunks: pa.Array) -> pa.ListArray:
        units = self.units(chunks)
        distinct = units.flatten().dictionary_encode()
        ids = self._known_units(distinct.dictionary).take(distinct.indices)
        return join_lists(ids, offsets_in(units))


def model_ids(model: Any, units: pa.Array) -> pa.ListArray:
    tokenize = model.tokenize
    ids: list[int] = []
    offsets = [0]
    for unit in units.to_pylist():
        for token in tokenize(unit):
            ids.append(token.id)
        offsets.append(len(ids))
    return lists_of(np.array(ids, np.int32), np.array(offsets))


class PythonEncoder:
    """For all other tokenizers, such as Marian's. It offers what RustEncoder does."""

    space_mark = " "

    def __init__(self, staged: StagedTokenizer) -> None:
        from .loading import load_tokenizer

        self._tokenizer = load_tokenizer(staged.folder)
        self._lock = threading.Lock()  # A call switches the tokenizer to its target mode and back.
        self._argument = "text_target" if staged.is_target else "text"
        self.cuts_at_spaces = staged.structure.cuts_at_spaces
        self.unit_ids = self.whole_ids
        self.chunk_ids = IdCache(self.whole_ids)

    def whole_ids(self, texts: pa.Array) -> pa.ListArray:
        if not len(texts):
            return id_lists([])
        with self._lock:
            encoded = self._tokenizer(
                **{self._argument: texts.to_pylist()},
                add_special_tokens=False,
                split_special_tokens=True,
                return_attention_mask=False,
                verbose=False,
            )
        return id_lists(encoded["input_ids"])

    def units(self, chunks: pa.Array) -> pa.ListArray:
        return lists_of(chunks, np.arange(len(chunks) + 1))

    def readable(self, units: pl.Series) -> pl.Series:
        return units.str.strip_prefix(" ")

    def pieces(self, ids: pa.ListArray) -> pa.ListArray:
        names = self._tokenizer.convert_ids_to_tokens(ids.flatten().to_pylist())
        return lists_of(pa.array(names, pa.string()), offsets_in(ids))


Encoder = RustEncoder | PythonEncoder


@functools.lru_cache(maxsize=4)
def encoder_for(staged: StagedTokenizer) -> Encoder:
    return RustEncoder(staged) if staged.engine else PythonEncoder(staged)


def encode(encoder: Encoder, texts: pa.Array, chunks: Chunks) -> pa.ListArray:
    if not encoder.cuts_at_spaces:
        return _whole_rows(encoder, texts)
    ids = join_lists(encoder.chunk_ids(chunks.distinct).take(chunks.indices), chunks.offsets)
    rows = chunks.rows_matching(JOINS_NEXT_CHUNK)
    return replace_rows(ids, rows, _whole_rows(encoder, texts.take(rows)))


def _whole_rows(encoder: Encoder, texts: pa.Array) -> pa.ListArray:
    rows = Chunks.cut(texts, at_spaces=False)
    return join_lists(encoder.whole_ids(rows.distinct).take(rows.indices), rows.offsets)

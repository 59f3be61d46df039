"""Gives the ids of texts, with no special tokens, exactly as the tokenizer would."""

import functools
import threading
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers.models import BPE, WordPiece

from ..engine.arrays import (
    distinct_of,
    id_lists,
    join_lists,
    lists_of,
    offsets_in,
    replace_rows,
    series,
    slices_of,
)
from .atoms import Atoms
from .cache import IdCache
from .chunks import LONG_CHUNK_BYTES, Chunks
from .engine import build_engine
from .pre_tokenizer import PreTokenizer
from .staged import HIDDEN, StagedTokenizer
from .structure import Structure, seams_of
from .word_piece import WordPieces

_BYTES_AT_ONCE, _LONG_BYTES_AT_ONCE = 1 << 16, 1 << 22
_LONG_UNIT_BYTES = 28
"""On average, with the eight of an offset. Shorter units are words, which atoms would not help."""
_CROWDING = 10
"""Long chunks stay out of the cache once they are a tenth of the bytes."""


class RustEncoder:
    """For a tokenizer that the `tokenizers` library runs."""

    def __init__(self, staged: StagedTokenizer) -> None:
        self.backend = build_engine(staged.engine_spec())
        self._staged = staged
        self.backend.encode_special_tokens = True
        self.structure = staged.structure
        pre_tokenizer = PreTokenizer(self.backend, staged.structure)
        self.units, self.readable = pre_tokenizer.units, pre_tokenizer.readable
        self.space_mark = pre_tokenizer.space_mark
        self._known_units = IdCache(self.unit_ids)
        self._known_atoms = IdCache(self._model_ids)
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
        structure = self.structure
        by_units = (
            structure.marks_each_call or structure.splits_like_gpt2 or structure.cuts_at_ideographs
        )
        if not by_units or not len(chunks):
            return self.whole_ids(chunks)
        return pa.concat_arrays(map(self._encode_chunks, slices_of(chunks, _LONG_BYTES_AT_ONCE)))

    def unit_ids(self, units: pa.Array) -> pa.ListArray:
        is_long = units.nbytes > _LONG_UNIT_BYTES * len(units) + _BYTES_AT_ONCE
        if not is_long or self._atoms is None:
            return self._model_ids(units)
        found = []
        for atoms, offsets in map(self._atoms.cut, slices_of(units, _LONG_BYTES_AT_ONCE)):
            distinct, indices = distinct_of(atoms)
            found.append(join_lists(self._known_atoms(distinct).take(indices), offsets))
        return pa.concat_arrays(found)

    def _model_ids(self, units: pa.Array) -> pa.ListArray:
        model = self.backend.model
        if isinstance(model, WordPiece) and WordPieces.suits(units, self._staged.size):
            return self._word_pieces.ids(units)
        return model_ids(model, units)

    @functools.cached_property
    def _word_pieces(self) -> WordPieces:
        return WordPieces(self._staged.engine_spec()["model"])

    @functools.cached_property
    def _atoms(self) -> Atoms | None:
        model = self._staged.engine_spec()["model"] if isinstance(self.backend.model, BPE) else None
        seams = model and seams_of(model)
        return Atoms(seams, model["vocab"]) if model and seams else None

    def pieces(self, ids: pa.ListArray) -> pa.ListArray:
        distinct, indices = distinct_of(ids.flatten())
        tokens = map(self.backend.id_to_token, distinct.to_pylist())
        names = pa.array((str(token).removesuffix(HIDDEN) for token in tokens), pa.string())
        return lists_of(names.take(indices), offsets_in(ids))

    def _encode_chunks(self, chunks: pa.Array) -> pa.ListArray:
        if not self.structure.added_words:
            return self._by_units(chunks)
        rows = np.flatnonzero(series(chunks).str.contains(self.structure.added_words))
        ids = self._by_units(replace_rows(chunks, rows, pa.repeat("", len(rows))))
        return replace_rows(ids, rows, self.whole_ids(chunks.take(rows)))

    def _by_units(self, chunks: pa.Array) -> pa.ListArray:
        units = self.units(chunks)
        distinct, indices = distinct_of(units.flatten())
        ids = self._known_units(distinct).take(indices)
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
        self.structure = staged.structure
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
    if not encoder.structure.cuts_at_spaces:
        return _whole_rows(encoder, texts)
    chunks = chunks.joined_after(encoder.structure.joins_next)
    ids = join_lists(encoder.chunk_ids(chunks.distinct).take(chunks.indices), chunks.offsets)
    rows = uncut_rows(texts, encoder.structure)
    return replace_rows(ids, rows, _whole_rows(encoder, texts.take(rows)))


def uncut_rows(texts: pa.Array, structure: Structure) -> np.ndarray:
    """Those that a tokenizer which cuts at spaces has to see whole all the same."""
    pattern = structure.whole_rows
    return np.flatnonzero(series(texts).str.contains(pattern)) if pattern else np.empty(0, int)


def _whole_rows(encoder: Encoder, texts: pa.Array) -> pa.ListArray:
    rows = Chunks.cut(texts, at_spaces=False)
    return join_lists(encoder.whole_ids(rows.distinct).take(rows.indices), rows.offsets)

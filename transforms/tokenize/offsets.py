"""Tokens with their places in the text, working out each distinct chunk once."""

import functools
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..engine.arrays import id_lists, lengths_in, lists_of, offsets_of
from .cache import IdCache
from .chunks import Chunks
from .encoder import RustEncoder, encoder_for, uncut_rows
from .staged import StagedTokenizer

_NUMBERS_PER_TOKEN = 4


class Tokens(NamedTuple):
    """Places count characters from the start of the first text, as if all texts were one."""

    ids: pa.ListArray
    starts: np.ndarray
    ends: np.ndarray
    opens_word: np.ndarray
    text_starts: np.ndarray


def tokens_of(texts: pa.Array, chunks: Chunks, staged: StagedTokenizer) -> Tokens:
    uncut, structure = np.arange(len(texts)), staged.structure
    if structure.cuts_at_spaces and not structure.marks_each_call:
        uncut, chunks = uncut_rows(texts, structure), chunks.joined_after(structure.joins_next)
    chunks = chunks.with_whole_rows(uncut, texts)
    described = _cache_for(staged)(chunks.distinct).take(chunks.indices)
    ids, starts, ends, opens = described.flatten().to_numpy().reshape(-1, _NUMBERS_PER_TOKEN).T
    counts = lengths_in(described) // _NUMBERS_PER_TOKEN
    chunk_starts = offsets_of(pc.utf8_length(chunks.distinct).to_numpy()[chunks.indices])
    shift = np.repeat(chunk_starts[:-1], counts)
    by_row = lists_of(np.ascontiguousarray(ids), offsets_of(counts)[chunks.offsets])
    return Tokens(by_row, starts + shift, ends + shift, opens > 0, chunk_starts[chunks.offsets])


@functools.lru_cache(maxsize=2)
def _cache_for(staged: StagedTokenizer) -> IdCache:
    encoder = encoder_for(staged)
    assert isinstance(encoder, RustEncoder)
    return IdCache(functools.partial(_describe, encoder))


def _describe(encoder: RustEncoder, chunks: pa.Array) -> pa.ListArray:
    rows = []
    for text in chunks.to_pylist():
        encoding = encoder.backend.encode(text, add_special_tokens=False)
        numbers: list[int] = []
        last = None
        for id, (start, end), word in zip(
            encoding.ids, encoding.offsets, encoding.word_ids, strict=True
        ):
            # The space in `ĠOslo` is no part of an entity.
            numbers += (id, end - len(text[start:end].lstrip()), end, word != last)
            last = word
        rows.append(numbers)
    return id_lists(rows)

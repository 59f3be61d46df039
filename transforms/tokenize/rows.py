"""Tokenizes a batch and notes what became of its rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine.arrays import lengths_in, offsets_in, owners, series
from ..engine.batch import POSITION, WHOLE_TEXT, Batch
from ..engine.findings import Findings
from ..engine.step import Step
from .chunks import Chunks
from .encoder import encode, encoder_for
from .figures import TokenFigures, TokenSample
from .frame import Frame
from .options import TokenizeOptions
from .packing import document_frame
from .staged import VOCABULARY_SIZE, StagedTokenizer
from .windows import Windows

_PADDED_TOKENS_AT_ONCE = 1 << 22
_FEW_BYTES = 4000
"""The tokenizer is done with so little text before its words have been looked up."""
_EXACT_LENGTHS = 1 << 10
"""Longer rows are counted in steps that grow with them, to keep the histogram small."""


def tokenizing_step(
    name: str, function: Callable[..., Batch], options: TokenizeOptions, *more: Any
) -> Step:
    """`function` takes the batch, the tokenizer, which is delivered, the options and `more`."""
    rows_at_once = None
    if options.padding != "none":  # It can make a part of short rows a hundred times its size.
        length = max(options.max_length or 1024, options.max_target_length or 0)
        rows_at_once = _PADDED_TOKENS_AT_ONCE // length + 1
    gives = ("input_ids", WHOLE_TEXT) if options.cuts_windows else ("input_ids",)
    return Step(name, function, (options, *more), gives=gives, rows_at_once=rows_at_once)


def tokenize_rows(batch: Batch, staged: StagedTokenizer, options: TokenizeOptions) -> Batch:
    ids = text_ids(batch, "text", staged)
    frame = (document_frame if options.keeps_documents_whole else Frame.of)(staged, options)
    if options.overflow == "whole":
        batch = replace(batch, metadata={VOCABULARY_SIZE: str(staged.size)})
    if not options.cuts_windows:
        return with_inputs(batch, ids, frame)
    windows = Windows.of(ids, frame.room, options.overlap, frame.truncates_left)
    return with_windows(batch, ids, frame, windows, staged)


def with_windows(
    batch: Batch, ids: pa.ListArray, frame: Frame, windows: Windows, staged: StagedTokenizer
) -> Batch:
    note_lengths(batch, "text", lengths_in(ids), lengths_in(ids), frame)
    return windows.spread(batch, staged).with_columns(input_columns(windows.cut(ids), frame))


def text_ids(batch: Batch, name: str, staged: StagedTokenizer) -> pa.ListArray:
    """A text column's ids, before truncation and special tokens."""
    encoder, texts = encoder_for(staged), batch[name]
    is_few = texts.nbytes < _FEW_BYTES
    ids = encoder.whole_ids(texts) if is_few else encode(encoder, texts, Chunks.of(batch, name))
    if not batch.keeps_all:
        note_ids(batch, name, staged, ids)
    return ids


def note_ids(batch: Batch, name: str, staged: StagedTokenizer, ids: pa.ListArray) -> None:
    values = ids.flatten().to_numpy()
    unknown = np.flatnonzero(values == staged.unk) if staged.unk is not None else values[:0]
    if name == batch.texts[0] and len(batch) and POSITION in batch.rows.column_names:
        _offer_sample(batch, name, staged, ids.slice(0, 500))
    texts, literal = series(batch[name]), "|".join(map(pl.escape_regex, staged.special_tokens))
    figures = TokenFigures(
        tokens=len(values),
        rows_with_unk=len(np.unique(owners(offsets_in(ids), unknown))),
        rows_with_literal_special_tokens=int(texts.str.contains(literal).sum()) if literal else 0,
    )
    batch.findings.add(figures, name)


def _offer_sample(batch: Batch, name: str, staged: StagedTokenizer, ids: pa.ListArray) -> None:
    """For the report: a short row with as many new ids as can be."""
    new = np.flatnonzero(ids.flatten().to_numpy() >= (staged.first_new_id or staged.size))
    scores = np.bincount(owners(offsets_in(ids), new), minlength=len(ids))
    scores = np.where((lengths_in(ids) >= 8) & (lengths_in(ids) <= 24), np.minimum(scores, 5), -1)
    row = int(np.argmax(scores))
    example = (-int(scores[row]), int(batch.numbers(POSITION)[row]), batch[name][row].as_py())
    batch.findings.add(TokenSample(offered=[example]))


def show_sample(findings: Findings, before: StagedTokenizer, after: StagedTokenizer) -> Findings:
    """Adds the best sample's tokens, before and after extension."""
    shown = Findings.merge([findings])
    for _, _, text in findings.get(TokenSample).offered[:1]:
        stages = [after] if after.is_dictionary or after == before else [before, after]
        shown.add(TokenSample(tokens=[tuple(tuple(token_texts(text, stage)) for stage in stages)]))
    return shown


def token_texts(text: str, staged: StagedTokenizer) -> list[str]:
    encoder = encoder_for(staged)
    pieces = encoder.pieces(encoder.whole_ids(pa.array([text], pa.large_string()))).flatten()
    return encoder.readable(pl.Series(pieces)).to_list()


def with_inputs(batch: Batch, ids: pa.ListArray, frame: Frame) -> Batch:
    note_truncation(batch, batch.texts[0], ids, frame)
    return batch.with_columns(input_columns(ids, frame))


def input_columns(ids: pa.ListArray, frame: Frame) -> dict[str, pa.ListArray]:
    mask = {} if frame.pad is None else {"attention_mask": frame.mask(ids)}
    return {"input_ids": frame(ids), **mask}


def note_truncation(batch: Batch, name: str, ids: pa.ListArray, frame: Frame) -> None:
    lengths = lengths_in(ids).astype(np.int64)
    note_lengths(batch, name, lengths, np.minimum(lengths, frame.room), frame)


def note_lengths(
    batch: Batch, name: str, lengths: np.ndarray, kept: np.ndarray, frame: Frame
) -> None:
    """`kept` is the number of each row's tokens that are written."""
    if batch.keeps_all:
        return
    framed = lengths.astype(np.int64) + len(frame.before) + len(frame.after)
    step = 1 << np.log2(np.maximum(framed // (_EXACT_LENGTHS // 2), 1)).astype(np.int64)
    figures = TokenFigures(
        rows_truncated=int(np.count_nonzero(lengths - kept)),
        tokens_truncated=(lengths - kept).sum(),
        lengths=Counter(dict(pl.Series(framed // step * step).value_counts().iter_rows())),
    )
    batch.findings.add(figures, name)

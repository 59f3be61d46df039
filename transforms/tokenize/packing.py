"""Packs documents end to end into blocks of one length, for language-model training."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ..engine.arrays import lists_of, offsets_in, owners, whole
from ..engine.errors import InputError
from ..engine.findings import Findings
from .figures import PackingFigures
from .frame import Frame, length_limit
from .options import TokenizeOptions
from .staged import StagedTokenizer

MAX_BLOCK_LENGTH = 1 << 20


def document_frame(staged: StagedTokenizer, options: TokenizeOptions) -> Frame:
    """Nothing is truncated. GPT-2 adds no token of its own, so its documents get end-of-text."""
    frame = replace(Frame.of(staged, options), max_length=None, pad=None)
    needs_end = options.special_tokens and not frame.after and staged.eos is not None
    return replace(frame, after=(staged.eos or 0,)) if needs_end else frame


def packer(
    staged: StagedTokenizer, options: TokenizeOptions
) -> Callable[[pa.Table, Findings], pa.Table] | None:
    if not options.pack:
        return None
    length = length_limit(staged, options)
    if not length or length > MAX_BLOCK_LENGTH:
        raise InputError("tokenize.pack needs the blocks' length. Set tokenize.max_length.")
    return partial(pack, length=length, pad=staged.padding)


def pack(documents: pa.Table, findings: Findings, length: int, pad: int) -> pa.Table:
    """The last block is padded, not dropped. `seq_lengths` gives each document's share of a block."""
    ids = whole(documents["input_ids"])
    values, starts = ids.flatten().to_numpy(), offsets_in(ids)
    edges = np.arange(0, len(values) + length, length)
    padding = edges[-1] - len(values)
    cuts = np.union1d(starts, edges[:-1])
    by_block = np.searchsorted(cuts[:-1], edges)
    sources = documents.select(["source_file", "source_row"]).take(owners(starts, cuts[:-1]))
    findings.add(PackingFigures(blocks=len(edges) - 1, tokens=len(values), padding=padding))
    return pa.table(
        {
            "input_ids": lists_of(np.pad(values, (0, padding), constant_values=pad), edges),
            "attention_mask": lists_of(np.pad(np.ones(len(values), np.int8), (0, padding)), edges),
            "seq_lengths": lists_of(np.diff(cuts).astype(np.int32), by_block),
            "source_files": lists_of(whole(sources["source_file"]), by_block),
            "source_rows": lists_of(whole(sources["source_row"]), by_block),
        }
    )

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
    end = staged.end_of_document
    if end is None and options.overflow == "whole":
        raise InputError("This tokenizer has no token to end a document. Give it an eos_token.")
    needs_end = options.special_tokens or options.overflow == "whole"
    return (
        replace(frame, after=(end,)) if needs_end and not frame.after and end is not None else frame
    )


class Packer:
    """For one shard. `seq_lengths` gives each document's share of a block."""

    def __init__(self, length: int, pad: int) -> None:
        self._length, self._pad = length, pad
        self._rest: pa.Table | None = None

    def full_blocks(self, documents: pa.Table, findings: Findings) -> pa.Table:
        """What does not fill a block waits for the next documents."""
        documents = documents.select(["input_ids", "source_file", "source_row"])
        documents = pa.concat_tables([self._rest, documents]) if self._rest else documents
        ids = whole(documents["input_ids"])
        starts = offsets_in(ids)
        used = starts[-1] - starts[-1] % self._length
        first = int(owners(starts, used))
        rest = lists_of(ids.flatten()[used:], np.maximum(starts[first:] - used, 0))
        self._rest = documents[first:].set_column(0, "input_ids", rest)
        return self._blocks(documents, used, findings)

    def last_block(self, findings: Findings) -> pa.Table | None:
        """It is padded, not dropped."""
        if not self._rest:
            return None
        return self._blocks(self._rest, offsets_in(whole(self._rest["input_ids"]))[-1], findings)

    def _blocks(self, documents: pa.Table, tokens: int, findings: Findings) -> pa.Table:
        ids = whole(documents["input_ids"])
        values, starts = ids.flatten().to_numpy()[:tokens], offsets_in(ids)
        edges = np.arange(0, tokens + self._length, self._length)
        padding = edges[-1] - tokens
        cuts = np.union1d(np.minimum(starts, tokens), edges[:-1])
        by_block = np.searchsorted(cuts[:-1], edges)
        sources = documents.drop_columns("input_ids").take(owners(starts, cuts[:-1]))
        findings.add(PackingFigures(blocks=len(edges) - 1, tokens=tokens, padding=padding))
        return pa.table(
            {
                "input_ids": lists_of(
                    np.pad(values, (0, padding), constant_values=self._pad), edges
                ),
                "attention_mask": lists_of(np.pad(np.ones(tokens, np.int8), (0, padding)), edges),
                "seq_lengths": lists_of(np.diff(cuts).astype(np.int32), by_block),
                "source_files": lists_of(whole(sources["source_file"]), by_block),
                "source_rows": lists_of(whole(sources["source_row"]), by_block),
            }
        )


def packer(staged: StagedTokenizer, options: TokenizeOptions) -> Callable[[], Packer] | None:
    if not options.pack:
        return None
    length = length_limit(staged, options)
    if not length or length > MAX_BLOCK_LENGTH:
        raise InputError("tokenize.pack needs the blocks' length. Set tokenize.max_length.")
    return partial(Packer, length, staged.padding)

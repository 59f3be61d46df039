"""Turns spans into a BIO label for each token."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..engine.arrays import lists_of, offsets_in, ranges
from ..engine.batch import ANNOTATIONS, Batch
from ..engine.checkpoint import Checkpoint
from ..engine.part import Part
from ..engine.step import PendingSteps
from ..tokenize.chunks import Chunks
from ..tokenize.frame import IGNORED, Frame
from ..tokenize.options import TokenizeOptions
from ..tokenize.rows import note_ids, with_inputs
from ..tokenize.staged import StagedTokenizer
from .offsets import Tokens, tokens_of
from .options import NerOptions
from .table import ENTITIES, IS_LIVE, flatten, mark, nest


def label_names(part: Part, pending: PendingSteps, _: Checkpoint) -> frozenset[str]:
    return frozenset(flatten(pending.load(part)[ANNOTATIONS]).filter(IS_LIVE)["label"].unique())


def label_tokens(
    batch: Batch,
    delivered: tuple[StagedTokenizer, Sequence[str]],
    tokenize: TokenizeOptions,
    options: NerOptions,
) -> Batch:
    """Is delivered the tokenizer, and the entity types of the whole corpus, sorted."""
    staged, names = delivered
    chunks, frame = Chunks.of(batch, "text"), Frame.of(staged, tokenize)
    tokens = tokens_of(batch["text"], chunks, staged)
    note_ids(batch, "text", staged, tokens.ids)
    spans = fit_to_tokens(flatten(batch[ANNOTATIONS]), tokens, options.cut_tokens)

    bounds, rows = offsets_in(tokens.ids), spans["row"].to_numpy()
    is_truncated = spans["last"].to_numpy() - bounds[rows] > frame.room
    if frame.truncates_left:
        is_truncated = bounds[rows + 1] - spans["first"].to_numpy() > frame.room
    spans = mark(spans, "changed", is_truncated, "truncated")

    labels = np.zeros(len(tokens.starts), np.int32)
    live, lost = spans.filter(IS_LIVE), spans.filter(~IS_LIVE)
    labels[ranges(lost["first"].to_numpy(), lost["tokens"].to_numpy())] = IGNORED
    begins = 2 * live["label"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32) + 1
    firsts, counts = live["first"].to_numpy(), live["tokens"].to_numpy()
    labels[ranges(firsts, counts)] = np.repeat(begins + 1, counts)
    if not options.label_later_subwords:
        labels[~tokens.opens_word] = IGNORED
    labels[firsts] = begins
    return with_inputs(batch, tokens.ids, frame).with_columns(
        {
            "labels": frame.filled_with(IGNORED, pad=IGNORED)(lists_of(labels, bounds)),
            "entities": nest(live, len(batch), ENTITIES),
            ANNOTATIONS: nest(spans, len(batch)),
        }
    )


def fit_to_tokens(spans: pl.DataFrame, tokens: Tokens, cut_tokens: str) -> pl.DataFrame:
    """Adds each span's `first` token, its number of `tokens` and the one after its `last`."""
    shift = tokens.text_starts[spans["row"].to_numpy()]
    starts, ends = spans["start"].to_numpy() + shift, spans["end"].to_numpy() + shift
    firsts = np.searchsorted(np.maximum.accumulate(tokens.ends), starts, side="right")
    lasts = np.searchsorted(np.maximum.accumulate(tokens.starts), ends)
    lasts = np.where(ends > starts, np.maximum(lasts, firsts), firsts)
    spans = spans.with_columns(first=firsts, last=lasts, tokens=lasts - firsts)
    spans = mark(spans, "lost", lasts == firsts, "no_token")
    cuts = (np.append(tokens.starts, 0)[firsts] < starts) | (
        np.append(tokens.ends, 0)[lasts - 1] > ends
    )
    spans = mark(spans, "changed" if cut_tokens == "expand" else "lost", cuts, "cuts_token")

    live = np.flatnonzero(spans["lost"] == "")
    shares = np.zeros(len(spans), bool)
    if (firsts[live[1:]] < lasts[live[:-1]]).any():
        taken = 0
        for index in live.tolist():
            shares[index] = firsts[index] < taken
            taken = taken if shares[index] else lasts[index]
    return mark(spans, "lost", shares, "shares_token")

"""Turns spans into a BIO label for each token."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..engine.arrays import lists_of, offsets_in, ranges
from ..engine.batch import ANNOTATIONS, Batch
from ..engine.checkpoint import Checkpoint
from ..engine.part import Part
from ..engine.step import PendingSteps, Step
from ..tokenize.chunks import Chunks
from ..tokenize.frame import IGNORED, Frame
from ..tokenize.offsets import Tokens, tokens_of
from ..tokenize.options import TokenizeOptions
from ..tokenize.rows import note_ids, with_inputs, with_windows
from ..tokenize.staged import StagedTokenizer
from ..tokenize.windows import Windows
from .options import NerOptions
from .table import ENTITIES, IS_LIVE, flatten, mark, nest
from .windows import entities_of_windows, spans_in_windows


def label_names(part: Part, pending: PendingSteps, _: Checkpoint) -> frozenset[str]:
    return frozenset(flatten(pending.load(part)[ANNOTATIONS]).filter(IS_LIVE)["label"].unique())


def entity_listing_step(tags: Sequence[str]) -> Step:
    """For a run with no tokenizer. `tags` are empty unless they are fixed."""
    return Step("list entities", _list_entities, (tags,), gives=("entities",))


def _list_entities(batch: Batch, tags: Sequence[str]) -> Batch:
    spans = flatten(batch[ANNOTATIONS])
    return _with_spans(batch, _of_known_types(spans, tags) if tags else spans)


def _of_known_types(spans: pl.DataFrame, tags: Sequence[str]) -> pl.DataFrame:
    return mark(spans, "lost", ~("B-" + pl.col("label")).is_in(tags), "unknown_label")


def _with_spans(batch: Batch, spans: pl.DataFrame) -> Batch:
    entities = nest(spans.filter(IS_LIVE), len(batch), ENTITIES)
    return batch.with_columns({"entities": entities, ANNOTATIONS: nest(spans, len(batch))})


def label_tokens(
    batch: Batch,
    delivered: tuple[StagedTokenizer, Sequence[str]],
    tokenize: TokenizeOptions,
    options: NerOptions,
) -> Batch:
    """Is delivered the tokenizer, and the list of the whole corpus's tags."""
    staged, tags = delivered
    chunks, frame = Chunks.of(batch, "text"), Frame.of(staged, tokenize)
    tokens = tokens_of(batch["text"], chunks, staged)
    note_ids(batch, "text", staged, tokens.ids)
    spans = _of_known_types(flatten(batch[ANNOTATIONS]), tags)
    spans = fit_to_tokens(spans, tokens, options.cut_tokens)
    bounds, rows = offsets_in(tokens.ids), spans["row"].to_numpy()
    labels = lists_of(_labels_of(spans, tokens, tags, options), bounds)
    label_frame = frame.filled_with(IGNORED, pad=IGNORED)

    if tokenize.cuts_windows:
        windows = Windows.of(tokens.ids, frame.room, tokenize.overlap, frame.truncates_left)
        spans, pieces = spans_in_windows(spans, windows, bounds)
        batch = batch.with_columns({ANNOTATIONS: nest(spans, len(batch))})
        batch = with_windows(batch, tokens.ids, frame, windows, staged)
        entities = entities_of_windows(pieces, batch)
        return batch.with_columns(
            {"labels": label_frame(windows.cut(labels)), "entities": entities}
        )
    is_truncated = spans["last"].to_numpy() - bounds[rows] > frame.room
    if frame.truncates_left:
        is_truncated = bounds[rows + 1] - spans["first"].to_numpy() > frame.room
    batch = with_inputs(batch, tokens.ids, frame).with_columns({"labels": label_frame(labels)})
    return _with_spans(batch, mark(spans, "changed", is_truncated, "truncated"))


def _labels_of(
    spans: pl.DataFrame, tokens: Tokens, tags: Sequence[str], options: NerOptions
) -> np.ndarray:
    labels = np.full(len(tokens.starts), tags.index("O"), np.int32)
    live, lost = spans.filter(IS_LIVE), spans.filter(~IS_LIVE)
    labels[ranges(lost["first"].to_numpy(), lost["tokens"].to_numpy())] = IGNORED
    begins, insides = (
        (place + live["label"]).cast(pl.Enum(tags)).to_physical().to_numpy()
        for place in ("B-", "I-")
    )
    firsts, counts = live["first"].to_numpy(), live["tokens"].to_numpy()
    labels[ranges(firsts, counts)] = np.repeat(insides, counts)
    if not options.label_later_subwords:
        labels[~tokens.opens_word] = IGNORED
    labels[firsts] = begins
    return labels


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

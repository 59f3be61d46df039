"""Exact copies: parts send their keys to buckets, and buckets answer with what came earlier."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine import exchange
from ..engine.batch import KEPT_POSITION, POSITION, Batch
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.exchange import Block
from ..engine.findings import EXAMPLES_KEPT, Findings
from ..engine.part import Part
from ..engine.step import PendingSteps, Step
from ..read.values import comparable, python_values
from .figures import DuplicateFigures, HeldOutFigures
from .keys import KEY_HIGH, KEY_LOW, first_with_same_key, hash_values
from .stored import KEY_COLUMNS, StoredKeys


def send_keys(
    part: Part, pending: PendingSteps, checkpoint: Checkpoint, compared: str | None
) -> Saved:
    """A part sends each key once, so that a million copies of a post make no hot key."""
    batch = pending.load(part)
    firsts = _firsts_in_part(batch)
    high, low = batch.numbers(KEY_HIGH), batch.numbers(KEY_LOW)
    sent = np.flatnonzero((firsts == np.arange(len(batch))) & ((high | low) != 0))
    table = pa.table(
        {
            "high": high[sent],
            "low": low[sent],
            "position": batch.numbers(POSITION)[sent],
            "copies": np.bincount(firsts)[sent].astype(np.int32),
            **({"value": hash_values(batch[compared])[sent]} if compared else {}),
        }
    )
    buckets = exchange.buckets_of(high[sent], checkpoint.layout.buckets)
    blocks = exchange.scatter(table, buckets, checkpoint, f"keys-{part.index}")
    return replace(checkpoint.save(part, batch), blocks=blocks)


def _firsts_in_part(batch: Batch) -> np.ndarray:
    high, low, rows = batch.numbers(KEY_HIGH), batch.numbers(KEY_LOW), np.arange(len(batch))
    return np.where(high | low, first_with_same_key(high, low, rows), rows)


def answer_bucket(
    bucket: tuple[int, list[Block]], checkpoint: Checkpoint, earlier: Sequence[StoredKeys]
) -> Saved:
    """Tells parts of their rows that came second, and of the most copied ones that came first."""
    number, blocks = bucket
    keys = pl.DataFrame(exchange.gather(blocks))
    positions = keys["position"].to_numpy()
    firsts = first_with_same_key(keys["high"].to_numpy(), keys["low"].to_numpy(), positions)
    copies = np.bincount(firsts, keys["copies"].to_numpy(), len(keys)).astype(np.int64)
    copied = np.flatnonzero(copies > 1)
    most_copied = copied[np.lexsort((positions[copied], -copies[copied]))[:EXAMPLES_KEPT]]
    answered = firsts != np.arange(len(keys))
    answered[most_copied] = True

    answers = keys.with_columns(
        first=positions[firsts],
        copies=copies,
        answered=answered,
        value=keys["value"].gather(firsts) if "value" in keys.columns else pl.lit(0, pl.UInt64),
    )
    distinct = keys["high", "low"].filter(firsts == np.arange(len(keys)))
    found = [_matches(distinct, stored, number, checkpoint.layout.buckets) for stored in earlier]
    seen = pl.concat([_NO_MATCHES, *(frame for frames in found for frame in frames)])
    findings = Findings()
    for name in {stored.name for stored in earlier if stored.test_set_rows is not None}:
        matched = keys.join(seen.filter(detail=name), on=["high", "low"], how="semi")
        findings.add(HeldOutFigures(matched=int(matched["copies"].sum())), name)
    answers = answers.join(
        seen.unique(["high", "low"], keep="first"), on=["high", "low"], how="left"
    ).filter(pl.col("answered") | pl.col("detail").is_not_null())
    parts = checkpoint.layout.parts_of(answers["position"].to_numpy())
    table = answers.drop("high", "low", "answered").to_arrow()
    replies = exchange.scatter(table, parts, checkpoint, f"answers-{number}")
    return Saved(findings=findings, blocks=replies)


_NO_MATCHES = pl.DataFrame(
    schema={
        "high": pl.UInt64,
        "low": pl.UInt64,
        "kept_file": pl.String,
        "kept_row": pl.Int64,
        "detail": pl.String,
    }
)


def _matches(
    own: pl.DataFrame, stored: StoredKeys, bucket: int, buckets: int
) -> Iterable[pl.DataFrame]:
    names = dict(zip(KEY_COLUMNS, _NO_MATCHES.columns, strict=False))
    for table in stored.read(bucket, buckets):
        frame = pl.DataFrame(table).rename(names, strict=False)
        halves = [name for name in ("high", "low") if name in frame.columns]
        found = frame.join(own, on=halves, maintain_order="left")
        found = found.with_columns(pl.col("kept_file").cast(pl.String), detail=pl.lit(stored.name))
        yield found.select(_NO_MATCHES.columns)


def dropping_step(compared: str | None, drop_all: bool) -> Step:
    """It is delivered the buckets' answers. With none, it finds the copies within the batch."""
    return Step(
        "drop copies", _drop_copies, (compared, drop_all), needs=(KEY_HIGH,), quotes_text=True
    )


def _drop_copies(batch: Batch, blocks: list[Block], compared: str | None, drop_all: bool) -> Batch:
    """Without `drop_all`, a copy goes only where its `compared` value is not the first copy's."""
    positions, firsts = batch.numbers(POSITION), _firsts_in_part(batch)
    values = hash_values(batch[compared]) if compared else np.zeros(len(batch), np.uint64)
    kept_positions, kept_values = positions.copy(), values.copy()
    seen_in = np.full(len(batch), -1)
    if blocks:
        answers = exchange.gather(blocks)
        rows = np.searchsorted(positions, answers["position"].to_numpy())
        kept_positions[rows], kept_values[rows] = answers["first"], answers["value"]
        seen_in[rows] = np.where(answers["detail"].is_valid(), np.arange(len(rows)), -1)
        _show_most_copied(batch, rows, answers["copies"].to_numpy())
    kept_positions, kept_values, seen_in = (
        a[firsts] for a in (kept_positions, kept_values, seen_in)
    )

    is_copy = (kept_positions != positions) & (seen_in < 0)
    disagrees = is_copy & (kept_values != values)
    if drop_all and compared:
        _show_disagreements(batch, np.flatnonzero(disagrees), kept_positions, compared)
    if len(seen := np.flatnonzero(seen_in >= 0)):
        match = answers.take(seen_in[seen])
        names = ("kept_file", "kept_row", "detail")
        batch = batch.drop(seen, "seen_before", **{n: match[n].combine_chunks() for n in names})
    copies = np.flatnonzero((is_copy if drop_all else disagrees)[seen_in < 0])
    reason = "duplicate" if drop_all else "copy_in_other_split"
    return batch.drop(copies, reason, **{KEPT_POSITION: kept_positions[seen_in < 0][copies]})


def _show_most_copied(batch: Batch, rows: np.ndarray, copies: np.ndarray) -> None:
    positions, texts = batch.numbers(POSITION), batch[batch.texts[0]]
    examples = [
        (-int(count), int(positions[row]), texts[row].as_py())
        for row, count in zip(rows[copies > 1], copies[copies > 1], strict=True)
    ]
    batch.findings.add(DuplicateFigures(most_copied=examples))


def _show_disagreements(batch: Batch, rows: np.ndarray, kept: np.ndarray, compared: str) -> None:
    shown = rows[:EXAMPLES_KEPT]
    positions = batch.numbers(POSITION)[shown]
    examples = zip(
        positions.tolist(),
        batch.describe(positions),
        batch.describe(kept[shown]),
        batch[batch.texts[0]].take(shown).to_pylist(),
        map(comparable, python_values(batch[compared].take(shown))),
        strict=True,
    )
    batch.findings.add(DuplicateFigures(disagreeing=len(rows), disagreements=list(examples)))

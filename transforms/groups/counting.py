"""Parts send their counts of each value to buckets. Those answer with the value's total, and with the
number of its rows in earlier parts. So a row's number does not depend on how the input was cut.
"""

from collections.abc import Callable
from dataclasses import replace

import polars as pl
import pyarrow as pa

from ..dedup.keys import hash_texts
from ..engine import exchange
from ..engine.batch import Batch
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.exchange import Addressed, Block
from ..engine.part import Part
from ..engine.step import PendingSteps
from ..read.values import comparable, distinct_texts

Grouping = Callable[[Batch], pl.DataFrame]
"""Gives the `row` and the `value` of each row that is to be numbered."""
NO_VALUE = hash_texts([""])[0]


def values_of(column: pa.Array) -> pl.DataFrame:
    """Hashes, which are alike whatever the letter case and the spaces around a value."""
    texts, which = distinct_texts(column)
    values = hash_texts(comparable(text.strip()).casefold() for text in texts)[which]
    return pl.DataFrame({"value": values}).with_row_index("row")


def send_counts(
    part: Part, pending: PendingSteps, checkpoint: Checkpoint, grouping: Grouping
) -> Saved:
    batch = pending.load(part)
    counts = grouping(batch).group_by("value").len().cast({"len": pl.Int64})
    buckets = exchange.buckets_of(counts["value"].to_numpy(), checkpoint.layout.buckets)
    table = counts.with_columns(part=part.index).to_arrow()
    blocks = exchange.scatter(table, buckets, checkpoint, f"counts-{part.index}")
    return replace(checkpoint.save(part, batch), blocks=blocks)


def answer_counts(bucket: tuple[int, list[Block]], checkpoint: Checkpoint, least: int) -> Addressed:
    counts, rows = pl.DataFrame(exchange.gather(bucket[1])), pl.col("len")
    counts = counts.filter(rows.sum().over("value") >= least).sort("part")
    answers = counts.select(
        "value", earlier=(rows.cum_sum() - rows).over("value"), total=rows.sum().over("value")
    )
    parts = counts["part"].to_numpy()
    return exchange.scatter(answers.to_arrow(), parts, checkpoint, f"totals-{bucket[0]}")


def numbered(rows: pl.DataFrame, answers: list[Block]) -> pl.DataFrame:
    """Adds each row's `number` among all rows of its value, from 0, and their `total`.

    Rows whose value is too rare to be answered are left out.
    """
    if not answers:
        return rows.clear().with_columns(number=pl.lit(0, pl.Int64), total=pl.lit(0, pl.Int64))
    rows = rows.with_columns(number=pl.int_range(pl.len()).over("value"))
    rows = rows.join(pl.DataFrame(exchange.gather(answers)), on="value", maintain_order="left")
    return rows.with_columns(number=pl.col("earlier") + pl.col("number"))

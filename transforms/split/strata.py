"""Stratified splits: the rows of each value of a column get the shares exactly.

Parts send their counts of each value to buckets, which answer with the value's total and with the
number of its rows in earlier parts. A row's number among its like then decides, however the input was cut.
"""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from ..dedup.keys import hash_texts
from ..engine import exchange
from ..engine.arrays import mix
from ..engine.batch import Batch, needed_column
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.exchange import Addressed, Block
from ..engine.part import Part
from ..engine.step import PendingSteps, Step
from ..read.values import comparable, distinct_texts
from .plan import SplitPlan
from .rows import SPLIT, is_drawn, with_splits

_GOLDEN = (math.sqrt(5) - 1) / 2


def _strata(batch: Batch, plan: SplitPlan) -> pl.DataFrame:
    """Values are alike whatever their letter case and the spaces around them, as labels are."""
    texts, which = distinct_texts(batch.input_column(str(plan.options.stratify_by)))
    values = hash_texts(comparable(text.strip()).casefold() for text in texts)[which]
    return pl.DataFrame({"value": values}).with_row_index("row").filter(is_drawn(batch, plan))


def send_counts(
    part: Part, pending: PendingSteps, checkpoint: Checkpoint, plan: SplitPlan
) -> Saved:
    batch = pending.load(part)
    counts = _strata(batch, plan).group_by("value").len().cast({"len": pl.Int64})
    buckets = exchange.buckets_of(counts["value"].to_numpy(), checkpoint.layout.buckets)
    table = counts.with_columns(part=part.index).to_arrow()
    blocks = exchange.scatter(table, buckets, checkpoint, f"counts-{part.index}")
    return replace(checkpoint.save(part, batch), blocks=blocks)


def answer_counts(bucket: tuple[int, list[Block]], checkpoint: Checkpoint) -> Addressed:
    counts, rows = pl.DataFrame(exchange.gather(bucket[1])).sort("part"), pl.col("len")
    answers = counts.select(
        "value", earlier=(rows.cum_sum() - rows).over("value"), total=rows.sum().over("value")
    )
    parts = counts["part"].to_numpy()
    return exchange.scatter(answers.to_arrow(), parts, checkpoint, f"totals-{bucket[0]}")


def stratifying_step(plan: SplitPlan) -> Step:
    needs = (needed_column(str(plan.options.stratify_by)),)
    return Step("stratify", _stratify, (plan,), needs=needs, gives=(SPLIT,))


def _stratify(batch: Batch, blocks: list[Block], plan: SplitPlan) -> Batch:
    names, drawn = sorted(plan.options.shares), np.zeros(len(batch), int)
    if blocks:
        rows = _strata(batch, plan).with_columns(number=pl.int_range(pl.len()).over("value"))
        rows = rows.join(pl.DataFrame(exchange.gather(blocks)), on="value")
        totals, which = np.unique(rows["total"].to_numpy(), return_inverse=True)
        salts = mix(rows["value"].to_numpy() ^ mix(np.array([plan.options.seed + 1], np.uint64)))
        numbers = (rows["earlier"] + rows["number"]).to_numpy()
        places = _shuffled(numbers, totals, which, salts)
        shares = np.array([plan.options.shares[name] for name in names])
        ends = np.array([np.cumsum(_quotas(total, shares)) for total in totals])
        drawn[rows["row"].to_numpy()] = (places[:, None] >= ends[which]).sum(axis=1)
    return with_splits(batch, plan, drawn, names)


def _shuffled(
    numbers: np.ndarray, totals: np.ndarray, which: np.ndarray, salts: np.ndarray
) -> np.ndarray:
    """Gives each number below its total another. Steps of the golden ratio spread neighbours evenly."""
    steps = np.array([_step_for(int(total)) for total in totals], np.uint64)[which]
    sizes = totals.astype(np.uint64)[which]
    return ((numbers.astype(np.uint64) * steps % sizes + salts % sizes) % sizes).astype(np.int64)


def _step_for(total: int) -> int:
    """It shares no factor with the total, so that no place is met twice."""
    return next(
        step for step in range(int(total * _GOLDEN), 2 * total) if math.gcd(step, total) == 1
    )


def _quotas(total: int, shares: np.ndarray) -> np.ndarray:
    """7 rows in the shares [0.5, 0.3, 0.2] -> [4, 2, 1]: the largest remainders get one more."""
    exact = total * shares / shares.sum()
    quotas = np.floor(exact).astype(np.int64)
    quotas[np.argsort(quotas - exact, kind="stable")[: total - quotas.sum()]] += 1
    return quotas

"""Stratified splits: the rows of each value of a column get the shares exactly."""

import math

import numpy as np
import polars as pl

from ..engine.arrays import seeded
from ..engine.batch import Batch, needed_column
from ..engine.exchange import Block
from ..engine.step import Step
from ..groups.counting import numbered, values_of
from .plan import SplitPlan
from .rows import SPLIT, is_drawn, with_splits

_GOLDEN = (math.sqrt(5) - 1) / 2


def strata_of(plan: SplitPlan, batch: Batch) -> pl.DataFrame:
    column = batch.input_column(str(plan.options.stratify_by))
    return values_of(column).filter(is_drawn(batch, plan))


def stratifying_step(plan: SplitPlan) -> Step:
    needs = (needed_column(str(plan.options.stratify_by)),)
    return Step("stratify", _stratify, (plan,), needs=needs, gives=(SPLIT,))


def _stratify(batch: Batch, blocks: list[Block], plan: SplitPlan) -> Batch:
    names, drawn = sorted(plan.options.shares), np.zeros(len(batch), int)
    if blocks:
        rows = numbered(strata_of(plan, batch), blocks)
        totals, which = np.unique(rows["total"].to_numpy(), return_inverse=True)
        salts = seeded(rows["value"].to_numpy(), plan.options.seed)
        places = _shuffled(rows["number"].to_numpy(), totals, which, salts)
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

"""Each filter names a reason and the rows that fail; `filter_rows` does the dropping."""

import numpy as np

from ..engine.arrays import series
from ..engine.batch import Batch, needed_column
from ..engine.step import Step
from .options import FILTERS, FilterOptions


def filtering_step(options: FilterOptions) -> Step:
    needs = tuple(map(needed_column, options.input_columns()))
    return Step("filter", filter_rows, (options,), needs=needs, quotes_text=True)


def filter_rows(batch: Batch, options: FilterOptions) -> Batch:
    sides, remains = [series(batch[name]) for name in batch.texts], np.ones(len(batch), bool)
    verdicts = [found for kind in FILTERS for found in kind.verdicts(options, batch, sides)]
    for reason, detail, fails in verdicts:
        failing = fails.to_numpy()
        batch = batch.drop(np.flatnonzero(failing[remains]), reason, detail=detail)
        remains &= ~failing
    return batch

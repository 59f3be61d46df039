"""Each filter names a reason and the rows that fail; `filter_rows` does the dropping."""

import numpy as np

from ..clean.masks import without_masks
from ..engine.arrays import series
from ..engine.batch import Batch, needed_column
from ..engine.step import Step
from .base import Side
from .options import FILTERS, FilterOptions


def filtering_step(options: FilterOptions, masks: tuple[str, ...] = ()) -> Step:
    needs = tuple(map(needed_column, options.input_columns()))
    return Step("filter", filter_rows, (options, masks), needs=needs, quotes_text=True)


def filter_rows(batch: Batch, options: FilterOptions, masks: tuple[str, ...] = ()) -> Batch:
    columns, remains = [series(batch[name]) for name in batch.texts], np.ones(len(batch), bool)
    sides = [Side(texts, without_masks(texts, masks)) for texts in columns]
    verdicts = [found for kind in FILTERS for found in kind.verdicts(options, batch, sides)]
    for reason, detail, fails in verdicts:
        failing = fails.to_numpy()
        batch = batch.drop(np.flatnonzero(failing[remains]), reason, detail=detail)
        remains &= ~failing
    return batch

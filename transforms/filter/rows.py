"""Each filter names a reason and the rows that fail; `filter_rows` does the dropping."""

from typing import cast

import numpy as np

from ..clean.masks import without_masks
from ..engine.arrays import series
from ..engine.batch import Batch, needed_column
from ..engine.step import Step
from ..language.rows import Wanted, language_step
from ..read.word_lists import listed_words
from .base import Side
from .options import FILTERS, FilterOptions
from .spam import TAG_SHARE, tag_shares


def with_blocked_words_of_files(options: FilterOptions) -> FilterOptions:
    words = tuple(row.word for given in options.words for row in listed_words(given))
    return cast(FilterOptions, options.model_copy(update={"words": words}))


def steps_before_cleaning(options: FilterOptions) -> list[Step]:
    return (
        [Step("count tags", _count_tags, gives=(TAG_SHARE,))] if options.max_tag_share < 1 else []
    )


def _count_tags(batch: Batch) -> Batch:
    return batch.with_columns({TAG_SHARE: tag_shares(series(batch[batch.texts[0]])).to_arrow()})


def filtering_steps(options: FilterOptions, masks: tuple[str, ...]) -> list[Step]:
    """Languages come last, since they cost most."""
    needs = tuple(map(needed_column, options.input_columns()))
    drops_unknown = options.unknown_language == "drop"
    return [
        Step("filter", filter_rows, (options, masks), needs=needs, quotes_text=True),
        language_step(Wanted(options.languages, drops_unknown, options.language_columns, masks)),
    ]


def filter_rows(batch: Batch, options: FilterOptions, masks: tuple[str, ...] = ()) -> Batch:
    columns, remains = [series(batch[name]) for name in batch.texts], np.ones(len(batch), bool)
    sides = [Side(texts, without_masks(texts, masks), masks) for texts in columns]
    verdicts = [found for kind in FILTERS for found in kind.verdicts(options, batch, sides)]
    for reason, detail, fails in verdicts:
        failing = fails.to_numpy()
        batch = batch.drop(np.flatnonzero(failing[remains]), reason, detail=detail)
        remains &= ~failing
    return batch

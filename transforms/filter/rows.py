"""Each filter names a reason and the rows that fail; `filter_rows` does the dropping."""

from typing import cast

import numpy as np

from ..clean.masks import without_masks
from ..engine.arrays import series
from ..engine.batch import Batch, needed_column
from ..engine.errors import InputError
from ..engine.step import Step
from ..language.rows import WantedLanguages, language_step
from ..quality.rows import quality_step
from ..read.word_lists import listed_words
from .base import Side
from .length import Length
from .options import FILTERS, FilterOptions
from .spam import TAG_SHARE, tag_shares

LISTS = ("words", "allow_domains", "block_domains")


def with_lists_of_files(options: FilterOptions) -> FilterOptions:
    lists = {
        key: tuple(row.word for given in getattr(options, key) for row in listed_words(given))
        for key in LISTS
    }
    if options.allow_domains and not lists["allow_domains"]:
        raise InputError("The files in filter.allow_domains are empty, so no row could be kept.")
    return cast(FilterOptions, options.model_copy(update=lists))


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
        language_step(
            WantedLanguages(options.languages, drops_unknown, options.language_columns, masks)
        ),
    ]


def quality_steps(options: FilterOptions, masks: tuple[str, ...]) -> list[Step]:
    return (
        [quality_step(options.quality, options.languages, masks)] if options.quality.enabled else []
    )


def length_step(options: FilterOptions, masks: tuple[str, ...]) -> Step:
    """The bounds on the length alone, for rows that have since been shortened."""
    bounds = FilterOptions(**{key: getattr(options, key) for key in Length.model_fields})
    return Step("lengths", filter_rows, (bounds, masks), quotes_text=True)


def filter_rows(batch: Batch, options: FilterOptions, masks: tuple[str, ...] = ()) -> Batch:
    columns, remains = [series(batch[name]) for name in batch.texts], np.ones(len(batch), bool)
    sides = [Side(texts, without_masks(texts, masks), masks) for texts in columns]
    verdicts = [found for kind in FILTERS for found in kind.verdicts(options, batch, sides)]
    for reason, detail, fails in verdicts:
        failing = fails.to_numpy()
        batch = batch.drop(np.flatnonzero(failing[remains]), reason, detail=detail)
        remains &= ~failing
    return batch

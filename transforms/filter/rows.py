"""Each filter names a reason and the rows that fail; `filter_rows` does the dropping."""

import contextlib
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine.arrays import series
from ..engine.batch import Batch
from ..read.columns import needed_column
from ..read.values import comparable, distinct_texts
from .options import FilterOptions

Verdict = tuple[str, str | None, pl.Series]
"""A reason, a detail, and whether each row fails."""

_SLACK_CHARACTERS = 5
"""Added to both lengths, since `Go.` and `Allez-y !` are a fine pair."""
_DENSE = r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]"


def filter_rows(batch: Batch, options: FilterOptions) -> Batch:
    remains = np.ones(len(batch), bool)
    for reason, detail, fails in list(_verdicts(batch, options)):
        failing = fails.to_numpy()
        batch = batch.drop(np.flatnonzero(failing[remains]), reason, detail=detail)
        remains &= ~failing
    return batch


def _verdicts(batch: Batch, options: FilterOptions) -> Iterator[Verdict]:
    for column, values in options.keep.items():
        yield "column_value", column, ~_is_among(batch[needed_column(column)], values)
    for column, values in options.drop.items():
        yield "column_value", column, _is_among(batch[needed_column(column)], values)
    sides = [series(batch[name]) for name in batch.texts]
    for texts in sides:
        if options.min_characters or options.max_characters:
            lengths = texts.str.len_chars()
            yield from _bounds(
                lengths, "characters", options.min_characters, options.max_characters
            )
        if options.min_words or options.max_words:
            lengths = texts.str.count_matches(r"\S+")
            yield from _bounds(lengths, "words", options.min_words, options.max_words)
        if options.min_letter_share:
            letters = texts.str.replace_all(r"[^\p{L}\p{M}]+", "").str.len_chars()
            visible = texts.str.replace_all(r"\s+", "").str.len_chars()
            yield "few_letters", None, letters / visible < options.min_letter_share
    if len(sides) == 2:
        if options.untranslated:
            yield "untranslated", None, _are_same(*sides)
        if options.max_length_ratio:
            yield (
                "length_ratio",
                None,
                _are_unlike_in_length(sides[0], sides[1], options.max_length_ratio),
            )


def _bounds(lengths: pl.Series, unit: str, least: int, most: int | None) -> Iterator[Verdict]:
    yield "too_short", f"under {least:,} {unit}", lengths < least
    if most:
        yield "too_long", f"over {most:,} {unit}", lengths > most


def _is_among(column: pa.Array, values: tuple[str, ...]) -> pl.Series:
    """By their text and in any case, so that `1` and `true` match in a CSV as in Parquet."""
    wanted = {comparable(value.strip()).casefold() for value in values}
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        for value in values:
            with contextlib.suppress(InvalidOperation):
                wanted.add(comparable(Decimal(value)))
    texts, which = distinct_texts(column)
    found = [comparable(text.strip()).casefold() in wanted for text in texts]
    return pl.Series(np.array(found)[which])


def _are_same(source: pl.Series, target: pl.Series) -> pl.Series:
    """But for letter case and spaces."""
    same = source.str.strip_chars_start().str.head(1).str.to_lowercase() == (
        target.str.strip_chars_start().str.head(1).str.to_lowercase()
    )
    rows = same.arg_true()
    a, b = (s.gather(rows).str.to_lowercase().str.replace_all(r"\s+", "") for s in (source, target))
    return same.scatter(rows, a == b)


def _are_unlike_in_length(source: pl.Series, target: pl.Series, ratio: float) -> pl.Series:
    """A Chinese, Japanese or Korean character says about as much as three letters."""

    def exceeds(a: pl.Series, b: pl.Series) -> pl.Series:
        a, b = a + _SLACK_CHARACTERS, b + _SLACK_CHARACTERS
        return (a > b * ratio) | (b > a * ratio)

    unlike = exceeds(source.str.len_chars(), target.str.len_chars())
    rows = unlike.arg_true()
    sides = (side.gather(rows) for side in (source, target))
    return unlike.scatter(
        rows, exceeds(*(s.str.len_chars() + 2 * s.str.count_matches(_DENSE) for s in sides))
    )

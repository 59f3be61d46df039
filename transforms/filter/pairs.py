"""Drops translation pairs whose sides do not belong together."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from .base import Filter, Verdict

if TYPE_CHECKING:
    import polars as pl

    from ..engine.batch import Batch

_SLACK_CHARACTERS = 5
"""Added to both lengths, since `Go.` and `Allez-y !` are a fine pair."""
_DENSE = r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]"


class Pairs(Filter):
    untranslated: bool = True
    """Translation: drop a pair whose sides are the same, as `untranslated`."""
    max_length_ratio: float | None = Field(default=3, gt=1)
    """Translation: drop a pair with one side this much longer, as `length_ratio`."""

    def verdicts(self, batch: Batch, sides: list[pl.Series]) -> Iterator[Verdict]:
        if len(sides) != 2:
            return
        source, target = sides
        if self.untranslated:
            yield Verdict("untranslated", None, _are_same(source, target))
        if ratio := self.max_length_ratio:
            yield Verdict("length_ratio", None, _are_unlike_in_length(source, target, ratio))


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

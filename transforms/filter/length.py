"""Drops texts that are too short or too long."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    import polars as pl

    from ..engine.batch import Batch


class Length(Filter):
    min_characters: int = Field(default=0, ge=0)
    """Drop a row whose cleaned text has fewer characters than this, as `too_short`."""
    max_characters: int | None = Field(default=None, gt=0)
    """Drop a row with more characters than this, as `too_long`."""
    min_words: int = Field(default=0, ge=0)
    """Drop a row with fewer words between spaces than this, as `too_short`. A mask such as `[USER]` is not counted."""
    max_words: int | None = Field(default=None, gt=0)
    """Drop a row with more words than this, as `too_long`."""

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        for texts, unmasked, _ in sides:
            if self.min_characters or self.max_characters:
                lengths = texts.str.len_chars()
                yield from _bounds(lengths, "characters", self.min_characters, self.max_characters)
            if self.min_words or self.max_words:
                lengths = unmasked.str.count_matches(r"\S+")
                yield from _bounds(lengths, "words", self.min_words, self.max_words)


def _bounds(lengths: pl.Series, unit: str, least: int, most: int | None) -> Iterator[Verdict]:
    yield Verdict("too_short", f"under {least:,} {unit}", lengths < least)
    if most:
        yield Verdict("too_long", f"over {most:,} {unit}", lengths > most)

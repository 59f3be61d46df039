"""Drops rows that match a pattern or hold a word from a list."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import field_validator

from ..clean.options import UserPattern
from ..engine.characters import UNSPACED, UNUSUAL_SPACING
from ..engine.options import Locations, Strings
from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    import polars as pl

    from ..engine.batch import Batch


class Blocked(Filter):
    patterns: Strings = ()
    """Drop a row whose cleaned text matches one of these regular expressions, as `blocked_pattern`."""
    words: Locations = ()
    """Drop a row with one of these words or phrases, in any letter case, as `blocked_word`. Files of them will do."""

    @field_validator("patterns")
    @classmethod
    def _compile(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(UserPattern.checked, patterns))

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        for texts, unmasked, _ in sides:
            for pattern in self.patterns:
                yield Verdict("blocked_pattern", pattern, texts.str.contains(pattern))
            if self.words:
                yield Verdict("blocked_word", None, _hold_any(unmasked, self.words))


def _hold_any(texts: pl.Series, words: tuple[str, ...]) -> pl.Series:
    """Whole words alone, except in scripts that put no spaces between them."""
    import polars as pl

    listed = _between_spaces(pl.Series(words))
    listed = listed.zip_with(~listed.str.contains(f"[{UNSPACED}]"), listed.str.strip_chars())
    return _between_spaces(texts).str.contains_any(listed.to_list())


def _between_spaces(texts: pl.Series) -> pl.Series:
    """`Free-Money!` -> ` free - money ! `, and the same for `free - money!`"""
    parted = texts.str.to_lowercase().str.replace_all(r"[^\w\s]", " ${0} ")
    return (" " + parted + " ").str.replace_all(UNUSUAL_SPACING, " ")

"""Drops retweets, and rows that are mostly hashtags, mentions and links."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from ..engine.characters import UNSPACED
from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    import polars as pl

    from ..engine.batch import Batch

TAG_SHARE = "corpusmill:tag_share"
"""A column of the share as it was before cleaning, which may remove the links and mentions."""
_TAG = r"""(?:^|\s)[("'„“.]?(?:[#@＃＠]\w|(?i-u:https?:|www\.|pic\.twitter\.))"""
_WORD = r"\S*[\p{L}\p{N}]\S*"
_CHARACTERS_IN_A_WORD = 3


class Spam(Filter):
    retweets: bool = False
    """Drop a row that starts like `RT @anna:`, as `retweet`."""
    max_tag_share: float = Field(default=1, ge=0, le=1)
    """Drop a row if hashtags, mentions and links are a larger share of its words, as `mostly_tags`."""

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        from ..clean.masks import pattern_of
        from ..engine.arrays import series

        texts, masks = sides[0].texts, pattern_of(sides[0].masks)
        if self.retweets:
            yield Verdict("retweet", None, texts.str.contains(rf'^\s*"?RT\s*(?:[@＠:]|{masks})'))
        if self.max_tag_share < 1:
            fails = tag_shares(texts) > self.max_tag_share
            if TAG_SHARE in batch.rows.column_names:
                fails |= series(batch[TAG_SHARE]) > self.max_tag_share
            yield Verdict("mostly_tags", None, fails)


def tag_shares(texts: pl.Series) -> pl.Series:
    others = texts.str.replace_all(rf"{_TAG}\S*", " ")
    unspaced = others.str.count_matches(f"[{UNSPACED}]") // _CHARACTERS_IN_A_WORD
    tags = texts.str.count_matches(_TAG)
    return tags / (tags + others.str.count_matches(_WORD) + unspaced).clip(1)

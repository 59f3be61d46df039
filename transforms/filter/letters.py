"""Drops texts that are mostly digits and marks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    from ..engine.batch import Batch


class Letters(Filter):
    min_letter_share: float = Field(default=0, ge=0, le=1)
    """Drop a row if letters are a smaller share of its characters, spaces aside, as `few_letters`."""

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        if not self.min_letter_share:
            return
        for _, texts, _ in sides:
            letters = texts.str.replace_all(r"[^\p{L}\p{M}]+", "").str.len_chars()
            visible = texts.str.replace_all(r"\s+", "").str.len_chars()
            yield Verdict("few_letters", None, letters / visible.clip(1) < self.min_letter_share)

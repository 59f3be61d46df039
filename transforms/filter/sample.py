"""Keeps a share of the rows, by a hash of each text, so that the choice stays as the corpus grows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    from ..engine.batch import Batch


class Sampling(Filter):
    sample: float = Field(default=1, gt=0, le=1)
    """The chance that a row is kept. The others are dropped as `not_sampled`."""
    sample_seed: int = Field(default=0, ge=0, lt=1 << 63)
    """Another seed makes `filter.sample` keep other rows."""

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        import polars as pl
        from xxhash import xxh64_intdigest

        if self.sample < 1:
            texts = sides[0].texts.to_list()
            hashes = [xxh64_intdigest(text.encode(), self.sample_seed) for text in texts]
            yield Verdict(
                "not_sampled", None, pl.Series(hashes, dtype=pl.UInt64) / 2.0**64 >= self.sample
            )

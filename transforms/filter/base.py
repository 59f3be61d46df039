"""What a filter is: its options, and a method that names a reason for the rows that fail."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..engine.options import Options

if TYPE_CHECKING:  # A config is read, and a mistake in it reported, without these slow imports.
    import polars as pl

    from ..engine.batch import Batch


class Verdict(NamedTuple):
    reason: str
    detail: str | None
    fails: pl.Series


class Side(NamedTuple):
    """One of a batch's text columns."""

    texts: pl.Series
    unmasked: pl.Series
    """With a space for each mask, since a mask is no word and has no letters."""
    masks: tuple[str, ...]


class Filter(Options):
    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        """There is one side, or the two of a pair. A filter with a step of its own gives none."""
        return iter(())

    def input_columns(self) -> list[str]:
        return []

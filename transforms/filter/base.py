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


class Filter(Options):
    def verdicts(self, batch: Batch, sides: list[pl.Series]) -> Iterator[Verdict]:
        """`sides` are the batch's texts: one column, or the two of a pair."""
        raise NotImplementedError

    def input_columns(self) -> list[str]:
        return []

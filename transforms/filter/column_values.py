"""Keeps or drops rows by the value in another column."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from ..engine.options import Strings
from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    from ..engine.batch import Batch


class ColumnValues(Filter):
    keep: dict[str, Strings] = Field(default_factory=dict)
    """Columns and the values to keep, such as `{lang: [de, en]}`. The reason is `column_value`."""
    drop: dict[str, Strings] = Field(default_factory=dict)
    """Columns and the values to drop, as `column_value`."""

    def input_columns(self) -> list[str]:
        return [*self.keep, *self.drop]

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        from ..read.values import is_among

        for column, values in self.keep.items():
            yield Verdict("column_value", column, ~is_among(batch.input_column(column), values))
        for column, values in self.drop.items():
            yield Verdict("column_value", column, is_among(batch.input_column(column), values))

"""The options of the cap on each author's rows. `cap.py` has its step, which needs all rows."""

from typing import Self

from pydantic import Field, model_validator

from .base import Filter


class Authors(Filter):
    author_column: str | None = None
    """The column that names a row's author, for `filter.max_per_author`."""
    max_per_author: int | None = Field(default=None, gt=0)
    """Keep at most this many rows of each author, not counting copies. Later ones are dropped as `author_cap`."""

    def input_columns(self) -> list[str]:
        return [self.author_column] if self.author_column else []

    @model_validator(mode="after")
    def _has_both(self) -> Self:
        if bool(self.author_column) != bool(self.max_per_author):
            raise ValueError("needs both an author_column and max_per_author, or neither")
        return self

"""The filtering stage for Beam."""

from functools import partial

from ..clean.transform import cleaning_of
from ..engine.rows import Rows, Stage
from ..groups.transform import then_with_counts
from .cap import authors_of, capping_step
from .options import FilterOptions
from .rows import filtering_steps, quality_steps, with_lists_of_files


class CapAuthors(Stage):
    """Drops each author's rows past `max_per_author`."""

    def __init__(self, options: FilterOptions | None = None) -> None:
        super().__init__()
        self._options = options or FilterOptions()

    def apply_to(self, rows: Rows) -> Rows:
        column, most = self._options.author_column, self._options.max_per_author
        if not most:
            return rows
        self.refuse_split_rows(rows)
        return then_with_counts(rows, partial(authors_of, column), capping_step(column, most))


class FilterRows(CapAuthors):
    """Drops the rows that fail a filter."""

    def apply_to(self, rows: Rows) -> Rows:
        options, masks = with_lists_of_files(self._options), cleaning_of(rows).masks_in_use
        for step in (*filtering_steps(options, masks), *quality_steps(options, masks)):
            rows = rows.then(step)
        return super().apply_to(rows)

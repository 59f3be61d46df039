"""The filtering stage for Beam."""

from ..clean.transform import cleaning_of
from ..engine.rows import Rows, Stage
from .options import FilterOptions
from .rows import filtering_step


class FilterRows(Stage):
    """Drops the rows that fail a filter."""

    def __init__(self, options: FilterOptions | None = None) -> None:
        super().__init__()
        self._options = options or FilterOptions()

    def apply_to(self, rows: Rows) -> Rows:
        return rows.then(filtering_step(self._options, cleaning_of(rows).masks_in_use))

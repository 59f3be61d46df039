"""The filtering stage for Beam."""

from ..engine.rows import Steps
from .options import FilterOptions
from .rows import filtering_step


class FilterRows(Steps):
    """Drops the rows that fail a filter."""

    def __init__(self, options: FilterOptions | None = None) -> None:
        super().__init__(filtering_step(options or FilterOptions()))

"""The filtering stage for Beam."""

import apache_beam as beam

from ..engine.beam import Then
from .options import FilterOptions
from .rows import filter_rows


class FilterRows(beam.PTransform):
    """Cleaned parts in; parts without the rows that fail a filter out."""

    def __init__(self, options: FilterOptions | None = None) -> None:
        super().__init__()
        self._options = options or FilterOptions()

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | Then(filter_rows, self._options)

"""The cleaning stage for Beam."""

import apache_beam as beam

from ..engine.beam import Then
from .options import CleanOptions
from .rows import clean_rows


class CleanText(beam.PTransform):
    """Parts in, parts with cleaned text out. A row that ends up empty is dropped."""

    def __init__(self, options: CleanOptions | None = None) -> None:
        super().__init__()
        self._options = options or CleanOptions()

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | Then(clean_rows, self._options)

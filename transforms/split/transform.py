"""The splitting stage for Beam."""

from collections.abc import Callable

import apache_beam as beam

from ..clean.options import CleanOptions
from ..dedup.transform import DropCopies
from ..engine.batch import Batch
from ..engine.beam import Then, Work
from ..engine.workspace import Workspace
from ..tokenize.chunks import add_chunks
from .options import SplitOptions
from .rows import SPLIT, assign_splits, separate_splits


class SplitRows(beam.PTransform):
    """Parts from `Deduplicate` in; parts that each hold one split out.

    Where copies were left in and a column decides the split, two copies could part ways. Pass
    `has_copies`, and the later one is dropped. `prepare` runs before the parts are parked: by
    default it cuts texts at spaces, once for both counting and tokenizing.
    """

    def __init__(
        self,
        workspace: Workspace,
        options: SplitOptions | None = None,
        has_copies: bool = False,
        prepare: Callable[[Batch], Batch] | None = add_chunks,
    ) -> None:
        super().__init__()
        self._workspace, self._options = workspace, options or SplitOptions()
        self._has_copies, self._prepare = has_copies, prepare

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        parts = parts | Then(assign_splits, self._options)
        if self._has_copies and self._options.split_by and len(self._options.split) > 1:
            parts = parts | DropCopies(
                self._workspace, "crossings", CleanOptions(), SPLIT, drop_all=False
            )
        return parts | Work(separate_splits, self._options, self._prepare) | beam.FlatMap()

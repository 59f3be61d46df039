"""The splitting stage for Beam."""

from dataclasses import replace

from ..dedup.transform import drop_copies, with_keys
from ..engine.rows import Rows, Stage
from .options import SplitOptions
from .rows import SPLIT, separate_splits, splitting_step


class SplitRows(Stage):
    """Gives parts that each hold one split.

    Where copies were left in and a column decides the split, two copies could part ways. The later
    one is then dropped.
    """

    def __init__(self, options: SplitOptions | None = None) -> None:
        super().__init__()
        self._options = options or SplitOptions()

    def apply_to(self, rows: Rows) -> Rows:
        self.refuse_split_rows(rows)
        options, names = self._options, sorted(self._options.split)
        rows = with_keys(rows).then(splitting_step(options))
        if rows.has_copies and options.split_by and len(names) > 1:
            rows = drop_copies(rows, SPLIT, drop_all=False)
        checkpoint = rows.checkpoint("split", is_cached=True)
        rows = rows.stored_in(checkpoint, rows.read(checkpoint, separate_splits, names))
        return replace(rows, training_split=options.training_split)

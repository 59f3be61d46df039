"""The removal of recurring lines, for Beam."""

from ..dedup.keys import KEY_HIGH, KEY_LOW, SPLIT_HASH
from ..dedup.options import DedupOptions
from ..dedup.transform import drop_copies, with_keys
from ..engine.batch import INTERNAL, Batch
from ..engine.errors import InputError
from ..engine.rows import Rows, Stage
from ..engine.step import Step
from ..groups.transform import then_with_counts
from .rows import distinct_lines, removing_step

_SET_ASIDE = {name: f"{INTERNAL}before:{name}" for name in (KEY_HIGH, KEY_LOW, SPLIT_HASH)}


class RemoveRecurringLines(Stage):
    """Removes the lines that many documents have, and then the copies that this makes.

    The rows keep the keys that they came with, by which a later run knows the same pages again.
    """

    def __init__(self, options: DedupOptions | None = None) -> None:
        super().__init__()
        self._least = (options or DedupOptions()).lines_min_documents

    def apply_to(self, rows: Rows) -> Rows:
        self.refuse_split_rows(rows)
        if rows.has_copies:
            raise InputError(
                "Every line of a copied document recurs. Put Deduplicate before RemoveRecurringLines."
            )
        rows = with_keys(rows).then(Step("set keys aside", _copy_columns, (_SET_ASIDE,)))
        rows = then_with_counts(rows, distinct_lines, removing_step(), self._least)
        rows = drop_copies(with_keys(rows), None, drop_all=True)
        back = {aside: name for name, aside in _SET_ASIDE.items()}
        return rows.then(Step("take keys back", _copy_columns, (back,)))


def _copy_columns(batch: Batch, names: dict[str, str]) -> Batch:
    return batch.with_columns({new: batch[old] for old, new in names.items()})

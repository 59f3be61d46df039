"""The splitting stage for Beam."""

from dataclasses import replace
from functools import partial

from ..dedup.transform import drop_by_source, drop_copies, with_keys
from ..engine.beam import GroupToLists, Pick, Work
from ..engine.rows import Rows, Stage
from ..groups.transform import then_with_counts
from .options import SplitOptions
from .plan import SplitPlan
from .rows import SPLIT, separate_splits, splitting_step
from .shuffling import send_rows, sort_bucket
from .strata import strata_of, stratifying_step


class SplitRows(Stage):
    """Gives parts that each hold one split, shuffled if the options say so.

    Where copies were left in and a file or a column decides the split, two copies could part ways.
    The later one is then dropped.
    """

    def __init__(
        self, options: SplitOptions | SplitPlan | None = None, by_source: bool = False
    ) -> None:
        """With `by_source`, pairs that came split count as copies if their sources are."""
        super().__init__()
        self._plan = (
            options if isinstance(options, SplitPlan) else SplitPlan(options or SplitOptions())
        )
        self._by_source = by_source

    def apply_to(self, rows: Rows) -> Rows:
        self.refuse_split_rows(rows)
        plan, rows = self._plan, with_keys(rows)
        if plan.options.stratify_by:
            rows = then_with_counts(rows, partial(strata_of, plan), stratifying_step(plan))
        else:
            rows = rows.then(splitting_step(plan))
        if self._by_source and plan.held_out:
            rows = with_keys(drop_by_source(rows, SPLIT))
        elif rows.has_copies and not plan.goes_by_the_key:
            rows = drop_copies(rows, SPLIT, drop_all=False)
        rows = (_shuffled if plan.options.shuffle else _separated)(rows, plan)
        return replace(rows, training_split=plan.training_split)


def _separated(rows: Rows, plan: SplitPlan) -> Rows:
    checkpoint = rows.checkpoint("split", is_cached=True)
    return rows.stored_in(checkpoint, rows.read(checkpoint, separate_splits, sorted(plan.names)))


def _shuffled(rows: Rows, plan: SplitPlan) -> Rows:
    checkpoint, seed = rows.checkpoint("shuffle", is_cached=True), plan.options.seed
    sent = rows.read(checkpoint, send_rows, seed)
    sorting = Work(
        checkpoint, sort_bucket, checkpoint, seed, rows.pending.texts, sorted(plan.names)
    )
    buckets = sent | Pick("blocks") | GroupToLists() | sorting
    return rows.accounting_for(sent).stored_in(checkpoint, buckets)

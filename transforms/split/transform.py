"""The splitting stage for Beam."""

from dataclasses import replace

import apache_beam as beam

from ..dedup.transform import drop_by_source, drop_copies, with_keys
from ..engine.beam import Deliver, GroupToLists, Pick, Work
from ..engine.rows import Rows, Stage
from . import strata
from .options import SplitOptions
from .plan import SplitPlan
from .rows import SPLIT, separate_splits, splitting_step


class SplitRows(Stage):
    """Gives parts that each hold one split.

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
        rows = (
            _stratified(rows, plan) if plan.options.stratify_by else rows.then(splitting_step(plan))
        )
        if self._by_source and plan.held_out:
            rows = with_keys(drop_by_source(rows, SPLIT))
        elif rows.has_copies and not plan.goes_by_the_key:
            rows = drop_copies(rows, SPLIT, drop_all=False)
        checkpoint = rows.checkpoint("split", is_cached=True)
        rows = rows.stored_in(
            checkpoint, rows.read(checkpoint, separate_splits, sorted(plan.names))
        )
        return replace(rows, training_split=plan.training_split)


def _stratified(rows: Rows, plan: SplitPlan) -> Rows:
    step = strata.stratifying_step(plan)
    rows.require("stratify_by", *step.needs)
    checkpoint = rows.checkpoint("strata", plan, is_cached=True)
    saved = rows.read(checkpoint, strata.send_counts, plan)
    answers = (
        saved
        | "Counts" >> Pick("blocks")
        | "Group counts" >> GroupToLists()
        | Work(checkpoint, strata.answer_counts, checkpoint)
        | "Totals" >> beam.FlatMap()
    )
    rows = rows.stored_in(checkpoint, saved)
    return rows.then_with_each(step, (rows.parts, answers) | "Deliver totals" >> Deliver())

"""The numbering of groups, for Beam."""

import apache_beam as beam

from ..engine.beam import Deliver, GroupToLists, Pick, Work
from ..engine.rows import Rows
from ..engine.step import Step
from .counting import Grouping, answer_counts, send_counts


def then_with_counts(rows: Rows, grouping: Grouping, step: Step, least: int = 1) -> Rows:
    """The step is delivered the answers that `numbered` takes, for the values with at `least` so many rows."""
    rows.require(f"The step `{step.name}`", *step.needs)
    checkpoint = rows.checkpoint("groups", grouping, least, is_cached=True)
    saved = rows.read(checkpoint, send_counts, grouping)
    answers = (
        saved
        | "Counts" >> Pick("blocks")
        | "Group counts" >> GroupToLists()
        | Work(checkpoint, answer_counts, checkpoint, least)
        | "Totals" >> beam.FlatMap()
    )
    rows = rows.stored_in(checkpoint, saved)
    return rows.then_with_each(step, (rows.parts, answers) | "Deliver totals" >> Deliver())

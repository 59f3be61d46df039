"""The near-duplicate stage for Beam."""

from typing import Any

import apache_beam as beam

from ...clean.transform import cleaning_of
from ...engine.beam import Deliver, GroupToLists, Pick, Work
from ...engine.rows import Rows, Stage
from ..options import DedupOptions
from . import rounds


class DropNearDuplicates(Stage):
    """Drops the rows that nearly repeat an earlier one."""

    def __init__(self, options: DedupOptions | None = None) -> None:
        super().__init__()
        self._options = options or DedupOptions()

    def apply_to(self, rows: Rows) -> Rows:
        self.refuse_split_rows(rows)
        options, clean = self._options, cleaning_of(rows)
        checkpoint = rows.checkpoint("near", options, clean, is_cached=True)
        saved = rows.read(checkpoint, rounds.send_bands, options, clean)
        rows = rows.stored_in(checkpoint, saved)

        def deliver(name: str, sent: beam.PCollection) -> beam.PCollection:
            blocks = sent | f"Blocks of {name}" >> beam.FlatMap()
            return (rows.parts, blocks) | f"Deliver {name}" >> Deliver()

        bands = saved | Pick("blocks") | GroupToLists()
        deliveries = deliver("bands", bands | Work(checkpoint, rounds.pair_up, checkpoint))
        later_rounds: dict[Any, tuple[DedupOptions, ...]] = {
            rounds.ask_for_posts: (),
            rounds.send_posts: (),
            rounds.verify: (options,),
            rounds.send_originals: (),
        }
        for function, arguments in later_rounds.items():
            sent = deliveries | Work(checkpoint, function, checkpoint, *arguments)
            deliveries = deliver(function.__name__, sent)
        with_parts = deliveries | beam.Map(_with_its_part)
        return rows.then_with_each(rounds.dropping_step(checkpoint, options), with_parts)


def _with_its_part(delivery: rounds.Delivery) -> tuple[Any, rounds.Delivery]:
    return delivery[0], delivery

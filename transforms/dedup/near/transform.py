"""The near-duplicate stage for Beam."""

import apache_beam as beam

from ...clean.options import CleanOptions
from ...engine.beam import Deliver, Group, Pick, Work
from ...engine.workspace import Workspace
from ..options import DedupOptions
from . import rounds


class DropNearDuplicates(beam.PTransform):
    """Parts from `Deduplicate` in; parts without the rows that nearly repeat an earlier one out."""

    def __init__(
        self,
        workspace: Workspace,
        options: DedupOptions | None = None,
        clean: CleanOptions | None = None,
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._options, self._clean = options or DedupOptions(), clean or CleanOptions()

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        sent = parts | Work(rounds.send_bands, self._options, self._clean)
        pairs = (
            sent | Pick("blocks") | Group() | Work(rounds.pair_up, self._workspace) | beam.FlatMap()
        )
        delivered = (sent | Pick("part"), pairs) | Deliver()
        for step, *args in (
            (rounds.ask_for_posts,),
            (rounds.send_posts,),
            (rounds.verify, self._options.near_threshold),
            (rounds.send_originals,),
        ):
            name = step.__name__
            sent = delivered | Work(step, *args)
            outputs = (
                sent | f"{name} parts" >> Pick("part"),
                sent | f"{name} blocks" >> Pick("blocks"),
            )
            delivered = outputs | f"Deliver {name}" >> Deliver()
        return delivered | beam.Map(rounds.defer_drop, self._options.near_threshold)

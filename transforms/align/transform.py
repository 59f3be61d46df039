"""The alignment of word vectors for Beam."""

from typing import Any

import apache_beam as beam

from ..engine.beam import MergeFindings, Spread, Work
from ..engine.checkpoint import Checkpoint
from ..engine.workspace import Workspace
from . import steps
from .indexing import Inputs, VectorBlock, index_words
from .mapping import Sums
from .options import AlignOptions
from .vectors import plan_ranges, read_vectors


class AlignVectors(beam.PTransform):
    """The start of a pipeline. Stages the mapping, vectors and lexicon; gives the findings."""

    def __init__(self, inputs: Inputs, options: AlignOptions, workspace: Workspace) -> None:
        super().__init__()
        self._inputs, self._options, self._workspace = inputs, options, workspace

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        checkpoint = Checkpoint.first(self._workspace, "align", self._inputs, self._options)
        ranges = [(one.number, one) for one in plan_ranges(self._inputs.sides)]
        contexts = (
            begin
            | beam.Create(ranges)
            | Work(checkpoint, read_vectors, checkpoint)
            | beam.FlatMap()
            | "All parts" >> beam.combiners.ToList()
            | Work(checkpoint, index_words, self._inputs, checkpoint)
            | beam.Map(steps.Context, self._options, checkpoint)
        )
        context = beam.pvalue.AsSingleton(contexts)
        blocks = contexts | beam.FlatMap(_blocks) | Spread()
        mapping = (
            blocks
            | "Sources" >> beam.Filter(_is_source)
            | Work(checkpoint, steps.sum_pairs, context)
            | beam.CombineGlobally(Sums.add).without_defaults()
            | Work(checkpoint, steps.learn, context)
        )
        mapped = blocks | Work(
            checkpoint, steps.map_block, beam.pvalue.AsSingleton(mapping), context
        )
        clustered = (
            mapped
            | "Spread mapped" >> Spread()
            | Work(checkpoint, steps.cluster_group, context, _after(mapped))
        )
        measured = (
            clustered
            | "Spread clustered" >> Spread()
            | Work(checkpoint, steps.measure_crowding, context, _after(clustered))
        )
        return (
            measured
            | "Queries" >> beam.Filter(_is_source)
            | "Spread queries" >> Spread()
            | Work(checkpoint, steps.search_block, context, _after(measured))
            | MergeFindings()
            | Work(checkpoint, steps.assemble, context)
        )


def _blocks(context: steps.Context) -> list[VectorBlock]:
    return context.index.blocks


def _is_source(block: VectorBlock) -> bool:
    return block.side == 0


def _after(blocks: beam.PCollection) -> Any:
    """A side input that makes a step wait for every block's files."""
    return beam.pvalue.AsList(blocks)

"""The alignment of word vectors for Beam."""

from typing import Any

import apache_beam as beam

from ..engine.beam import MergeFindings, Spread, Work
from ..engine.workspace import Workspace
from . import steps
from .indexing import Inputs, VectorBlock, index_words
from .mapping import Sums
from .options import AlignOptions
from .vectors import plan_shares, read_vectors


class AlignVectors(beam.PTransform):
    """The start of a pipeline. Stages the mapping, vectors and lexicon; gives the findings."""

    def __init__(self, inputs: Inputs, options: AlignOptions, workspace: Workspace) -> None:
        super().__init__()
        self._inputs, self._options, self._workspace = inputs, options, workspace

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        contexts = (
            begin
            | beam.Create(list(plan_shares(self._inputs.sides)))
            | Work(read_vectors, self._workspace)
            | beam.FlatMap()
            | "All pieces" >> beam.combiners.ToList()
            | Work(index_words, self._inputs, self._workspace)
            | beam.Map(steps.Context, self._options, self._workspace)
        )
        context = beam.pvalue.AsSingleton(contexts)
        blocks = contexts | beam.FlatMap(_blocks) | Spread()
        mapping = (
            blocks
            | "Sources" >> beam.Filter(_is_source)
            | Work(steps.sum_pairs, context)
            | beam.CombineGlobally(Sums.add).without_defaults()
            | Work(steps.learn, context)
        )
        mapped = blocks | Work(steps.map_block, beam.pvalue.AsSingleton(mapping), context)
        measured = (
            mapped
            | "Spread mapped" >> Spread()
            | Work(steps.measure_crowding, context, _after(mapped))
        )
        return (
            measured
            | "Queries" >> beam.Filter(_is_source)
            | "Spread queries" >> Spread()
            | Work(steps.search_block, context, _after(measured))
            | MergeFindings()
            | Work(steps.assemble, context)
        )


def _blocks(context: steps.Context) -> list[VectorBlock]:
    return context.index.blocks


def _is_source(block: VectorBlock) -> bool:
    return block.side == 0


def _after(blocks: beam.PCollection) -> Any:
    """A side input that makes a step wait for every block's files."""
    return beam.pvalue.AsList(blocks)

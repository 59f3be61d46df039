"""The counting and extending stages for Beam."""

from typing import Any

import apache_beam as beam

from ..engine.beam import Group, Pick, Work
from ..engine.part import Part
from ..engine.workspace import Workspace
from ..tokenize.staged import StagedTokenizer
from .counting import count_chunks, count_units, total_units
from .extending import extend_tokenizer
from .options import VocabularyOptions
from .table import rank_words, write_vocabulary


class CountWords(beam.PTransform):
    """Parts from `SplitRows` in; one element out, the counts of one split's words."""

    def __init__(
        self,
        workspace: Workspace,
        tokenizer: StagedTokenizer,
        split: str = "train",
        columns: tuple[str, ...] = ("text",),
    ) -> None:
        super().__init__()
        self._tokenizer, self._split, self._columns = tokenizer, split, columns
        self._args = (workspace, tokenizer, columns[0])

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        sent = (
            parts
            | beam.Filter(_is_in, self._split)
            | Work(count_chunks, self._columns, self._tokenizer)
        )
        chunks = sent | Pick("chunks") | "Group chunks" >> Group()
        units = chunks | Work(count_units, *self._args) | beam.FlatMap()
        return (
            (units, sent | Pick("units"))
            | beam.Flatten()
            | "Group units" >> Group()
            | Work(total_units, *self._args)
            | beam.combiners.ToList()
        )


def _is_in(part: Part, split: str) -> bool:
    return part.split == split


class ExtendTokenizer(beam.PTransform):
    """Counts in; the `tokenizer` to use and the `findings` out.

    Stages the output's `tokenizer/` and `vocabulary.parquet`, or the two names given.
    """

    def __init__(
        self,
        workspace: Workspace,
        tokenizer: StagedTokenizer,
        options: VocabularyOptions | None = None,
        column: str = "text",
        names: tuple[str, str] = ("tokenizer", "vocabulary.parquet"),
    ) -> None:
        super().__init__()
        self._base, self._options, self._column = tokenizer, options or VocabularyOptions(), column
        self._workspace = workspace
        self._folder, self._table = map(workspace.output_path, names)

    def expand(self, counts: beam.PCollection) -> Any:
        base, column = self._base, self._column
        extended = counts | Work(extend_tokenizer, base, self._options, column, self._folder)
        ranked = beam.pvalue.AsSingleton(counts | Work(rank_words, base, self._workspace, column))
        return {
            "tokenizer": extended | Pick("tokenizer"),
            "findings": extended | Work(write_vocabulary, ranked, column, self._table),
        }

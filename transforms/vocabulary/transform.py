"""The counting and extending stages for Beam."""

from typing import NamedTuple

import apache_beam as beam

from ..engine.beam import GroupToLists, Pick, Work, claim_output
from ..engine.checkpoint import Checkpoint
from ..engine.rows import Rows, described, description_of
from ..tokenize.rows import show_sample
from ..tokenize.staged import StagedTokenizer
from ..tokenize.transform import ComingTokenizer, GivenTokenizer, staged
from .counting import count_chunks, count_units, total_units
from .extending import check_extendable, extend_tokenizer
from .options import VocabularyOptions
from .table import rank_words, write_vocabulary


class _Counted(NamedTuple):
    checkpoint: Checkpoint
    tokenizer: StagedTokenizer
    column: str


class CountWords(beam.PTransform):
    """Parts in; one element out, the counts of the training split's words, or else of all."""

    def __init__(self, tokenizer: GivenTokenizer, columns: tuple[str, ...] = ("text",)) -> None:
        super().__init__()
        self._tokenizer, self._columns = tokenizer, columns

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        rows, columns = Rows.of(parts, "CountWords"), self._columns
        rows.require("CountWords", *columns)
        tokenizer = staged(self._tokenizer, rows)
        checkpoint = rows.checkpoint("words", rows.training_split, columns, tokenizer)
        sent = rows.read(checkpoint, count_chunks, rows.training_split, columns, tokenizer)
        chunks = sent | Pick("chunks") | "Group chunks" >> GroupToLists()
        units = chunks | Work(checkpoint, count_units, checkpoint, tokenizer, columns[0])
        counts = (
            (units | beam.FlatMap(), sent | Pick("units"))
            | beam.Flatten()
            | "Group units" >> GroupToLists()
            | Work(checkpoint, total_units, checkpoint, tokenizer, columns[0])
            | beam.combiners.ToList()
        )
        return described(counts, _Counted(checkpoint, tokenizer, columns[0]))


class ExtendTokenizer(beam.PTransform):
    """Counts in; the `tokenizer` to use and the `findings` out.

    Writes the tokenizer and the table of words under these `names`, in the work folder's `output`
    or in the folder `to`.
    """

    def __init__(
        self,
        options: VocabularyOptions | None = None,
        names: tuple[str, str] = ("tokenizer", "vocabulary.parquet"),
        to: str | None = None,
    ) -> None:
        super().__init__()
        self._options, self._names, self._to = options or VocabularyOptions(), names, to

    def expand(self, counts: beam.PCollection) -> dict[str, beam.PCollection]:
        problem = "ExtendTokenizer takes what CountWords gives."
        counted, base, column = description_of(counts, _Counted, problem)
        check_extendable(base, self._options)
        checkpoint = counted.followed_by("vocabulary", self._options)
        folder, table = (f"{self._to or checkpoint.output}/{name}" for name in self._names)
        claim_output(counts.pipeline, folder, "ExtendTokenizer")
        own = checkpoint.path("tokenizer")
        extended = counts | Work(
            checkpoint, extend_tokenizer, base, self._options, column, own, folder
        )
        ranked = beam.pvalue.AsSingleton(
            counts | Work(checkpoint, rank_words, base, checkpoint, column)
        )
        tokenizer = extended | Pick("tokenizer")
        return {
            "tokenizer": described(
                tokenizer, ComingTokenizer(tokenizer, base, checkpoint.fingerprint)
            ),
            "findings": extended | Work(checkpoint, write_vocabulary, ranked, column, table),
        }


class ShowSample(beam.PTransform):
    """Findings in, and out again with a sample's tokens before and after extension, for the report."""

    def __init__(self, tokenizer: beam.PCollection, near: Checkpoint) -> None:
        super().__init__()
        self._tokenizer = description_of(tokenizer, ComingTokenizer, "That is no tokenizer.")
        self._checkpoint = near.followed_by("sample", self._tokenizer.made_by)

    def expand(self, findings: beam.PCollection) -> beam.PCollection:
        after = beam.pvalue.AsSingleton(self._tokenizer.collection)
        return findings | Work(self._checkpoint, show_sample, self._tokenizer.base, after)

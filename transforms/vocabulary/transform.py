"""The counting and extending stages for Beam."""

from typing import NamedTuple

import apache_beam as beam

from ..clean.transform import cleaning_of
from ..engine.beam import GroupToLists, MergeFindings, Pick, Work, claim_output
from ..engine.checkpoint import Checkpoint
from ..engine.rows import Rows, described, description_of
from ..tokenize.rows import show_sample
from ..tokenize.transform import ComingTokenizer, GivenTokenizer, staged
from .candidates import CANDIDATES_FILE, find_examples, list_candidates, write_candidates
from .counting import Counting, count_chunks, count_units, total_units
from .extending import check_extendable, extend_tokenizer
from .options import VocabularyOptions
from .table import rank_words, write_vocabulary
from .word_lists import with_words_of_files


class _Counted(NamedTuple):
    checkpoint: Checkpoint
    counting: Counting
    rows: Rows
    findings: beam.PCollection


class CountWords(beam.PTransform):
    """Parts in; one element out, the counts of the training split's words, or else of all."""

    def __init__(self, tokenizer: GivenTokenizer, columns: tuple[str, ...] = ("text",)) -> None:
        super().__init__()
        self._tokenizer, self._columns = tokenizer, columns

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        rows, columns = Rows.of(parts, "CountWords"), self._columns
        rows.require("CountWords", *columns)
        tokenizer = staged(self._tokenizer, rows)
        counting = Counting(tokenizer, columns, cleaning_of(rows).masks_in_use)
        checkpoint = rows.checkpoint("words", rows.training_split, counting)
        sent = rows.read(checkpoint, count_chunks, rows.training_split, counting)
        chunks = sent | Pick("chunks") | "Group chunks" >> GroupToLists()
        units = chunks | Work(checkpoint, count_units, checkpoint, counting)
        counts = (
            (units | beam.FlatMap(), sent | Pick("units"))
            | beam.Flatten()
            | "Group units" >> GroupToLists()
            | Work(checkpoint, total_units, checkpoint, tokenizer, columns[0])
            | beam.combiners.ToList()
        )
        findings = sent | Pick("findings") | MergeFindings()
        return described(counts, _Counted(checkpoint, counting, rows, findings))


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
        counted = description_of(counts, _Counted, problem)
        base, column = counted.counting.staged, counted.counting.columns[0]
        options = with_words_of_files(self._options)
        check_extendable(base, options)
        checkpoint = counted.checkpoint.followed_by("vocabulary", options)
        folder, table = (f"{self._to or checkpoint.output}/{name}" for name in self._names)
        claim_output(counts.pipeline, folder, "ExtendTokenizer")
        own, of_parts = checkpoint.path("tokenizer"), beam.pvalue.AsSingleton(counted.findings)
        extended = counts | Work(
            checkpoint, extend_tokenizer, of_parts, base, options, column, own, folder
        )
        ranked = beam.pvalue.AsSingleton(
            counts | Work(checkpoint, rank_words, base, checkpoint, column)
        )
        tokenizer = extended | Pick("tokenizer")
        findings = extended | Work(checkpoint, write_vocabulary, ranked, column, table)
        if not base.is_dictionary:
            listed = extended | Work(checkpoint, list_candidates, ranked, checkpoint)
            path = f"{table.rpartition('/')[0]}/{CANDIDATES_FILE}"
            written = _write_candidates(listed, counted, checkpoint, path)
            findings = (findings, written) | beam.Flatten() | MergeFindings()
        return {
            "tokenizer": described(
                tokenizer, ComingTokenizer(tokenizer, base, checkpoint.fingerprint)
            ),
            "findings": findings,
        }


def _write_candidates(
    listed: beam.PCollection, counted: _Counted, checkpoint: Checkpoint, path: str
) -> beam.PCollection:
    rows, side = counted.rows, beam.pvalue.AsSingleton(listed)
    examples = rows.read(checkpoint, find_examples, side, rows.training_split, counted.counting)
    return examples | beam.combiners.ToList() | Work(checkpoint, write_candidates, side, path)


class ShowSample(beam.PTransform):
    """Findings in, and out again with a sample's tokens before and after extension, for the report."""

    def __init__(self, tokenizer: beam.PCollection, near: Checkpoint) -> None:
        super().__init__()
        self._tokenizer = description_of(tokenizer, ComingTokenizer, "That is no tokenizer.")
        self._checkpoint = near.followed_by("sample", self._tokenizer.made_by)

    def expand(self, findings: beam.PCollection) -> beam.PCollection:
        after = beam.pvalue.AsSingleton(self._tokenizer.collection)
        return findings | Work(self._checkpoint, show_sample, self._tokenizer.base, after)

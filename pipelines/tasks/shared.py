"""The stretches of graph that all tasks have."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from ...transforms.clean.transform import CleanText
from ...transforms.dedup.earlier import earlier_keys
from ...transforms.dedup.near.transform import DropNearDuplicates
from ...transforms.dedup.transform import Deduplicate, DropSourcesIn
from ...transforms.engine.beam import MergeFindings
from ...transforms.engine.rows import Rows, Steps
from ...transforms.read.transform import ReadCorpus
from ...transforms.split.options import SplitOptions
from ...transforms.split.transform import SplitRows
from ...transforms.tokenize.staged import StagedTokenizer
from ...transforms.vocabulary.transform import CountWords, ExtendTokenizer, ShowSample
from .corpus_job import Plan


def split_rows(
    pipeline: beam.Pipeline, plan: Plan, compared: str | None = None
) -> beam.PCollection:
    """Read, clean, filter, deduplicate and split."""
    config, workspace, against = plan.config, plan.workspace, plan.against
    parts = (
        pipeline
        | ReadCorpus(config.input, workspace, plan.selection, plan.files)
        | CleanText(config.clean, plan.steps[0])
        | Steps(*plan.steps[1:])
    )
    if config.task == "translation":
        test_sets, against = replace(against, outputs=[]), replace(against, test_sets=[])
        if sources := earlier_keys(pipeline, "Test sets", test_sets, workspace, config.clean):
            parts |= DropSourcesIn(sources)
    earlier = earlier_keys(pipeline, "Earlier keys", against, workspace, config.clean)
    parts |= Deduplicate(config.dedup.model_copy(update={"against": ()}), earlier, compared)
    if config.dedup.near:
        parts |= DropNearDuplicates(config.dedup)
    # These keys alone, so that the checkpoint does not depend on the rest of the config.
    options = SplitOptions(**{key: getattr(config, key) for key in SplitOptions.model_fields})
    return parts | SplitRows(options)


def vocabulary(
    parts: beam.PCollection,
    plan: Plan,
    base: StagedTokenizer,
    columns: tuple[str, ...] = ("text",),
    names: tuple[str, str] = ("tokenizer", "vocabulary.parquet"),
) -> dict[str, Any]:
    return (
        parts
        | f"CountWords {columns[0]}" >> CountWords(base, columns)
        | f"ExtendTokenizer {columns[0]}" >> ExtendTokenizer(plan.config.vocabulary, names)
    )


def all_findings(
    parts: beam.PCollection, written: beam.PCollection, *extended: dict[str, Any]
) -> beam.PCollection:
    """The report's sample is tokenized by the first of `extended`."""
    findings = (written, *(side["findings"] for side in extended))
    merged = findings | "Gather findings" >> beam.Flatten() | MergeFindings()
    return merged | ShowSample(extended[0]["tokenizer"], Rows.of(parts, "The report").stored)

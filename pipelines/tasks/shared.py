"""The stretches of graph that all tasks have."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from ...transforms.dedup.near.transform import DropNearDuplicates
from ...transforms.dedup.transform import Deduplicate, DropSourcesIn, EarlierKeys
from ...transforms.engine.beam import MergeFindings
from ...transforms.filter.transform import FilterRows
from ...transforms.read.transform import ReadCorpus
from ...transforms.split.transform import SplitRows
from ...transforms.tokenize.staged import StagedTokenizer
from ...transforms.vocabulary.transform import CountWords, ExtendTokenizer
from .corpus_job import Plan


def read(pipeline: beam.Pipeline, plan: Plan) -> beam.PCollection:
    return pipeline | ReadCorpus(plan.config.input, plan.workspace, plan.selection, plan.files)


def filter_and_split(
    parts: beam.PCollection, plan: Plan, compared: str | None = None
) -> beam.PCollection:
    """Filter, deduplicate and split cleaned parts."""
    config, workspace = plan.config, plan.workspace
    against, earlier = plan.against, None
    parts |= FilterRows(config.filter)
    if config.task == "translation" and against.test_sets:
        test_sets, against = replace(against, outputs=[]), replace(against, test_sets=[])
        sources = parts.pipeline | "Test sets" >> EarlierKeys(test_sets, workspace, config.clean)
        parts |= DropSourcesIn(sources, workspace, config.clean)
    if against.outputs or against.test_sets:
        earlier = parts.pipeline | EarlierKeys(against, workspace, config.clean)
    parts |= Deduplicate(workspace, config.dedup, config.clean, earlier, compared)
    if config.dedup.near:
        parts |= DropNearDuplicates(workspace, config.dedup, config.clean)
    return parts | SplitRows(workspace, config, has_copies=not config.dedup.enabled)


def vocabulary(
    parts: beam.PCollection,
    plan: Plan,
    base: StagedTokenizer,
    columns: tuple[str, ...] = ("text",),
    names: tuple[str, str] = ("tokenizer", "vocabulary.parquet"),
) -> dict[str, Any]:
    config, workspace, side = plan.config, plan.workspace, columns[0]
    return (
        parts
        | f"CountWords {side}" >> CountWords(workspace, base, config.training_split, columns)
        | f"ExtendTokenizer {side}"
        >> ExtendTokenizer(workspace, base, config.vocabulary, side, names)
    )


def all_findings(*findings: beam.PCollection) -> beam.PCollection:
    return findings | "Gather findings" >> beam.Flatten() | MergeFindings()

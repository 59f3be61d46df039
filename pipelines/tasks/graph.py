"""The graph of a run over a corpus."""

from dataclasses import replace

import apache_beam as beam

from ...transforms.clean.transform import CleanText
from ...transforms.dedup.against import Against
from ...transforms.dedup.earlier import earlier_keys
from ...transforms.dedup.held_out import HeldOut
from ...transforms.dedup.near.transform import DropNearDuplicates
from ...transforms.dedup.transform import Deduplicate, DropSourcesIn
from ...transforms.engine.beam import MergeFindings
from ...transforms.engine.rows import Rows, Steps
from ...transforms.engine.step import Step
from ...transforms.engine.workspace import Workspace
from ...transforms.filter.transform import CapAuthors
from ...transforms.lines.transform import RemoveRecurringLines
from ...transforms.overlap.transform import DropOverlaps
from ...transforms.read.files import InputFile
from ...transforms.read.transform import ReadCorpus
from ...transforms.split.plan import SplitPlan
from ...transforms.split.rows import marking_step
from ...transforms.split.transform import SplitRows
from ...transforms.vocabulary.preparing import Tokenizers
from ...transforms.vocabulary.transform import CountWords, ExtendTokenizer, ShowSample
from ...transforms.write.transform import WriteDataset
from .text import Text


def clean_rows(
    pipeline: beam.Pipeline,
    task: Text,
    files: list[InputFile],
    plan: SplitPlan,
    steps: list[Step],
    workspace: Workspace,
) -> beam.PCollection:
    """Read, clean and filter."""
    config = task.config
    cleaning = next(number for number, step in enumerate(steps) if step.changes_text)
    return (
        pipeline
        | ReadCorpus(config.input, workspace, task.selection(), files)
        | "Before cleaning" >> Steps(*steps[:cleaning])
        | CleanText(config.clean, steps[cleaning])
        | Steps(*steps[cleaning + 1 :], *([marking_step(plan)] if plan.held_out else []))
    )


def deduplicate_rows(
    parts: beam.PCollection,
    task: Text,
    against: Against,
    overlap: list[HeldOut],
    workspace: Workspace,
) -> beam.PCollection:
    config, pipeline = task.config, parts.pipeline
    if overlap:
        parts |= DropOverlaps(overlap)
    if task.has_pairs:
        test_sets, against = replace(against, outputs=[]), replace(against, test_sets=[])
        if sources := earlier_keys(pipeline, "Test sets", test_sets, workspace, config.clean):
            parts |= DropSourcesIn(sources)
    earlier = earlier_keys(pipeline, "Earlier keys", against, workspace, config.clean)
    parts |= Deduplicate(config.dedup.model_copy(update={"against": ()}), earlier, task.compared)
    if config.dedup.near:
        parts |= DropNearDuplicates(config.dedup)
    if config.dedup.lines:
        parts |= RemoveRecurringLines(config.dedup)
        parts |= "After lines" >> Steps(*task.steps_after_lines())
    return parts | CapAuthors(config.filter) if config.filter.max_per_author else parts


def write_rows(
    parts: beam.PCollection, task: Text, plan: SplitPlan, tokenizers: Tokenizers
) -> beam.PCollection:
    """Split, count words, extend, tokenize and write. The one element that it gives has all findings."""
    config, extended = task.config, []
    parts |= SplitRows(plan, by_source=task.has_pairs)
    for folder, words in zip(task.tokenizer_folders(), task.vocabularies(tokenizers), strict=True):
        counts = parts | f"CountWords {words.columns[0]}" >> CountWords(words.base, words.columns)
        extend = ExtendTokenizer(config.vocabulary, (folder, words.table))
        extended.append(counts | f"ExtendTokenizer {words.columns[0]}" >> extend)
    rows, final = parts, [side["tokenizer"] for side in extended if config.tokenizer]
    for stage in task.last_stages(final, tokenizers):
        rows |= stage
    written = rows | WriteDataset(config.output.formats, extra=task.sink())
    findings = (written, *(side["findings"] for side in extended))
    merged = findings | "Gather findings" >> beam.Flatten() | MergeFindings()
    return merged | ShowSample(final[0], Rows.of(parts, "The report").stored) if final else merged

"""Sentence pairs in, `input_ids` and `labels` out."""

import apache_beam as beam

from ...transforms.clean.transform import CleanText
from ...transforms.tokenize.options import WORDS
from ...transforms.tokenize.transform import ShowSample, TokenizePairs
from ...transforms.write.transform import WriteDataset
from .corpus_job import Plan
from .shared import all_findings, filter_and_split, read, vocabulary


def build(pipeline: beam.Pipeline, plan: Plan) -> beam.PCollection:
    config, (base, base_target) = plan.config, plan.tokenizers
    rows = filter_and_split(read(pipeline, plan) | CleanText(config.clean), plan)
    if config.tokenizer == WORDS:
        source = vocabulary(
            rows, plan, base, ("source",), ("tokenizer/source", "vocabulary.parquet")
        )
        names = ("tokenizer/target", "vocabulary-target.parquet")
        target = vocabulary(rows, plan, base_target, ("target",), names)
    else:
        # Marian has a model for each side, and its vocabulary table is that of the source.
        source = vocabulary(rows, plan, base, ("source", "target") if base.engine else ("source",))
        target = {"tokenizer": source["tokenizer"]}
    written = (
        rows
        | TokenizePairs(source["tokenizer"], target["tokenizer"], base_target, config.tokenize)
        | WriteDataset(plan.workspace, config.output.formats, plan.recipe)
    )
    counted = (side["findings"] for side in (source, target) if "findings" in side)
    return all_findings(written, *counted) | ShowSample(base, source["tokenizer"])

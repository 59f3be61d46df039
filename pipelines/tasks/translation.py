"""Sentence pairs in, `input_ids` and `labels` out."""

import apache_beam as beam

from ...transforms.tokenize.options import WORDS
from ...transforms.tokenize.transform import TokenizePairs
from ...transforms.write.transform import WriteDataset
from .corpus_job import Plan
from .shared import all_findings, split_rows, vocabulary


def build(pipeline: beam.Pipeline, plan: Plan) -> beam.PCollection:
    config, (base, base_target) = plan.config, plan.tokenizers
    rows = split_rows(pipeline, plan)
    if config.tokenizer == WORDS:
        source_names = ("tokenizer/source", "vocabulary.parquet")
        target_names = ("tokenizer/target", "vocabulary-target.parquet")
        sides = [
            vocabulary(rows, plan, base, ("source",), source_names),
            vocabulary(rows, plan, base_target, ("target",), target_names),
        ]
    else:
        # Marian has a model for each side, and its vocabulary table is that of the source.
        columns = ("source", "target") if base.engine else ("source",)
        sides = [vocabulary(rows, plan, base, columns)]
    source, target = sides[0]["tokenizer"], sides[-1]["tokenizer"]
    tokenized = rows | TokenizePairs(source, target, base_target, config.tokenize)
    return all_findings(rows, tokenized | WriteDataset(config.output.formats), *sides)

"""The main job: raw texts in, token ids out."""

import apache_beam as beam

from ...transforms.tokenize.transform import Tokenize
from ...transforms.write.transform import WriteDataset
from .corpus_job import Plan
from .shared import all_findings, split_rows, vocabulary


def build(pipeline: beam.Pipeline, plan: Plan) -> beam.PCollection:
    config, rows = plan.config, split_rows(pipeline, plan)
    extended = vocabulary(rows, plan, plan.tokenizers.source)
    tokenized = rows | Tokenize(extended["tokenizer"], config.tokenize)
    return all_findings(rows, tokenized | WriteDataset(config.output.formats), extended)

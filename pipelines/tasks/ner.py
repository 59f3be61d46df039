"""Annotated texts in; cleaned texts, their entities and token labels out."""

import apache_beam as beam

from ...transforms.spans.sink import span_sink
from ...transforms.spans.table import SIGNATURE
from ...transforms.spans.transform import LabelTokens
from ...transforms.write.transform import WriteDataset
from .corpus_job import Plan
from .shared import all_findings, split_rows, vocabulary


def build(pipeline: beam.Pipeline, plan: Plan) -> beam.PCollection:
    config, rows = plan.config, split_rows(pipeline, plan, compared=SIGNATURE)
    extended = vocabulary(rows, plan, plan.tokenizers.source)
    spans = span_sink(config.ner, "spacy" in config.output.formats)
    labelled = rows | LabelTokens(extended["tokenizer"], config.tokenize, config.ner)
    return all_findings(rows, labelled | WriteDataset(config.output.formats, extra=spans), extended)

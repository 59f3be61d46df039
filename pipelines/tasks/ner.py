"""Annotated texts in; cleaned texts, their entities and token labels out."""

import apache_beam as beam

from ...transforms.spans.sink import span_sink
from ...transforms.spans.table import SIGNATURE
from ...transforms.spans.transform import CleanWithSpans, LabelTokens
from ...transforms.tokenize.transform import ShowSample
from ...transforms.write.transform import WriteDataset
from .corpus_job import Plan
from .shared import all_findings, filter_and_split, read, vocabulary


def build(pipeline: beam.Pipeline, plan: Plan) -> beam.PCollection:
    config, base = plan.config, plan.tokenizers.source
    cleaned = read(pipeline, plan) | CleanWithSpans(config.clean)
    rows = filter_and_split(cleaned, plan, compared=SIGNATURE)
    extended = vocabulary(rows, plan, base)
    formats = tuple(name for name in config.output.formats if name != "spacy")
    spans = span_sink(config.ner, "spacy" in config.output.formats)
    written = (
        rows
        | LabelTokens(plan.workspace, extended["tokenizer"], config.tokenize, config.ner)
        | WriteDataset(plan.workspace, formats, plan.recipe, extra=spans)
    )
    return all_findings(written, extended["findings"]) | ShowSample(base, extended["tokenizer"])

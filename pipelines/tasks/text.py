"""The main job: raw texts in, token ids out."""

import apache_beam as beam

from ...transforms.clean.transform import CleanText
from ...transforms.tokenize.packing import packer
from ...transforms.tokenize.transform import ShowSample, Tokenize
from ...transforms.write.transform import WriteDataset
from .corpus_job import Plan
from .shared import all_findings, filter_and_split, read, vocabulary


def build(pipeline: beam.Pipeline, plan: Plan) -> beam.PCollection:
    config, base = plan.config, plan.tokenizers.source
    rows = filter_and_split(read(pipeline, plan) | CleanText(config.clean), plan)
    extended = vocabulary(rows, plan, base)
    pack = packer(base, config.tokenize)
    written = (
        rows
        | Tokenize(extended["tokenizer"], config.tokenize)
        | WriteDataset(plan.workspace, config.output.formats, plan.recipe, reshape=pack)
    )
    return all_findings(written, extended["findings"]) | ShowSample(base, extended["tokenizer"])

"""The writing stage for Beam."""

import os
from dataclasses import replace

import apache_beam as beam

from ..clean.transform import cleaning_of
from ..dedup.keys import recipe
from ..dedup.transform import WriteKeys, with_keys
from ..engine import storage
from ..engine.beam import GroupToLists, MergeFindings, Pick, Work, claim_output
from ..engine.errors import InputError
from ..engine.part import Part
from ..engine.rows import Rows
from ..split.transform import SplitRows
from .formats import FORMATS
from .shards import Extra, plan_dropped, plan_shards, write_dropped, write_shard


class WriteDataset(beam.PTransform):
    """Writes the shards, the dropped rows and the keys, and gives one element, the findings.

    They go to the work folder's `output`, or to the folder `to`. Rows that are not split are `train`.
    """

    def __init__(
        self,
        formats: tuple[str, ...] = ("parquet",),
        to: str | os.PathLike[str] | None = None,
        extra: Extra | None = None,
    ) -> None:
        super().__init__()
        self._formats, self._extra = tuple(dict.fromkeys(formats)), extra
        self._to = to and storage.absolute(os.fspath(to))
        known = [name for name, format in FORMATS.items() if format.sink or extra]
        if not formats or not set(formats) <= set(known):
            raise InputError(f"WriteDataset takes a tuple of formats: {', '.join(known)}.")

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        if Rows.of(parts, "WriteDataset").training_split is None:
            parts |= SplitRows()
        rows = with_keys(Rows.of(parts, "WriteDataset"))
        if "megatron" in self._formats and not rows.has_documents:
            raise InputError(
                'megatron takes whole documents. Give Tokenize the option overflow="whole".'
            )
        checkpoint = rows.checkpoint("write", self._formats, self._extra, self._to)
        checkpoint = replace(checkpoint, output=self._to or checkpoint.output)
        claim_output(parts.pipeline, checkpoint.output_path("data"), "WriteDataset")

        plan = rows.parts | beam.Map(_size) | beam.combiners.ToList() | beam.Map(plan_shards)
        shards = rows.parts | beam.Map(_by_shard, beam.pvalue.AsSingleton(plan)) | GroupToLists()
        written = rows.read(
            checkpoint, write_shard, self._formats, rows.packer, self._extra, grouped=shards
        )
        rows, texts = rows.accounting_for(written), len(rows.pending.texts)
        keys = written | Pick("blocks") | WriteKeys(checkpoint, recipe(cleaning_of(rows), texts))
        dropped = (
            rows.dropped
            | "All dropped" >> beam.Flatten()
            | "List dropped" >> beam.combiners.ToList()
            | beam.FlatMap(plan_dropped)
            | "Group dropped" >> GroupToLists()
            | Work(checkpoint, write_dropped, checkpoint, texts, self._extra)
        )
        return (*rows.findings, keys, dropped) | beam.Flatten() | MergeFindings()


def _size(part: Part) -> tuple[str, int, int]:
    return str(part.split), part.index, part.size


def _by_shard(part: Part, plan: dict[tuple[str, int], str]) -> tuple[str, Part]:
    return plan[str(part.split), part.index], part

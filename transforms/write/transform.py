"""The writing stage for Beam."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from ..clean.options import CleanOptions
from ..dedup.keys import recipe
from ..dedup.transform import WriteKeys
from ..engine.beam import Group, MergeFindings, Pick, Work
from ..engine.findings import Findings
from ..engine.part import Part
from ..engine.workspace import Workspace
from .shards import Extra, Reshape, plan_shards, write_shard


class WriteDataset(beam.PTransform):
    """Parts from `SplitRows` in. Stages the shards, dropped rows and keys; gives the findings."""

    def __init__(
        self,
        workspace: Workspace,
        formats: tuple[str, ...] = ("parquet",),
        key_recipe: dict[str, Any] | None = None,
        reshape: Reshape | None = None,
        extra: Extra | None = None,
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._recipe = key_recipe or recipe(CleanOptions(), texts=1)
        self._args = (tuple(dict.fromkeys(formats)), reshape, extra)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        filled = parts | beam.Filter(_has_rows)
        plan = filled | beam.Map(_size) | beam.combiners.ToList() | beam.Map(plan_shards)
        written = (
            filled
            | beam.Map(_by_shard, beam.pvalue.AsSingleton(plan))
            | Group()
            | Work(write_shard, *self._args)
        )
        keys = written | Pick("keys") | WriteKeys(self._workspace, self._recipe)
        findings = (parts | "So far" >> Pick("findings"), written | Pick("findings"), keys)
        return findings | beam.Flatten() | MergeFindings()


def _has_rows(part: Part) -> bool:
    return bool(part.rows or part.dropped)


def _size(part: Part) -> tuple[str | None, int, int]:
    return part.split, part.index, part.size


def _by_shard(part: Part, plan: dict[tuple[str | None, int], str]) -> tuple[tuple[bool, str], Part]:
    # A user may name a split "dropped".
    shard = (part.split is None, plan[part.split, part.index])
    return shard, replace(part, findings=Findings())

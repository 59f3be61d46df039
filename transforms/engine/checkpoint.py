"""The only place where rows are written. Its folder is named after all that led to them."""

import uuid
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from . import tables
from .batch import Batch
from .findings import Findings
from .fingerprint import code_fingerprint, fingerprint
from .layout import Layout, load_layout
from .part import DroppedRows, Part
from .workspace import Workspace


@dataclass
class Saved:
    """What a checkpoint's work gives for one element."""

    parts: list[Part] = field(default_factory=list)
    dropped: list[DroppedRows] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    blocks: list[Any] = field(default_factory=list)
    """For a shuffle."""


@dataclass(frozen=True)
class Checkpoint:
    workspace: Workspace = field(compare=False)
    name: str
    fingerprint: str
    is_cached: bool
    """Whether it lies in the workspace's cache, and its files stay."""
    output: str = field(compare=False)
    """The folder for the files of the output that it writes."""
    numbered_in: str | None = None
    """The folder of the checkpoint that read the rows, if that is another."""

    @staticmethod
    def first(
        workspace: Workspace, name: str, *inputs: Any, is_cached: bool = False
    ) -> "Checkpoint":
        """Where nothing is used again, no two sources need to be told apart by their inputs."""
        origin = (
            (code_fingerprint(), workspace.cache, inputs) if workspace.resumes else uuid.uuid4().hex
        )
        is_cached = is_cached and workspace.cache is not None
        return Checkpoint(workspace, name, fingerprint(origin), is_cached, workspace.output_path())

    def followed_by(self, name: str, *work: Any, is_cached: bool = False) -> "Checkpoint":
        """`work` is all that decides its content, beside this checkpoint."""
        return replace(
            self,
            name=name,
            fingerprint=fingerprint(self.fingerprint, name, work),
            is_cached=is_cached and self.is_cached,
            numbered_in=self.numbered_in or self.folder,
        )

    @property
    def folder(self) -> str:
        root = self.workspace.cache if self.is_cached else self.workspace.root
        return f"{root}/{self.name}-{self.fingerprint}"

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def output_path(self, name: str) -> str:
        return f"{self.output}/{name}"

    @property
    def layout_file(self) -> str:
        return f"{self.numbered_in or self.folder}/layout.json"

    @property
    def layout(self) -> Layout:
        return load_layout(self.layout_file)

    def save_rows(self, rows: pa.Table, index: int, split: str | None = None) -> Part:
        part = Part(index, "", len(rows), rows.nbytes, split)
        part = replace(part, path=self.path(f"{part.name}.arrow"))
        tables.save(part.path, rows)
        return part

    def save_dropped(self, batch: Batch, index: int, name: str) -> list[DroppedRows]:
        if not batch.dropped:
            return []
        dropped = DroppedRows(index, self.path(f"dropped/{name}.arrow"))
        tables.save(dropped.path, batch.dropped_rows())
        return [dropped]

    def save(self, part: Part, batch: Batch) -> Saved:
        """Store the batch that the part's pending steps gave."""
        saved = self.save_rows(batch.rows, part.index, part.split)
        return Saved([saved], self.save_dropped(batch, part.index, part.name), batch.findings)

"""The deduplication stage for Beam."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from ..clean.options import CleanOptions
from ..clean.transform import CleanText
from ..core.beam import Deliver, Group, MergeFindings, Pick, Then, Work
from ..core.exchange import Addressed, Block
from ..core.part import Part
from ..core.workspace import Workspace
from ..read.columns import Selection, needed_column
from ..read.options import InputOptions
from ..read.transform import ReadCorpus
from . import stored
from .against import Against, how_to_read
from .exact import answer_bucket, drop_copies, send_keys
from .keys import add_keys, recipe
from .options import DedupOptions
from .stored import StoredKeys


class Deduplicate(beam.PTransform):
    """Cleaned parts in; parts without later copies out. `clean` is what they were cleaned with."""

    def __init__(
        self,
        workspace: Workspace,
        options: DedupOptions | None = None,
        clean: CleanOptions | None = None,
        earlier: beam.PCollection | None = None,
        compared: str | None = None,
    ) -> None:
        super().__init__()
        self._workspace, self._earlier = workspace, earlier
        self._options, self._clean = options or DedupOptions(), clean or CleanOptions()
        label = self._options.label_column
        self._compared = needed_column(label) if label else compared

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        enabled = self._options.enabled
        if not enabled and self._earlier is None:
            return parts | Then(add_keys, self._clean)
        compared = self._compared if enabled else None
        return parts | DropCopies(self._workspace, self._clean, compared, enabled, self._earlier)


class DropCopies(beam.PTransform):
    def __init__(
        self,
        workspace: Workspace,
        clean: CleanOptions,
        compared: str | None,
        drop_all: bool,
        earlier: beam.PCollection | None = None,
    ) -> None:
        super().__init__()
        self._workspace, self._clean, self._earlier = workspace, clean, earlier
        self._compared, self._drop_all = compared, drop_all

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        stage = "copies" if self._drop_all or not self._compared else "crossings"
        earlier = [] if self._earlier is None else beam.pvalue.AsSingleton(self._earlier)
        keyed = parts | Work(send_keys, self._clean, self._compared, stage)
        answers = (
            keyed
            | Pick("blocks")
            | Group()
            | Work(answer_bucket, self._workspace, earlier, stage)
            | beam.FlatMap()
        )
        delivered = (keyed | Pick("part"), answers) | Deliver()
        return delivered | beam.Map(_defer_drop, self._compared, self._drop_all)


def _defer_drop(delivery: tuple[Part, list[Block]], compared: str | None, drop_all: bool) -> Part:
    part, blocks = delivery
    return part.then(drop_copies, blocks, part.workspace, compared, drop_all)


class WriteKeys(beam.PTransform):
    """Blocks of kept keys in. Stages `keys/`, and gives one element, its receipts."""

    def __init__(self, workspace: Workspace, recipe: dict[str, Any]) -> None:
        super().__init__()
        self._workspace, self._recipe = workspace, recipe

    def expand(self, blocks: beam.PCollection) -> beam.PCollection:
        return (
            blocks
            | Group()
            | Work(stored.write_bucket, self._workspace)
            | MergeFindings()
            | beam.Map(stored.write_index, self._workspace, self._recipe)
        )


class EarlierKeys(beam.PTransform):
    """One element: the keys of all that `dedup.against` names. Test sets are keyed on the spot."""

    def __init__(
        self,
        against: Against,
        workspace: Workspace,
        clean: CleanOptions,
        options: InputOptions,
        selection: Selection,
    ) -> None:
        super().__init__()
        self._against, self._workspace = against, workspace
        self._clean, self._recipe = clean, recipe(clean, len(selection.texts))
        self._input = (options, selection)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        keys = [begin | beam.Create(list(enumerate(self._against.outputs)))]
        for number, (name, files) in enumerate(self._against.test_sets.items(), start=1 << 30):
            workspace = replace(self._workspace, root=self._workspace.path(f"against-{number}"))
            folder = workspace.staged("keys")
            options, selection = how_to_read(files, *self._input)
            keys.append(
                begin
                | f"Read {number}" >> ReadCorpus(options, workspace, selection, files)
                | f"Clean {number}" >> CleanText(self._clean)
                | f"Key {number}" >> Work(_send_all_keys, self._clean)
                | f"Blocks {number}" >> beam.FlatMap()
                | f"Write {number}" >> WriteKeys(workspace, self._recipe)
                | f"Open {number}" >> beam.Map(_open, number, name, folder, self._recipe)
            )
        return keys | beam.Flatten() | beam.combiners.ToList() | beam.Map(_in_order)


def _send_all_keys(part: Part, clean: CleanOptions) -> Addressed:
    return stored.send_kept_keys(add_keys(part.load(), clean), part.workspace, str(part.index))


def _open(
    _: object, number: int, name: str, folder: str, recipe: dict[str, Any]
) -> tuple[int, Any]:
    return number, StoredKeys.open(name, folder, recipe)


def _in_order(numbered: list[tuple[int, StoredKeys]]) -> list[StoredKeys]:
    return [keys for _, keys in sorted(numbered, key=lambda pair: pair[0])]

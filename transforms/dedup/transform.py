"""The deduplication stage for Beam."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from ..clean.options import CleanOptions
from ..clean.transform import CleanText
from ..engine.beam import Deliver, Group, LightWork, MergeFindings, Pick, Then, Work
from ..engine.exchange import Block
from ..engine.findings import Findings
from ..engine.part import Part
from ..engine.workspace import Workspace
from ..read.columns import needed_column
from ..read.transform import ReadCorpus
from . import stored
from .against import Against
from .exact import Answers, answer_bucket, drop_copies, send_keys
from .held_out import ROWS, HeldOut
from .keys import add_keys, add_source_keys, recipe, remove_keys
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
        return parts | DropCopies(
            self._workspace, "copies", self._clean, compared, enabled, self._earlier
        )


class DropSourcesIn(beam.PTransform):
    """Drops each pair whose source one of the test sets holds, whatever its target."""

    def __init__(self, test_sets: beam.PCollection, workspace: Workspace, clean: CleanOptions):
        super().__init__()
        self._test_sets, self._workspace, self._clean = test_sets, workspace, clean

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return (
            parts
            | Then(add_source_keys, self._clean)
            | DropCopies(self._workspace, "sources", self._clean, None, False, self._test_sets)
            | Then(remove_keys)
        )


class DropCopies(beam.PTransform):
    def __init__(
        self,
        workspace: Workspace,
        stage: str,
        clean: CleanOptions,
        compared: str | None,
        drop_all: bool,
        earlier: beam.PCollection | None = None,
    ) -> None:
        """`stage` names its work files."""
        super().__init__()
        self._workspace, self._stage, self._clean = workspace, stage, clean
        self._compared, self._drop_all, self._earlier = compared, drop_all, earlier

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        earlier = [] if self._earlier is None else beam.pvalue.AsSingleton(self._earlier)
        keyed = parts | Work(send_keys, self._clean, self._compared, self._stage)
        answers = (
            keyed
            | Pick("blocks")
            | Group()
            | Work(answer_bucket, self._workspace, earlier, self._stage)
        )
        delivered = (keyed | Pick("part"), answers | "Answers" >> Pick("blocks")) | Deliver()
        parts = delivered | beam.Map(_defer_drop, self._compared, self._drop_all)
        if self._earlier is None:
            return parts
        matches = beam.pvalue.AsSingleton(answers | Pick("findings") | MergeFindings())
        return parts | beam.Map(_note_test_sets, earlier, matches)


def _defer_drop(delivery: tuple[Part, list[Block]], compared: str | None, drop_all: bool) -> Part:
    part, blocks = delivery
    return part.then(drop_copies, blocks, part.workspace, compared, drop_all)


def _note_test_sets(part: Part, earlier: list[StoredKeys], matches: Findings) -> Part:
    """The first part carries the figures of the whole run."""
    if part.index:
        return part
    findings = Findings.merge([part.findings, matches])
    for keys in earlier:
        findings.count(ROWS, {keys.name: keys.test_set_rows})
    return replace(part, findings=findings)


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
            | LightWork(stored.write_index, self._workspace, self._recipe)
        )


class EarlierKeys(beam.PTransform):
    """One element: the keys of all that `dedup.against` names. Test sets are keyed on the spot."""

    def __init__(self, against: Against, workspace: Workspace, clean: CleanOptions) -> None:
        super().__init__()
        self._against, self._workspace, self._clean = against, workspace, clean

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        outputs = self._against.outputs
        keys = [begin | beam.Create(list(enumerate(outputs)))]
        for number, test_set in enumerate(self._against.test_sets, start=len(outputs)):
            workspace = replace(self._workspace, root=self._workspace.path(f"test-set-{number}"))
            keyed = begin | f"Test set {number}" >> _KeyTestSet(test_set, workspace, self._clean)
            keys.append(keyed | f"Number {number}" >> beam.WithKeys(number))
        return keys | beam.Flatten() | beam.combiners.ToList() | beam.Map(_in_order)


class _KeyTestSet(beam.PTransform):
    def __init__(self, test_set: HeldOut, workspace: Workspace, clean: CleanOptions) -> None:
        super().__init__()
        self._test_set, self._workspace, self._clean = test_set, workspace, clean

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        test_set, workspace, made_by = self._test_set, self._workspace, recipe(self._clean, 1)
        # `HeldOut.check` is stricter than the reader, and has the right advice.
        options = test_set.method.options.model_copy(update={"max_unreadable": 1})
        keyed = (
            begin
            | ReadCorpus(options, workspace, test_set.method.selection, test_set.files)
            | CleanText(self._clean)
            | Work(_send_all_keys, self._clean)
        )
        written = keyed | Pick("blocks") | WriteKeys(workspace, made_by)
        findings = (written, keyed | Pick("findings")) | beam.Flatten() | MergeFindings()
        return findings | LightWork(_open, replace(test_set, files=[]), workspace, made_by)


def _send_all_keys(part: Part, clean: CleanOptions) -> Answers:
    batch = add_keys(part.load(), clean)
    return Answers(stored.send_kept_keys(batch, part.workspace, str(part.index)), batch.findings)


def _open(
    findings: Findings, test_set: HeldOut, workspace: Workspace, made_by: dict[str, Any]
) -> StoredKeys:
    rows = int(workspace.layout.part_starts[-1])
    test_set.check(rows, findings)
    keys = StoredKeys.open(test_set.name, workspace.output_path("keys"), made_by)
    return replace(keys, test_set_rows=rows)


def _in_order(numbered: list[tuple[int, StoredKeys]]) -> list[StoredKeys]:
    return [keys for _, keys in sorted(numbered, key=lambda pair: pair[0])]

"""Gathers the keys of all that `dedup.against` names. Test sets are keyed on the spot."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from ..clean.options import CleanOptions
from ..clean.transform import CleanText
from ..engine.beam import LightWork, MergeFindings, Pick, Spread, Work
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.findings import Findings
from ..engine.fingerprint import fingerprint
from ..engine.part import Part
from ..engine.rows import Rows
from ..engine.step import PendingSteps
from ..engine.workspace import Workspace
from ..read.transform import ReadCorpus
from .against import Against
from .figures import HeldOutFigures
from .held_out import HeldOut
from .keys import recipe
from .renewing import old_shards, renew_keys
from .stored import StoredKeys, send_kept_keys
from .transform import Earlier, WriteKeys, with_keys


def earlier_keys(
    pipeline: beam.Pipeline, label: str, against: Against, workspace: Workspace, clean: CleanOptions
) -> Earlier | None:
    if not against.outputs and not against.test_sets:
        return None
    keys = pipeline | label >> _EarlierKeys(against, workspace, clean)
    findings = keys | f"Rows of {label}" >> beam.Map(_rows_held)
    return Earlier(keys, findings, fingerprint(against, clean))


class _EarlierKeys(beam.PTransform):
    def __init__(self, against: Against, workspace: Workspace, clean: CleanOptions) -> None:
        super().__init__()
        self._against, self._workspace, self._clean = against, workspace, clean

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        outputs = self._against.outputs
        keys = [begin | beam.Create(list(enumerate(outputs)))]
        if shards := old_shards(outputs):
            inputs = (outputs, shards, self._clean, self._against.texts)
            checkpoint = Checkpoint.first(self._workspace, "renewed-keys", inputs, is_cached=True)
            renewed = (
                begin
                | "Old shards" >> beam.Create(shards)
                | Spread()
                | Work(checkpoint, renew_keys, checkpoint, self._clean, self._against.texts)
                | beam.FlatMap()
            )
            keys[0] |= beam.Map(_with_renewed, beam.pvalue.AsList(renewed))
        for number, test_set in enumerate(self._against.test_sets, start=len(outputs)):
            keyed = begin | f"Test set {number}" >> _KeyTestSet(
                test_set, self._workspace, self._clean
            )
            keys.append(keyed | f"Number {number}" >> beam.WithKeys(number))
        return keys | beam.Flatten() | beam.combiners.ToList() | beam.Map(_in_order)


class _KeyTestSet(beam.PTransform):
    def __init__(self, test_set: HeldOut, workspace: Workspace, clean: CleanOptions) -> None:
        super().__init__()
        self._test_set, self._workspace, self._clean = test_set, workspace, clean

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        test_set = self._test_set
        made_by = recipe(self._clean, len(test_set.method.selection.texts))
        rows = with_keys(read_test_set(begin, test_set, self._workspace, self._clean))
        checkpoint = rows.checkpoint("test-set", is_cached=True)
        checkpoint = replace(checkpoint, output=checkpoint.folder)
        keyed = rows.read(checkpoint, send_all_keys)
        written = keyed | Pick("blocks") | WriteKeys(checkpoint, made_by)
        findings = (
            (written, keyed | Pick("findings"), *rows.findings) | beam.Flatten() | MergeFindings()
        )
        return findings | LightWork(_open, replace(test_set, files=[]), checkpoint, made_by)


def read_test_set(
    begin: beam.pvalue.PBegin, test_set: HeldOut, workspace: Workspace, clean: CleanOptions
) -> Rows:
    # `HeldOut.check` is stricter than the reader, and has the right advice.
    options = test_set.method.options.model_copy(update={"max_unreadable": 1})
    reading = ReadCorpus(options, workspace, test_set.method.selection, test_set.files)
    return Rows.of(begin | reading | CleanText(clean), "A test set")


def send_all_keys(part: Part, pending: PendingSteps, checkpoint: Checkpoint) -> Saved:
    batch = pending.load(part)
    return Saved(findings=batch.findings, blocks=send_kept_keys(batch, checkpoint, part.name))


def _open(
    findings: Findings, test_set: HeldOut, checkpoint: Checkpoint, made_by: dict[str, Any]
) -> StoredKeys:
    rows = findings.counts["read"]
    test_set.check(rows, findings)
    keys = StoredKeys.open(test_set.name, checkpoint.output_path("keys"), made_by)
    return replace(keys, test_set_rows=rows)


def _with_renewed(
    numbered: tuple[int, StoredKeys], files: list[tuple[int, str]]
) -> tuple[int, StoredKeys]:
    number, keys = numbered
    own = sorted(path for output, path in files if output == number)
    return number, replace(keys, renewed=tuple(own))


def _in_order(numbered: list[tuple[int, StoredKeys]]) -> list[StoredKeys]:
    return [keys for _, keys in sorted(numbered, key=lambda pair: pair[0])]


def _rows_held(earlier: list[StoredKeys]) -> Findings:
    findings = Findings()
    for keys in earlier:
        if keys.test_set_rows is not None:
            findings.add(HeldOutFigures(rows=keys.test_set_rows), keys.name)
    return findings

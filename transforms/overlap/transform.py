"""The stage that drops overlaps with test sets, for Beam."""

from dataclasses import replace

import apache_beam as beam

from ..clean.transform import cleaning_of
from ..dedup.earlier import read_test_set
from ..dedup.held_out import HeldOut
from ..engine.beam import MergeFindings, Pick
from ..engine.findings import Findings
from ..engine.fingerprint import fingerprint
from ..engine.rows import Rows, Stage
from .rows import IndexFile, OverlapFigures, dropping_step, in_order, index_items


class DropOverlaps(Stage):
    """The test sets are cleaned as the rows were, so that a masked name still matches."""

    def __init__(self, test_sets: list[HeldOut]) -> None:
        super().__init__()
        self._test_sets = test_sets

    def apply_to(self, rows: Rows) -> Rows:
        self.refuse_split_rows(rows)
        files, findings, clean = [], [], cleaning_of(rows)
        for number, test_set in enumerate(self._test_sets):
            index = _IndexTestSet(number, test_set, rows)
            own = rows.parts.pipeline | f"Test set {number}" >> index
            files.append(own["files"])
            findings.append(own["findings"])
        checked = findings | "Checked" >> beam.Flatten()
        listed = files | beam.Flatten() | beam.combiners.ToList()
        listed |= beam.Map(_once_checked, beam.pvalue.AsList(checked))
        rows = replace(rows, findings=(*rows.findings, checked))
        return rows.then_with(dropping_step(), listed, fingerprint(self._test_sets, clean))


class _IndexTestSet(beam.PTransform):
    def __init__(self, number: int, test_set: HeldOut, rows: Rows) -> None:
        super().__init__()
        self._number, self._test_set = number, test_set
        self._workspace, self._clean = rows.stored.workspace, cleaning_of(rows)

    def expand(self, begin: beam.pvalue.PBegin) -> dict[str, beam.PCollection]:
        test_set = self._test_set
        items = read_test_set(begin, test_set, self._workspace, self._clean)
        checkpoint = items.checkpoint("overlap", self._number, test_set.name, is_cached=True)
        indexed = items.read(checkpoint, index_items, self._number, test_set.name)
        findings = (indexed | Pick("findings"), *items.findings) | beam.Flatten() | MergeFindings()
        checked = findings | beam.Map(_checked, replace(test_set, files=[]))
        return {"files": indexed | Pick("file"), "findings": checked}


def _checked(findings: Findings, test_set: HeldOut) -> Findings:
    """A test set's own rows are no part of the run's counts."""
    test_set.check(findings.counts["read"], findings)
    figures = Findings()
    figures.add(findings.get(OverlapFigures, test_set.name), test_set.name)
    return figures


def _once_checked(files: list[IndexFile], _checks: list[Findings]) -> tuple[IndexFile, ...]:
    return in_order(files)

"""The deduplication stage for Beam."""

from dataclasses import replace
from typing import Any, NamedTuple

import apache_beam as beam

from ..clean.transform import cleaning_of
from ..engine.batch import needed_column
from ..engine.beam import Deliver, GroupToLists, LightWork, MergeFindings, Pick, Work
from ..engine.checkpoint import Checkpoint
from ..engine.errors import InputError
from ..engine.rows import Rows, Stage
from ..engine.step import Step
from . import stored
from .exact import answer_bucket, dropping_step, send_keys
from .keys import KEY_HIGH, KEY_LOW, SPLIT_HASH, add_source_keys, keying_step
from .options import DedupOptions


class Earlier(NamedTuple):
    """The keys of what `dedup.against` names."""

    keys: beam.PCollection
    """One element, a list of `StoredKeys`."""
    findings: beam.PCollection
    fingerprint: str


def with_keys(rows: Rows) -> Rows:
    return rows if KEY_HIGH in rows.columns else rows.then(keying_step(cleaning_of(rows)))


class Deduplicate(Stage):
    """Drops each later copy of a row. `compared` is a column in which copies should agree."""

    def __init__(
        self,
        options: DedupOptions | None = None,
        earlier: Earlier | None = None,
        compared: str | None = None,
    ) -> None:
        super().__init__()
        self._options, self._earlier = options or DedupOptions(), earlier
        label = self._options.label_column
        self._compared = needed_column(label) if label else compared
        if self._options.against and earlier is None:
            raise InputError("Deduplicate finds copies within its rows. For `against`, use `run`.")

    def apply_to(self, rows: Rows) -> Rows:
        self.refuse_split_rows(rows)
        if not self._options.enabled and self._earlier is None:
            return rows
        if not self._options.enabled:
            return drop_copies(with_keys(rows), None, False, self._earlier)
        rows = drop_copies(with_keys(rows), self._compared, True, self._earlier)
        return replace(rows, has_copies=False)


class DropSourcesIn(Stage):
    """Drops each pair whose source one of the test sets holds, whatever its target."""

    def __init__(self, test_sets: Earlier) -> None:
        super().__init__()
        self._test_sets = test_sets

    def apply_to(self, rows: Rows) -> Rows:
        return drop_by_source(rows, None, self._test_sets)


def drop_by_source(rows: Rows, compared: str | None, earlier: Earlier | None = None) -> Rows:
    """Like `drop_copies` without `drop_all`, where a pair's source alone is its key."""
    step = Step("source keys", add_source_keys, (cleaning_of(rows),), gives=(KEY_HIGH,))
    rows = drop_copies(rows.then(step), compared, False, earlier)
    return replace(rows, columns=rows.columns - {KEY_HIGH, KEY_LOW, SPLIT_HASH})


def drop_copies(
    rows: Rows, compared: str | None, drop_all: bool, earlier: Earlier | None = None
) -> Rows:
    """Without `drop_all`, a copy goes only where its `compared` value is not the first copy's."""
    if compared:
        rows.require("Comparing copies", compared)
    made_by = earlier and earlier.fingerprint
    checkpoint = rows.checkpoint("copies", compared, made_by, is_cached=True)
    saved = rows.read(checkpoint, send_keys, compared)
    keys: Any = beam.pvalue.AsSingleton(earlier.keys) if earlier else []
    answers = (
        saved
        | "Keys" >> Pick("blocks")
        | GroupToLists()
        | Work(checkpoint, answer_bucket, checkpoint, keys)
    )
    rows = rows.stored_in(checkpoint, saved)
    if earlier:
        rows = replace(
            rows, findings=(*rows.findings, earlier.findings, answers | Pick("findings"))
        )
    deliveries = (rows.parts, answers | "Answers" >> Pick("blocks")) | Deliver()
    return rows.then_with_each(dropping_step(compared, drop_all), deliveries)


class WriteKeys(beam.PTransform):
    """Blocks of kept keys in. Writes `keys/`, and gives one element, its receipts."""

    def __init__(self, checkpoint: Checkpoint, recipe: dict[str, Any]) -> None:
        super().__init__()
        self._checkpoint, self._recipe = checkpoint, recipe

    def expand(self, blocks: beam.PCollection) -> beam.PCollection:
        return (
            blocks
            | GroupToLists()
            | Work(self._checkpoint, stored.write_bucket, self._checkpoint)
            | MergeFindings()
            | LightWork(stored.write_index, self._checkpoint, self._recipe)
        )

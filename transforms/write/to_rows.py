"""The way out into a pipeline of a user's own."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa

from ..engine import tables
from ..engine.batch import KEPT, POSITION
from ..engine.beam import count_rows
from ..engine.errors import InputError
from ..engine.layout import load_layout
from ..engine.part import DroppedRows, Part
from ..engine.rows import Rows
from ..engine.step import PendingSteps
from .shards import dropped_columns, places

Row = dict[str, Any]
_ROWS_AT_ONCE = 2000
_PLACES = ["source_file", "source_row", "kept_file", "kept_row"]


class ToRows(beam.PTransform):
    """Parts in; two collections of plain dicts out, the kept rows and the dropped ones."""

    def expand(self, parts: beam.PCollection) -> tuple[beam.PCollection, beam.PCollection]:
        rows = Rows.of(parts, "ToRows")
        if rows.packer:
            raise InputError(
                "Packing makes blocks and no rows. Use WriteDataset, or leave out `pack`."
            )
        label = " + ".join([*(step.name for step in rows.pending.steps), "to dicts"])
        loading = beam.FlatMap(_load, rows.pending, rows.from_files).with_output_types(Row)
        now = rows.parts | label.replace("/", " ") >> loading.with_outputs("dropped", main="kept")
        earlier = (
            rows.dropped
            | beam.Flatten()
            | beam.FlatMap(_load_dropped, rows.pending, rows.from_files)
        )
        dropped = (earlier, now.dropped) | "All dropped" >> beam.Flatten()
        return now.kept, dropped | "Dropped" >> beam.Map(dict).with_output_types(Row)


def _load(part: Part, pending: PendingSteps, from_files: bool) -> Iterator[Any]:
    for batch in pending.load_in_slices(part):
        columns: dict[str, Any] = {name: batch[name] for name in batch.visible}
        if part.split:
            columns["split"] = pa.repeat(part.split, len(batch))
        if from_files:
            columns |= places(load_layout(pending.layout_file), batch.numbers(POSITION))
        yield from _dicts(pa.table(columns))
        if batch.dropped:
            for row in _dropped_dicts(batch.dropped_rows(), pending, from_files):
                yield beam.pvalue.TaggedOutput("dropped", row)
        batch.findings.counts["kept"][part.split] += len(batch.whole_rows())
        count_rows(batch.findings)


def _load_dropped(file: DroppedRows, pending: PendingSteps, from_files: bool) -> Iterator[Row]:
    return _dropped_dicts(tables.load(file.path), pending, from_files)


def _dropped_dicts(rows: pa.Table, pending: PendingSteps, from_files: bool) -> Iterator[Row]:
    table = dropped_columns(rows, load_layout(pending.layout_file), len(pending.texts))
    table = table if from_files else table.drop_columns(_PLACES)
    own = {
        name.removeprefix(KEPT): rows[name] for name in rows.column_names if name.startswith(KEPT)
    }
    return _dicts(pa.table(own | {name: table[name] for name in table.column_names}))


def _dicts(table: pa.Table) -> Iterator[Row]:
    for some in table.to_batches(_ROWS_AT_ONCE):
        yield from some.to_pylist()

"""The way in for a pipeline of a user's own."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindows

from ..engine.beam import GroupToLists, LightWork, Work
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.errors import InputError
from ..engine.workspace import Workspace
from . import ordering
from .columns import Selection
from .in_memory import as_record, plain_table, table_of_records
from .numbering import number_parts
from .options import InputOptions
from .reading import BLOCK_BYTES
from .sources import ReadResult
from .transform import first_rows

_ROWS_AT_ONCE = 20_000


class FromRows(beam.PTransform):
    """Texts, dicts, schema rows or Arrow tables in; parts out.

    Rows are put in the order of the columns in `order_by`, which decides which copy is the first.
    Ties, and all rows without it, go by a hash of their content.
    """

    def __init__(
        self,
        work_folder: Workspace | str | os.PathLike[str],
        order_by: str | Sequence[str] | None = None,
        text_column: str = "text",
    ) -> None:
        super().__init__()
        self._workspace, self._text_column = Workspace.of(work_folder), text_column
        self._order_by = (order_by,) if isinstance(order_by, str) else tuple(order_by or ())

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        if not rows.is_bounded or not isinstance(rows.windowing.windowfn, GlobalWindows):
            raise InputError(
                "FromRows needs a bounded collection in the global window. For a stream, call "
                "Preprocessor's clean and encode in a beam.Map."
            )
        checkpoint = Checkpoint.first(Workspace(self._workspace.root), "rows")
        options = InputOptions(paths=("rows",), text_column=(self._text_column,))
        keyed = rows | beam.ParDo(_Bundle(self._text_column, self._order_by))
        samples = keyed | "Samples" >> beam.FlatMapTuple(lambda _, sample: sample)
        boundaries = (
            samples | "All samples" >> beam.combiners.ToList() | beam.Map(ordering.boundaries_of)
        )
        numbered = (
            keyed
            | beam.Keys()
            | beam.FlatMap(ordering.by_part, beam.pvalue.AsSingleton(boundaries))
            | GroupToLists()
            | Work(checkpoint, ordering.save_in_order, checkpoint)
            | beam.combiners.ToList()
            | LightWork(_number, options, checkpoint)
        )
        return first_rows(numbered, checkpoint, options, Selection.of(options), from_files=False)


class _Bundle(beam.DoFn):
    """Gathers single rows into tables, and cuts large tables."""

    def __init__(self, text_column: str, order_by: tuple[str, ...]) -> None:
        self._text_column, self._order_by = text_column, order_by

    def start_bundle(self) -> None:
        self._records: list[Mapping[str, Any]] = []
        self._characters = 0

    def process(self, element: Any) -> Iterator[Any]:
        if isinstance(element, pa.Table | pa.RecordBatch):
            step = min(_ROWS_AT_ONCE, 1 + 4 * BLOCK_BYTES * len(element) // (element.nbytes + 1))
            for start in range(0, len(element), step):
                yield self._keyed(plain_table(element.slice(start, step)))
            return
        self._records.append(record := as_record(element, self._text_column))
        self._characters += sum(len(value) for value in record.values() if isinstance(value, str))
        if len(self._records) >= _ROWS_AT_ONCE or self._characters >= 4 * BLOCK_BYTES:
            yield self._flush()

    def finish_bundle(self) -> Iterator[Any]:
        if self._records:
            yield GlobalWindows.windowed_value(self._flush())

    def _flush(self) -> Any:
        records = [record or {self._text_column: None} for record in self._records]
        self.start_bundle()
        for name in self._order_by:
            if lacking := next((record for record in records if name not in record), None):
                raise ordering.no_such_order(name, lacking)
        return self._keyed(table_of_records(records))

    def _keyed(self, table: pa.Table) -> Any:
        return ordering.with_sort_keys(table, self._text_column, self._order_by)


def _number(results: list[ReadResult], options: InputOptions, checkpoint: Checkpoint) -> Saved:
    if results and not any(result.present for result in results):
        raise InputError(
            f'No row has a text in "{options.text_column[0]}". They have: '
            f"{', '.join(results[0].available)}. Name one, as FromRows' text_column."
        )
    return number_parts(results, ["the rows"], options, Selection.of(options), checkpoint)

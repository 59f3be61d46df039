"""Turns the rows that a program holds into Arrow tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from ..engine.arrays import whole
from ..engine.errors import InputError
from . import types
from .plain import plain
from .values import text_array


def as_record(row: Any, text_column: str) -> Mapping[str, Any]:
    """A text, a dict, or one of Beam's schema rows, which have `_asdict` as named tuples do."""
    if row is None or isinstance(row, str):
        return {text_column: row}
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "_asdict"):
        return dict(row._asdict())
    if isinstance(row, list | tuple) and [*map(type, row)] == [str, dict]:  # As spaCy has them.
        return {text_column: row[0], **row[1]}
    raise InputError(
        f"A row is of the type {type(row).__name__}. Give texts, dicts, schema rows or Arrow tables."
    )


def table_of_records(records: Sequence[Mapping[str, Any]]) -> pa.Table:
    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({str(name): _array([record.get(name) for record in records]) for name in names})


def _array(values: list[Any]) -> pa.Array:
    """pandas marks a gap in a column of any type as NaN."""
    if any(isinstance(value, str) for value in values):
        values = [None if isinstance(v, float) and v != v else v for v in values]
    return plain(types.array(values))


def plain_table(table: pa.Table | pa.RecordBatch) -> pa.Table:
    return pa.table([plain(whole(column)) for column in table.columns], table.column_names)


def table_of(data: Any, text_column: str) -> pa.Table:
    """From pandas, polars, Arrow, a `datasets.Dataset`, or texts or dicts. None of them is imported."""
    library, kind = type(data).__module__.partition(".")[0], type(data).__name__
    if isinstance(data, pa.Table | pa.RecordBatch):
        return pa.table(data)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return pa.table({text_column: data})
    if library == "pandas":
        return _of_pandas(data.to_frame(text_column) if kind == "Series" else data)
    if library == "polars":
        frame = data.to_frame(text_column) if kind == "Series" else data.lazy().collect()
        return frame.to_arrow()
    if library == "datasets" and kind == "Dataset":
        return data.with_format("arrow")[:]  # Unlike `data.data`, this heeds `select` and `filter`.
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InputError(
            f"`data` is of the type {kind}. Give one frame or Dataset, or a list of texts or dicts."
        )
    return table_of_records([as_record(row, text_column) for row in data])


def records_of(data: Any, text_column: str) -> Iterable[Mapping[str, Any]]:
    """Unlike a table, they can hold lists of mixed values, such as (start, end, label)."""
    if isinstance(data, list | tuple | Iterator):
        return (as_record(row, text_column) for row in data)
    if hasattr(data, "notna") and hasattr(data, "columns"):
        return list(data.astype(object).where(data.notna(), None).to_dict("records"))
    return (
        row for some in table_of(data, text_column).to_batches(1000) for row in some.to_pylist()
    )


def texts_of(texts: Any) -> pa.Array:
    """A gap is an empty text."""
    is_column = isinstance(texts, pa.Array | pa.ChunkedArray) or hasattr(texts, "to_frame")
    values = table_of(texts, "text")["text"].to_pylist() if is_column else list(texts)
    values = ["" if value is None or value != value else value for value in values]
    if kinds := {type(value).__name__ for value in values if not isinstance(value, str)}:
        raise InputError(f"A text is of the type {min(kinds)}. Give one string, or several.")
    return text_array(values)


def _of_pandas(frame: Any) -> pa.Table:
    def column(values: Any) -> pa.Array:
        try:
            if values.dtype != object:
                return pa.array(values, from_pandas=True)
        except pa.ArrowException:
            pass
        return _array(values.astype(object).where(values.notna(), None).tolist())

    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    return pa.table([column(values) for _, values in frame.items()], list(map(str, frame.columns)))

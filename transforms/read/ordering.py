"""Puts rows that come in no order into one that depends on the rows alone, and cuts it into parts."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from ..engine import tables
from ..engine.arrays import TEXT, mix, whole
from ..engine.checkpoint import Checkpoint
from ..engine.errors import InputError
from . import types
from .columns import find
from .reading import DETAIL, REASON
from .sources import ParkedTable, ReadResult
from .values import as_text, comparable, distinct_texts, python_values, text_array

SAMPLE_BYTES = 1 << 19
"""One row is sampled for about this much text."""
_SAMPLES_IN_A_PART = 16

SortKey = tuple[Any, ...]


class KeyedRows(NamedTuple):
    table: bytes
    keys: list[SortKey]


def with_sort_keys(
    table: pa.Table, text_column: str, order_by: Sequence[str]
) -> tuple[KeyedRows, list[SortKey]]:
    """The rows with their keys, and the keys of a sample that does not depend on how rows are bundled."""
    order = [_sortable(table, name) for name in order_by]
    table = _with_text(table, text_column)
    others = np.zeros(len(table), np.uint64)
    for name in table.column_names[1:]:
        others += _hashes(table[name], name)
    hashes = mix(_hashes(table["text"], "text"))
    keys = list(zip(*order, hashes.tolist(), others.tolist(), strict=True))
    sizes = pc.binary_length(table["text"]).fill_null(0).to_numpy() + 50
    is_sampled = mix(hashes + others) % SAMPLE_BYTES < sizes
    return KeyedRows(tables.to_bytes(table), keys), [
        keys[row] for row in np.flatnonzero(is_sampled)
    ]


def _with_text(table: pa.Table, text_column: str) -> pa.Table:
    """The text comes first, under the name `text`. Rows that lack it are marked to be dropped."""
    name = find(text_column, table.column_names)
    column = whole(table[name]) if name else pa.nulls(len(table), TEXT)
    if pa.types.is_nested(column.type):
        raise InputError(f'The rows hold {column.type}, not text, in "{name}".')
    if column.type not in (pa.string(), TEXT):
        column = text_array(list(map(as_text, python_values(column))))
    others = table.drop_columns([name] if name else [])
    if name and "text" in others.column_names:
        raise InputError(
            f'The text in "{name}" is given out as "text", and the rows have that too.'
        )
    columns = {name: others[name] for name in sorted(others.column_names) if name != "text"}
    if column.null_count:
        columns[REASON] = pc.if_else(column.is_null(), "missing_text", None).cast(TEXT)
        columns[DETAIL] = pc.if_else(column.is_null(), f'has no "{text_column}"', None).cast(TEXT)
    return pa.table({"text": column.cast(TEXT), **columns})


def _hashes(column: pa.ChunkedArray, name: str) -> np.ndarray:
    """0 for a null, as for a column that the row's bundle lacks."""
    texts, which = distinct_texts(whole(column))
    hashes = (xxh3_64_intdigest(f"{name}={text}".encode()) if text else 0 for text in texts)
    return np.fromiter(hashes, np.uint64)[which]


def _sortable(table: pa.Table, name: str) -> list[tuple[int, Any]]:
    """Numbers and times come first, then texts, then rows with no value."""
    if name not in table.column_names:
        raise no_such_order(name, table.column_names)
    column = whole(table[name])
    if pa.types.is_timestamp(column.type):
        scale = types.NANOSECONDS[column.type.unit]
        values = [time and time * scale for time in column.view(pa.int64()).to_pylist()]
    else:
        values = python_values(column)

    def sortable(value: Any) -> tuple[int, Any]:
        if value is None or value != value:
            return 2, 0
        return (0, value) if isinstance(value, int | float | Decimal) else (1, comparable(value))

    return list(map(sortable, values))


def no_such_order(name: str, present: Iterable[str]) -> InputError:
    return InputError(
        f'order_by names "{name}", and a row has only: {", ".join(map(str, present))}.'
    )


def boundaries_of(samples: list[SortKey]) -> list[SortKey]:
    """The first key of each part but the first."""
    return sorted(samples)[_SAMPLES_IN_A_PART::_SAMPLES_IN_A_PART]


def by_part(rows: KeyedRows, boundaries: list[SortKey]) -> Iterator[tuple[int, KeyedRows]]:
    table = tables.from_bytes(rows.table)
    parts = np.array([bisect_right(boundaries, key) for key in rows.keys])
    for part in np.unique(parts).tolist():
        own = np.flatnonzero(parts == part)
        yield part, KeyedRows(tables.to_bytes(table.take(own)), [rows.keys[row] for row in own])


def save_in_order(group: tuple[int, list[KeyedRows]], checkpoint: Checkpoint) -> ReadResult:
    number, pieces = group
    table = types.concat([tables.from_bytes(piece.table) for piece in pieces])
    keys = [key for piece in pieces for key in piece.keys]
    table = table.take(sorted(range(len(keys)), key=keys.__getitem__))
    table = table.select(["text", *sorted(table.column_names[1:])])
    result = ReadResult(number, [ParkedTable.of(table, checkpoint.path(f"{number}.arrow"))])
    result.rows[0] = len(table)
    if table["text"].null_count < len(table):
        result.present[0] = {"text"}
    result.available = dict.fromkeys(
        (n for n in table.column_names[1:] if n not in (REASON, DETAIL)), False
    )
    return result

"""JSON Lines, which is exact, and CSV, which is for a spreadsheet."""

import polars as pl
import pyarrow as pa
from pyarrow import types

from ..engine.arrays import whole
from ..read.plain import with_leaves
from ..read.values import as_text, python_values, text_array

FORMULA_START = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
FORMULA_GUARD = "'"


def as_json_lines(table: pa.Table) -> bytes:
    columns = {name: _with_plain_leaves(whole(table[name])) for name in table.column_names}
    return pl.DataFrame(columns).write_ndjson().encode()


def as_csv(table: pa.Table, has_header: bool = True) -> bytes:
    """Excel needs the byte order mark to see UTF-8, and an apostrophe to see no formula."""
    columns = []
    for name, column in zip(_guarded(pl.Series(table.column_names)), table.columns, strict=True):
        values = whole(column)
        cells = pl.Series(name, values if _is_a_json_value(values.type) else _as_texts(values))
        columns.append(_guarded(cells) if cells.dtype == pl.String else cells)
    written = pl.DataFrame(columns).write_csv(
        include_bom=has_header, include_header=has_header, line_terminator="\r\n"
    )
    return written.encode()


def _guarded(cells: pl.Series) -> pl.Series:
    return cells.str.replace(FORMULA_START, FORMULA_GUARD + "${0}")


def _is_a_json_value(kind: pa.DataType) -> bool:
    is_text = types.is_string(kind) or types.is_large_string(kind)
    is_number = types.is_integer(kind) or kind in (pa.float32(), pa.float64())
    return is_text or is_number or kind in (pa.bool_(), pa.null())


def _as_texts(values: pa.Array) -> pa.Array:
    return text_array(list(map(as_text, python_values(values))))


def _with_plain_leaves(values: pa.Array) -> pa.Array:
    """Times, decimals and bytes become text, which loses no digit."""
    return with_leaves(
        values, lambda leaf: leaf if _is_a_json_value(leaf.type) else _as_texts(leaf)
    )

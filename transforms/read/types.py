"""Gives each column one type, though it may vary from row to row and from file to file.

Where no type would hold all of its values exactly, a column becomes text.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from ..engine.arrays import TEXT, whole
from .plain import is_list, leaves_of
from .values import as_text, python_values, text_array

MAX_KEYS = 100
MAX_FIELDS = 500
"""In one object, and with all objects inside it. Every row takes memory for every field."""
_EXACT_IN_A_FLOAT = 1 << 53
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_WIDE = {b"wide": b""}
"""Marks a column with an integer that a float would round, or a time past nanoseconds' range."""


class _NoCommonType(Exception):
    pass


def array(values: Sequence[Any]) -> pa.Array:
    """Values of one type keep it; a mixture becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1 or kinds == {int, float}:
        try:
            if kinds & {dict, list}:
                _count_fields(values)
            return pa.array(values)
        except (_NoCommonType, pa.ArrowException, OverflowError, UnicodeEncodeError):
            pass
    return text_array(list(map(as_text, values))).cast(pa.string())


def _count_fields(values: Sequence[Any]) -> int:
    """Of the struct that Arrow would make. Raises where keys vary, as when they are users' names."""
    items = [item for value in values if isinstance(value, list) for item in value]
    objects = [value for value in values if isinstance(value, dict)]
    if not objects:
        return _count_fields(items) if items else 1
    by_key = defaultdict(list)
    for key, value in (member for members in objects for member in members.items()):
        by_key[key].append(value)
    if not 0 < len(by_key) <= MAX_KEYS:  # Parquet cannot hold a struct with no field.
        raise _NoCommonType
    if (fields := sum(map(_count_fields, by_key.values()))) > MAX_FIELDS:
        raise _NoCommonType
    return fields


def schema_of(table: pa.Table) -> pa.Schema:
    def is_wide(column: pa.ChunkedArray) -> bool:
        return any(_is_wide(leaf) for chunk in column.chunks for leaf in leaves_of(chunk))

    return pa.schema(
        pa.field(name, column.type, metadata=_WIDE if is_wide(column) else None)
        for name, column in zip(table.column_names, table.columns, strict=True)
    )


def _is_wide(values: pa.Array) -> bool:
    if types.is_timestamp(values.type) or types.is_duration(values.type):
        values, limit = values.view(pa.int64()), ((1 << 63) - 1) // NANOSECONDS[values.type.unit]
    elif types.is_integer(values.type):
        limit = _EXACT_IN_A_FLOAT
    else:
        return False
    return any(abs(end or 0) > limit for end in pc.min_max(values).as_py().values())


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    variants: dict[str, dict[pa.DataType, None]] = defaultdict(dict)
    wide = set()
    for field in (field for schema in schemas for field in schema):
        variants[field.name][field.type] = None
        if field.metadata:
            wide.add(field.name)

    def common(name: str) -> pa.DataType:
        try:
            return _common_type(list(variants[name]), name in wide)
        except _NoCommonType:
            return pa.string()

    return pa.schema({name: common(name) for name in variants})


def _common_type(kinds: list[pa.DataType], is_wide: bool) -> pa.DataType:
    kinds = [kind for kind in dict.fromkeys(kinds) if kind != pa.null()]
    if len(kinds) <= 1:
        return kinds[0] if kinds else pa.null()
    if all(map(types.is_struct, kinds)):
        return _common_struct(kinds, is_wide)
    if all(map(is_list, kinds)):
        return pa.list_(_common_type([kind.value_type for kind in kinds], is_wide))
    if all(types.is_integer(kind) or types.is_floating(kind) for kind in kinds):
        return _common_number(kinds, is_wide)
    if all(types.is_integer(kind) or types.is_decimal(kind) for kind in kinds):
        return _common_decimal(kinds)
    if all(map(types.is_timestamp, kinds)) or all(map(types.is_duration, kinds)):
        return _common_time(kinds, is_wide)
    if set(kinds) == {pa.string(), TEXT}:
        return TEXT
    if set(kinds) == {pa.binary(), pa.large_binary()}:
        return pa.large_binary()
    raise _NoCommonType


def _common_struct(kinds: list[pa.StructType], is_wide: bool) -> pa.StructType:
    by_key = defaultdict(list)
    for field in (field for kind in kinds for field in kind):
        by_key[field.name].append(field.type)
    if len(by_key) > MAX_KEYS:
        raise _NoCommonType
    common = pa.struct({key: _common_type(inner, is_wide) for key, inner in by_key.items()})
    if sum(1 for _ in leaves_of(pa.nulls(0, common))) > MAX_FIELDS:
        raise _NoCommonType
    return common


def _common_number(kinds: list[pa.DataType], is_wide: bool) -> pa.DataType:
    if all(map(types.is_unsigned_integer, kinds)):
        return pa.uint64()
    has_floats = any(map(types.is_floating, kinds))
    if is_wide and (has_floats or pa.uint64() in kinds):
        raise _NoCommonType
    return pa.float64() if has_floats else pa.int64()


def _common_decimal(kinds: list[pa.DataType]) -> pa.DataType:
    decimals = [kind if types.is_decimal(kind) else pa.decimal128(20, 0) for kind in kinds]
    scale = max(kind.scale for kind in decimals)
    precision = scale + max(kind.precision - kind.scale for kind in decimals)
    if precision > 38:
        raise _NoCommonType
    return pa.decimal128(precision, scale)


def _common_time(kinds: list[pa.DataType], is_wide: bool) -> pa.DataType:
    unit = min((kind.unit for kind in kinds), key=NANOSECONDS.__getitem__)
    zones = {getattr(kind, "tz", None) for kind in kinds}
    if (is_wide and len({kind.unit for kind in kinds}) > 1) or (None in zones and len(zones) > 1):
        raise _NoCommonType
    if types.is_duration(kinds[0]):
        return pa.duration(unit)
    return pa.timestamp(unit, zones.pop() if len(zones) == 1 else "UTC")


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    def converted(field: pa.Field) -> Any:
        if field.name not in table.column_names or table[field.name].type == pa.null():
            return pa.nulls(len(table), field.type)
        column = table[field.name]
        if field.type == pa.string() and column.type not in (pa.string(), TEXT):
            values = map(_without_absent_keys, python_values(whole(column)))
            return pa.array(map(as_text, values), pa.string())
        return column.cast(field.type)

    return pa.table(list(map(converted, schema)), schema)


def _without_absent_keys(value: Any) -> Any:
    """A struct has a null for each key that only other rows have."""
    if isinstance(value, dict):
        return {key: _without_absent_keys(v) for key, v in value.items() if v is not None}
    return list(map(_without_absent_keys, value)) if isinstance(value, list) else value


def concat(tables: Sequence[pa.Table]) -> pa.Table:
    schema = tables[0].schema
    if any(table.schema != schema for table in tables):
        schema = common_schema(map(schema_of, tables))
        tables = [conform(table, schema) for table in tables]
    return pa.concat_tables(tables).combine_chunks()

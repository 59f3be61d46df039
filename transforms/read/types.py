"""Gives each column one type, though it may vary from row to row and from file to file."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import TEXT

_SURROGATE = re.compile("[\ud800-\udfff]")
_EXACT_IN_A_FLOAT = 1 << 53
_LONG_INTEGERS = {b"long_integers": b""}


def as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def distinct_texts(column: pa.Array) -> tuple[list[str], np.ndarray]:
    """A column's values as text, each once, and which of them each row has. A null is empty."""
    if pa.types.is_nested(column.type):
        column = pa.array(map(as_text, column.to_pylist()), pa.string())
    distinct = column.dictionary_encode(null_encoding="encode")
    texts = [as_text(value) or "" for value in distinct.dictionary.to_pylist()]
    return [*texts, ""], distinct.indices.fill_null(len(texts)).to_numpy()


def without_surrogates(text: str) -> str:
    """Half of an emoji, left by a cut. Arrow, the tokenizer and Beam all fail on one."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def text_array(values: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(values, TEXT)
    except UnicodeEncodeError:
        return pa.array([text and without_surrogates(text) for text in values], TEXT)


def array(values: Sequence[Any]) -> pa.Array:
    """Values of one type keep it; a mixture becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1 or kinds == {int, float}:
        try:
            typed = pa.array(values)
            if "struct<>" not in str(typed.type):  # Parquet cannot hold it.
                return typed
        except (pa.ArrowException, OverflowError, UnicodeEncodeError):
            pass
    return text_array(list(map(as_text, values))).cast(pa.string())


def schema_of(table: pa.Table) -> pa.Schema:
    """Marks the integer columns that a float would round."""

    def is_long(column: pa.ChunkedArray) -> bool:
        ends = pc.min_max(column).as_py().values() if pa.types.is_integer(column.type) else ()
        return any(abs(end or 0) > _EXACT_IN_A_FLOAT for end in ends)

    return pa.schema(
        pa.field(name, column.type, metadata=_LONG_INTEGERS if is_long(column) else None)
        for name, column in zip(table.column_names, table.columns, strict=True)
    )


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    variants: dict[str, dict[tuple[pa.DataType, bool], pa.Field]] = {}
    for schema in schemas:
        for field in schema:
            variants.setdefault(field.name, {})[field.type, bool(field.metadata)] = field
    return pa.schema({name: _common_type(list(f.values())) for name, f in variants.items()})


def _common_type(fields: list[pa.Field]) -> pa.DataType:
    try:
        schemas = [pa.schema([field]) for field in fields]
        kind = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()
    is_long = any(field.metadata for field in fields)
    signs = {pa.types.is_unsigned_integer(f.type) for f in fields if f.type != pa.null()}
    return pa.string() if is_long and (pa.types.is_floating(kind) or len(signs) > 1) else kind


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    def converted(field: pa.Field) -> Any:
        if field.name not in table.column_names:
            return pa.nulls(len(table), field.type)
        column = table[field.name]
        if field.type == pa.string() and column.type not in (pa.string(), TEXT):
            return pa.array(map(as_text, column.to_pylist()), pa.string())
        return column.cast(field.type)

    return pa.table(list(map(converted, schema)), schema)


def concat(tables: Sequence[pa.Table]) -> pa.Table:
    schema = tables[0].schema
    if any(table.schema != schema for table in tables):
        schema = common_schema(map(schema_of, tables))
        tables = [conform(table, schema) for table in tables]
    return pa.concat_tables(tables).combine_chunks()

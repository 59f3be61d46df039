"""JSON Lines."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ...engine.arrays import TEXT, series
from ..ahead import parse_ahead
from ..platforms import twitter
from ..reading import Reading, Rejected, Row
from ..stream import TextFile, as_one_text
from . import json_text
from .records import Records

_PLAIN_TYPES = {str: pa.string(), int: pa.int64(), bool: pa.bool_()}
_FEW_LINES = 1 << 12
"""Bytes. Below this, Python is done before Arrow has started."""


def sample_values(file: TextFile, lines: int) -> list[Any]:
    filled = (line for line in file.sample().split(b"\n", 2 * lines) if line.strip())
    return [_parse(file.reading, line) for line in islice(filled, lines)]


def read_json_lines(file: TextFile) -> Iterator[pa.Table]:
    reading = file.reading
    sample = [value for value in sample_values(file, 100) if not isinstance(value, Rejected)]
    records = Records(reading, sample) if sample else None
    schema = records and _plain_schema(records, sample[0])
    if records and schema:
        parse, size = partial(_tables_of, records, schema), 0 if file.raw else reading.file.size
        yield from chain.from_iterable(parse_ahead(parse, file.share_of_blocks(), size))
        return
    for block in file.share_of_blocks():
        values = _values(reading, block)
        if records is None:
            # The first line was longer than the head, or broken.
            readable = [value for value in values if not isinstance(value, Rejected)][:100]
            records = Records(reading, readable) if readable else None
        yield from reading.tables(_rows(records, values))


def _parse(reading: Reading, line: bytes) -> Any:
    try:
        # Files that were joined with `cat` have a byte order mark in the middle, and lines
        # that were cut from an array end in a comma.
        return json_text.parse(line.decode().removeprefix("\ufeff").rstrip("\r, "))
    except UnicodeDecodeError:
        return reading.undecodable(line)


def _values(reading: Reading, block: bytes | Rejected) -> list[Any]:
    if isinstance(block, Rejected):
        return [block]
    return [_parse(reading, line) for line in block.split(b"\n") if line.strip()]


def _rows(records: Records | None, values: list[Any]) -> Iterator[Row]:
    for value in values:
        yield from [value] if isinstance(value, Rejected) or not records else records.rows(value)


def _plain_schema(records: Records, first: Any) -> pa.Schema | None:
    """The selected fields' types, where all are simple enough for Arrow's parser."""
    selection = records.reading.selection
    if selection.adapt or records.reading.options.records or set(records.found) - {twitter.TWITTER}:
        return None
    tree: dict[str, Any] = {}
    texts = [] if records.found and records.reads_posts_of_x else records.texts
    for path in [*texts, *selection.others.values()]:
        *parents, last = path.split(".")
        value, branch = first, tree
        for key in parents:
            value = value.get(key) if isinstance(value, dict) else None
            branch = branch.setdefault(key, {})
        kind = type(value.get(last)) if isinstance(value, dict) else None
        if kind not in _PLAIN_TYPES or not isinstance(branch, dict):
            return None
        branch[last] = TEXT if path in records.texts else _PLAIN_TYPES[kind]

    def fields(branch: dict[str, Any]) -> list[tuple[str, pa.DataType]]:
        return [(k, pa.struct(fields(v)) if isinstance(v, dict) else v) for k, v in branch.items()]

    of_posts = [] if texts else twitter.arrow_fields()
    if any(name in tree for name, _ in of_posts):
        return None
    return pa.schema(fields(tree) + of_posts)


def _tables_of(records: Records, schema: pa.Schema, block: bytes | Rejected) -> list[pa.Table]:
    if isinstance(block, bytes) and len(block) > _FEW_LINES:
        return list(_read_plain(block, records, schema))
    return list(records.reading.tables(_rows(records, _values(records.reading, block))))


def _read_plain(block: bytes, records: Records, schema: pa.Schema) -> Iterator[pa.Table]:
    """Arrow parses a block in which nothing is odd. Any other is halved, and at last left to Python."""
    reading = records.reading
    text = as_one_text(block)
    if text is not None and not _has_posts(schema) and _may_be_cut_short(text):
        table, middle = None, 0
    else:
        table = _parse_plain(block, records, schema) if text is not None else None
        middle = block.find(b"\n", len(block) // 2, -1) + 1 if len(block) > 1 << 17 else 0
    if table is not None:
        yield table
    elif middle:
        yield from _read_plain(block[:middle], records, schema)
        yield from _read_plain(block[middle:], records, schema)
    else:
        yield from reading.tables(_rows(records, _values(reading, block)))


def _has_posts(schema: pa.Schema) -> bool:
    return "retweeted_status" in schema.names and "includes" in schema.names


def _may_be_cut_short(text: pa.Array) -> bool:
    return bool(series(text).str.contains("|".join(twitter.MARKERS)).item())


def _parse_plain(block: bytes, records: Records, schema: pa.Schema) -> pa.Table | None:
    data = np.frombuffer(block.rstrip(), np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(data == ord("\n")) + 1])
    if not len(data) or (data[starts] != ord("{")).any() or _may_be_too_deep(block, data, starts):
        return None
    try:
        table = pyarrow.json.read_json(
            pa.py_buffer(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)  # The parser lets a lone low surrogate through.
    except pa.ArrowInvalid:
        return None
    reading = records.reading

    def column(path: str) -> pa.Array:
        top, *inner = path.split(".")
        return pc.struct_field(table[top], inner) if inner else table[top]

    texts = [twitter.texts_in(table)] if _has_posts(schema) else map(column, records.texts)
    values = [*texts, *map(column, reading.selection.others.values())]
    # A null may be a key in another letter case, which only Python finds.
    if len(table) != len(starts) or any(own is None or own.null_count for own in values):
        return None
    reading.present.update(reading.selection.others)
    return reading.table(values)


def _may_be_too_deep(block: bytes, data: np.ndarray, starts: np.ndarray) -> bool:
    openers = np.flatnonzero((data | 0x20) == ord("{"))  # `[` and `{` differ in that one bit.
    counts = np.diff(np.searchsorted(openers, starts), append=len(openers))
    ends = np.append(starts[1:], len(data))
    crowded = np.flatnonzero(counts > json_text.MAX_DEPTH)
    return any(json_text.is_too_deep(block[starts[i] : ends[i]].decode()) for i in crowded)

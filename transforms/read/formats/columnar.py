"""Parquet and Arrow files."""

import contextlib
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..columns import fold
from ..plain import leaves_of, plain, plain_bytes, value_bytes
from ..reading import BLOCK_BYTES, Reading, Row
from ..unpacking import open_unpacked
from ..values import python_values
from .records import Records

_MAX_DECODED_BYTES = 32 << 20
_ROWS_OF_UNKNOWN_SIZE = 256
_ROWS_SAMPLED = 30


@contextlib.contextmanager
def open_seekable(reading: Reading) -> Iterator[IO[bytes]]:
    with open_unpacked(reading.file, reading.archive) as file:
        yield io.BytesIO(file.read()) if reading.file.is_packed else file


def read_parquet(reading: Reading) -> Iterator[pa.Table]:
    with open_seekable(reading) as source:
        file = pq.ParquetFile(source, buffer_size=BLOCK_BYTES, pre_buffer=False)
        paths = _resolve(reading, file.schema_arrow, lambda: file.iter_batches(_ROWS_SAMPLED))
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        total = sum(group.num_rows for group in groups) or 1
        firsts = accumulate((group.num_rows for group in groups), initial=0)
        for (index, group), first in zip(enumerate(groups), firsts, strict=False):
            # A row group belongs to the share of bytes that matches its place among the rows.
            if group.num_rows and reading.start <= first * reading.file.size // total < reading.end:
                names = sorted({path[0] for path in paths})
                rows = _rows_at_once(source, file, index, names)
                for batch in file.iter_batches(rows, [index], names, use_threads=False):
                    yield from _select(reading, batch, paths)


def _rows_at_once(source: IO[bytes], file: pq.ParquetFile, index: int, names: list[str]) -> int:
    """A row group's stated size counts a repeated text once, so its dictionaries are looked at."""
    group = file.metadata.row_group(index)
    rows = min(1 << 13, 1 + BLOCK_BYTES * group.num_rows // (group.total_byte_size + 1))
    chunks = [
        chunk
        for chunk in map(group.column, range(group.num_columns))
        if chunk.physical_type == "BYTE_ARRAY"
        and any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in names)
        and chunk.total_uncompressed_size * rows > _MAX_DECODED_BYTES
    ]
    if any("DELTA_BYTE_ARRAY" in chunk.encodings for chunk in chunks):
        return min(rows, _ROWS_OF_UNKNOWN_SIZE)
    paths = [chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page]
    if not paths:
        return rows
    encoded = pq.ParquetFile(
        source, metadata=file.metadata, read_dictionary=paths, buffer_size=1 << 16, pre_buffer=False
    )
    first_row = next(encoded.iter_batches(1, [index], paths, use_threads=False))
    leaves = (leaf for column in first_row.columns for leaf in leaves_of(column))
    dictionaries = (leaf.dictionary for leaf in leaves if pa.types.is_dictionary(leaf.type))
    longest_row = sum(int(value_bytes(values).max(initial=0)) for values in dictionaries)
    return min(rows, 1 + _MAX_DECODED_BYTES // (longest_row + 1))


def open_arrow(source: IO[bytes]) -> Any:
    is_stream = source.read(6) != b"ARROW1"
    source.seek(0)
    return pa.ipc.open_stream(source) if is_stream else pa.ipc.open_file(source)


def read_arrow(reading: Reading) -> Iterator[pa.Table]:
    if reading.start:
        return
    with open_seekable(reading) as source:
        file = open_arrow(source)
        is_stream = isinstance(file, pa.ipc.RecordBatchStreamReader)
        batches = file if is_stream else map(file.get_batch, range(file.num_record_batches))
        paths = _resolve(reading, file.schema, lambda: batches)
        for batch in batches:
            step = 1 + BLOCK_BYTES * len(batch) // (batch.nbytes + 1)
            for start in range(0, len(batch), step):
                yield from _select(reading, batch.slice(start, step), paths)


def _paths(fields: Any, parent: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for field in fields:
        yield (*parent, field.name)
        if pa.types.is_struct(field.type):
            yield from _paths(field.type, (*parent, field.name))


def _resolve(
    reading: Reading, schema: pa.Schema, batches: Callable[[], Iterable[pa.RecordBatch]]
) -> list[tuple[str, ...]]:
    def sample() -> list[Any]:
        firsts = (batch.slice(0, _ROWS_SAMPLED).to_struct_array() for batch in islice(batches(), 1))
        return [row for rows in firsts for row in python_values(plain(rows))]

    if reading.selection.adapt:
        return [(name,) for name in schema.names]
    by_name = {".".join(path): path for path in _paths(schema)}
    parents = {".".join(path[:-1]) for path in by_name.values()}
    kept = set(map(fold, reading.selection.others.values()))
    names = [name for name in by_name if name not in parents or fold(name) in kept]
    return [by_name[name] for name in reading.resolve(names, sample)]


def _select(
    reading: Reading, batch: pa.RecordBatch, paths: list[tuple[str, ...]]
) -> Iterator[pa.Table]:
    values = [
        pc.struct_field(batch[top], list(rest)) if rest else batch[top] for top, *rest in paths
    ]
    if len(batch) > 1 and sum(map(plain_bytes, values)) > 4 * BLOCK_BYTES:
        yield from _select(reading, batch.slice(0, len(batch) // 2), paths)
        yield from _select(reading, batch.slice(len(batch) // 2), paths)
        return
    values = list(map(plain, values))
    if reading.selection.adapt:
        rows = zip(*map(python_values, values), strict=True)
        records = (dict(zip((name for (name,) in paths), row, strict=True)) for row in rows)
        yield from reading.tables(map(Records(reading, []).row, records))
        return
    texts = len(reading.selection.texts)
    for path, column in zip(paths[:texts], values, strict=False):
        if pa.types.is_nested(column.type) or column.type == pa.uuid():
            raise reading.refuse(f'holds {column.type}, not text, in "{".".join(path)}".')
    try:
        table = reading.table(values)
        table.select(range(texts)).validate(full=True)
        yield table
    except pa.ArrowInvalid:
        raw = zip(*(v.cast(pa.large_binary()).to_pylist() for v in values[:texts]), strict=True)
        at = 0
        others = dict(zip(reading.others, values[texts:], strict=True))
        for table in reading.tables(_decoded(reading, row) for row in raw):
            for name, column in others.items():
                index = table.column_names.index(name)
                table = table.set_column(index, name, column.slice(at, len(table)))
            at += len(table)
            yield table


def _decoded(reading: Reading, texts: tuple[bytes | None, ...]) -> Row:
    try:
        decoded = [
            None if text is None else text.decode(reading.options.encoding) for text in texts
        ]
    except UnicodeDecodeError as error:
        return reading.undecodable(error.object)
    return [*decoded, *[None] * len(reading.others)]

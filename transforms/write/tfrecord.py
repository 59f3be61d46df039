"""Builds TFRecords of `tf.train.Example` from Arrow buffers, with no object per token.

Example{1: Features{1: repeated entry{1: name, 2: Feature{1: bytes, 2: floats, 3: ints}}}}, where
each of the three lists holds its values in field 1.
"""

import json
from typing import IO

import google_crc32c
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import offsets_in, whole

_BYTES = pa.large_binary()
_TABLE_LIMIT = 1 << 21
_ROWS_AT_ONCE = 1 << 13

Pieces = list[pa.Array | bytes]
"""Each row's bytes, not yet joined: joining once at the end copies every byte once."""


def write_examples(file: IO[bytes], table: pa.Table) -> None:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        examples = serialize(table.slice(start, _ROWS_AT_ONCE))
        sizes = pc.binary_length(examples).to_numpy().astype("<u8")
        distinct, which = np.unique(sizes, return_inverse=True)
        size_checks = _checksums([size.tobytes() for size in distinct])[which]
        checks = _checksums(examples.to_pylist())
        records = _join([_fixed(sizes), _fixed(size_checks), examples, _fixed(checks)])
        file.write(records.buffers()[2][: pc.sum(pc.binary_length(records)).as_py()])


def serialize(table: pa.Table) -> pa.Array:
    features: Pieces = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        key = _join(_field(1, [pa.array([name], _BYTES)]))[0].as_py()
        features += _field(1, [key, *_field(2, _feature(whole(column)))])
    return _join(_field(1, features))


def _feature(column: pa.Array) -> Pieces:
    """A null is an empty list. What is neither number nor text is stored as JSON."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    is_list = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
    if is_list and not pa.types.is_nested(column.type.value_type):
        values, offsets = (
            column.flatten(),
            offsets_in(column.fill_null([]) if column.null_count else column),
        )
    else:
        values, offsets = column, np.arange(len(column) + 1)
    if values.null_count:
        offsets = np.append(0, np.cumsum(values.is_valid().to_numpy(False)))[offsets]
        values = values.drop_null()

    if pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
        numbers = values.to_numpy(zero_copy_only=False)
        return _field(3, _field(1, [_by_row(_varints(numbers), offsets)]))
    if pa.types.is_floating(values.type):
        return _field(2, _field(1, [_by_row(_fixed(values.to_numpy().astype("<f4")), offsets)]))
    if pa.types.is_nested(values.type):
        values = pa.array(
            [json.dumps(v, ensure_ascii=False, default=str) for v in values.to_pylist()]
        )
    elif "binary" not in str(values.type):
        values = values.cast(pa.large_string())
    texts = _field(1, [values.cast(_BYTES)])
    is_one_each = len(values) == len(column) and not is_list
    return _field(1, texts if is_one_each else [_by_row(_join(texts), offsets)])


def _field(number: int, content: Pieces) -> Pieces:
    sizes = sum(len(p) if isinstance(p, bytes) else _sizes(p) for p in content)
    return [bytes([number << 3 | 2]), _varints(np.asarray(sizes)), *content]


def _sizes(values: pa.Array) -> np.ndarray:
    return np.diff(np.frombuffer(values.buffers()[1], np.int64)[values.offset :][: len(values) + 1])


def _varints(numbers: np.ndarray) -> pa.Array:
    """[1, 300] -> [b"\\x01", b"\\xac\\x02"]. A negative number takes ten bytes."""
    low, high = (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, 0)
    if high - low < min(len(numbers) // 2, _TABLE_LIMIT):
        # Ids repeat, so each is worked out once.
        return _varints(np.arange(low, high + 1)).take(numbers.astype(np.int64) - low)
    bits = numbers.astype(np.int64).view(np.uint64)
    width = 10 if low < 0 else max(1, -(-high.bit_length() // 7))
    rests = bits[:, None] >> (np.arange(width, dtype=np.uint64) * np.uint64(7))
    used = rests > 0
    used[:, 0] = True
    data = (rests & np.uint64(0x7F)).astype(np.uint8) | (rests > 0x7F).astype(np.uint8) << 7
    return _binary(data[used], np.append(0, np.cumsum(used.sum(axis=1))))


def _binary(data: np.ndarray | pa.Buffer, offsets: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(offsets, np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(_BYTES, len(offsets) - 1, buffers)


def _fixed(numbers: np.ndarray) -> pa.Array:
    return _binary(numbers.view(np.uint8), np.arange(len(numbers) + 1) * numbers.itemsize)


def _by_row(values: pa.Array, offsets: np.ndarray) -> pa.Array:
    """The values' bytes already lie in order, so joining a row's only picks offsets."""
    _, starts, data = values.buffers()
    return _binary(data or b"", np.frombuffer(starts, np.int64)[values.offset :][offsets])


def _join(pieces: Pieces) -> pa.Array:
    arrays = [pa.scalar(p, _BYTES) if isinstance(p, bytes) else p for p in (*pieces, b"")]
    return pc.binary_join_element_wise(*arrays)


def _checksums(contents: list[bytes]) -> np.ndarray:
    """CRC-32C, masked as TFRecord prescribes."""
    crc = np.fromiter(map(google_crc32c.value, contents), np.uint32, len(contents))
    return ((crc >> 15 | crc << 17) + np.uint32(0xA282EAD8)).astype("<u4")

"""Builds TFRecords of `tf.train.Example` from Arrow buffers, with no object per token.

Example{1: Features{1: repeated entry{1: name, 2: Feature{1: bytes, 2: floats, 3: ints}}}}, where
each of the three lists holds its values in field 1.
"""

import functools
import io
from typing import IO

import google_crc32c
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..engine.arrays import distinct_of, offsets_of, whole
from ..read import plain
from ..read.values import as_text, python_values

_BYTES = pa.large_binary()
_LEAST_IN_TABLE, _TABLE_LIMIT = -100, 1 << 18
"""From the label that is ignored to past XLM-R's last id."""
_ROWS_AT_ONCE = 1 << 13

Pieces = list[pa.Array]
"""Each row's bytes, not yet joined: joining once at the end copies every byte once."""


def write_examples(file: io.RawIOBase | IO[bytes], table: pa.Table) -> None:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        examples = serialize(table.slice(start, _ROWS_AT_ONCE))
        sizes = pc.binary_length(examples).to_numpy().astype("<u8")
        distinct, which = _distinct(sizes)
        size_checks = _checksums(_fixed(distinct).to_pylist())[which]
        checks = _checksums(examples.to_pylist())
        records = _join([_fixed(sizes), _fixed(size_checks), examples, _fixed(checks)])
        file.write(records.buffers()[2][: pc.sum(pc.binary_length(records)).as_py()])


def serialize(table: pa.Table) -> pa.Array:
    features: Pieces = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        key = _join(_inside([pa.array([name], _BYTES)], _tag(1)))[0].as_py()
        content, fields = _feature(whole(column))
        features += _inside([content], *map(_tag, fields), key + _tag(2), _tag(1))
    return _join(_inside(features, _tag(1)))


def feature_values(column: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The values of all rows' lists, and each row's offset. A null is an empty list."""
    if plain.is_list(column.type) and not pa.types.is_nested(column.type.value_type):
        values = column.flatten()
        offsets = offsets_of(column.value_lengths().fill_null(0).to_numpy())
    else:
        values, offsets = column, np.arange(len(column) + 1)
    if values.null_count:
        return values.drop_null(), offsets_of(values.is_valid().to_numpy(False))[offsets]
    return values, offsets


def dtype_of(kind: pa.DataType) -> str:
    """By TensorFlow's names. What is neither number nor text is stored as JSON."""
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return "int64"
    return "float32" if pa.types.is_floating(kind) else "string"


def _feature(column: pa.Array) -> tuple[pa.Array, tuple[int, ...]]:
    """Each row's bytes, and the fields that they lie in, innermost first."""
    (values, offsets), is_list = feature_values(column), plain.is_list(column.type)
    if dtype_of(values.type) == "int64":
        numbers = values.to_numpy(zero_copy_only=False)
        return _by_row(_varints(numbers), offsets), (1, 3)
    if dtype_of(values.type) == "float32":
        return _by_row(_fixed(values.to_numpy().astype("<f4")), offsets), (1, 2)
    if pa.types.is_nested(values.type) or values.type == pa.uuid():
        values = pa.array(map(as_text, python_values(values)), pa.large_string())
    elif "binary" not in str(values.type):
        values = values.cast(pa.large_string())
    texts = values.cast(_BYTES)
    if len(values) == len(column) and not is_list:
        return texts, (1, 1)
    return _by_row(_join(_inside([texts], _tag(1))), offsets), (1,)


def _tag(field: int) -> bytes:
    return bytes([field << 3 | 2])


def _inside(content: Pieces, *tags: bytes) -> Pieces:
    """Nest in fields, innermost first. Their heads depend on the size alone, and sizes repeat."""
    sizes, which = _distinct(np.sum([_sizes(piece) for piece in content], axis=0))
    heads = pa.repeat(pa.scalar(b"", _BYTES), len(sizes))
    for tag in tags:
        heads = _join([pa.scalar(tag, _BYTES), _varints(sizes + _sizes(heads)), heads])
    return [heads.take(which), *content]


def _distinct(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, which = distinct_of(pa.array(numbers))
    return distinct.to_numpy(), which


def _sizes(values: pa.Array) -> np.ndarray:
    return np.diff(np.frombuffer(values.buffers()[1], np.int64)[values.offset :][: len(values) + 1])


def _varints(numbers: np.ndarray) -> pa.Array:
    """[1, 300] -> [b"\\x01", b"\\xac\\x02"]. A negative number takes ten bytes."""
    low, high = (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, 0)
    if low >= _LEAST_IN_TABLE and high < _TABLE_LIMIT:
        return _varint_table().take(numbers.astype(np.int32, copy=False) - _LEAST_IN_TABLE)
    return _computed_varints(numbers)


def _computed_varints(numbers: np.ndarray) -> pa.Array:
    bits = numbers.astype(np.int64).view(np.uint64)
    width = max(1, -(-int(bits.max(initial=0)).bit_length() // 7))
    rests = bits[:, None] >> (np.arange(width, dtype=np.uint64) * np.uint64(7))
    used = rests > 0
    used[:, 0] = True
    data = (rests & np.uint64(0x7F)).astype(np.uint8) | (rests > 0x7F).astype(np.uint8) << 7
    return _binary(data[used], offsets_of(used.sum(axis=1)))


@functools.cache
def _varint_table() -> pa.Array:
    """Ids repeat, so each is worked out once."""
    signs = (np.arange(_LEAST_IN_TABLE, 0), np.arange(_TABLE_LIMIT))
    return pa.concat_arrays([_computed_varints(numbers) for numbers in signs])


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
    return pc.binary_join_element_wise(*pieces, pa.scalar(b"", _BYTES))


def _checksums(contents: list[bytes]) -> np.ndarray:
    """CRC-32C, masked as TFRecord prescribes."""
    crc = np.fromiter(map(google_crc32c.value, contents), np.uint32, len(contents))
    return ((crc >> 15 | crc << 17) + np.uint32(0xA282EAD8)).astype("<u4")

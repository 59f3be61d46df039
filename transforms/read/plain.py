"""Turns Arrow's compact and exotic layouts into those that every later step and Parquet can handle."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from ..engine.arrays import offsets_of

_LIST_VIEWS = pa.ListViewType | pa.LargeListViewType
_TEXT_VIEWS = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}


def is_list(kind: pa.DataType) -> bool:
    lists = pa.ListType | pa.LargeListType | pa.FixedSizeListType | _LIST_VIEWS
    return isinstance(kind, lists) and not types.is_map(kind)


def children_of(column: pa.Array) -> list[pa.Array]:
    """A struct's fields, the items of lists, or the entries of maps."""
    if types.is_struct(column.type):
        return list(column.flatten())
    if types.is_map(column.type):
        column = _as_lists(column)
    return [column.flatten()] if is_list(column.type) else []


def _as_lists(maps: pa.MapArray) -> pa.ListArray:
    """Arrow's functions for lists do not take maps."""
    return pa.ListArray.from_arrays(maps.offsets.to_numpy(), maps.values, mask=maps.is_null())


def leaves_of(column: pa.Array) -> Iterator[pa.Array]:
    children = children_of(column)
    return (leaf for c in children for leaf in leaves_of(c)) if children else iter([column])


def with_leaves(column: pa.Array, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The same nesting around converted values. Arrow's own cast garbles a list view."""
    kind, old = column.type, children_of(column)
    if not old:
        return convert(column)
    new = [with_leaves(child, convert) for child in old]
    is_view = isinstance(kind, _LIST_VIEWS)
    if not is_view and all(a is b for a, b in zip(old, new, strict=True)):
        return column
    nulls = column.is_null()
    if types.is_struct(kind):
        return pa.StructArray.from_arrays(new, [field.name for field in kind], mask=nulls)
    lists = _as_lists(column) if types.is_map(kind) else column
    offsets = pa.array(offsets_of(lists.value_lengths().fill_null(0).to_numpy()), pa.int32())
    if types.is_map(kind):
        return pa.MapArray.from_arrays(offsets, *new[0].flatten(), mask=nulls)
    return pa.ListArray.from_arrays(offsets, new[0], mask=nulls)


def plain(column: pa.Array) -> pa.Array:
    return with_leaves(column, _plain_leaf)


def _plain_leaf(column: pa.Array) -> pa.Array:
    kind = column.type
    if types.is_dictionary(kind):
        return plain(column.dictionary).take(column.indices)
    if types.is_run_end_encoded(kind):
        rows = column.offset + np.arange(len(column))
        return plain(column.values).take(np.searchsorted(column.run_ends, rows, side="right"))
    if isinstance(kind, pa.BaseExtensionType):
        return column if kind == pa.uuid() else plain(column.storage)
    if types.is_union(kind) or types.is_interval(kind) or types.is_struct(kind):
        texts = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.array(texts, pa.string())
    return column.cast(_TEXT_VIEWS[kind]) if kind in _TEXT_VIEWS else column


def plain_bytes(column: pa.Array) -> int:
    """About the size of `plain(column)`. A file can hold a long value once, for many rows."""
    return sum(map(_plain_bytes_of_leaf, leaves_of(column)))


def _plain_bytes_of_leaf(column: pa.Array) -> int:
    kind = column.type
    if types.is_dictionary(kind):
        return int(value_bytes(column.dictionary)[column.indices.drop_null().to_numpy()].sum())
    if types.is_run_end_encoded(kind):
        return len(column) * int(value_bytes(column.values).max(initial=0))
    return int(value_bytes(column).sum()) if kind in _TEXT_VIEWS else column.nbytes


def value_bytes(column: pa.Array) -> np.ndarray:
    """The size of each text. Values of other types all get their mean size."""
    if column.type in _TEXT_VIEWS:
        # A view has 16 bytes, and the first four are its text's length.
        views = np.frombuffer(column.buffers()[1], np.int32, 4 * (column.offset + len(column)))
        return views[4 * column.offset :: 4]
    if column.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return pc.binary_length(column).fill_null(0).to_numpy()
    return np.full(len(column), column.nbytes // max(len(column), 1))

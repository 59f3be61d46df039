"""Blocks of rows on their way through a shuffle, as (bucket, block) pairs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from . import storage, tables
from .arrays import offsets_of, row_slices
from .checkpoint import Checkpoint


class Spilled(NamedTuple):
    """A block left on disk, since the local runner holds all that it shuffles in memory."""

    path: str
    start: int
    size: int


Block = bytes | Spilled
Addressed = list[tuple[int, Block]]


def scatter(
    table: pa.Table, buckets: np.ndarray, checkpoint: Checkpoint, name: str, is_large: bool = False
) -> Addressed:
    """Cut a table into a block for each bucket that occurs. `name` is unique to the sender.

    With a work folder in a bucket, the blocks go through the runner's shuffle, unless they are large.
    """
    counts = np.bincount(buckets)
    # Sixteen bits get NumPy's radix sort.
    keys = buckets.astype(np.uint16) if len(counts) <= 1 << 16 else buckets
    ordered = table.take(np.argsort(keys, kind="stable"))
    ends = np.cumsum(counts)
    blocks = [
        (bucket, tables.to_bytes(ordered.slice(ends[bucket] - counts[bucket], counts[bucket])))
        for bucket in np.flatnonzero(counts).tolist()
    ]
    if (storage.is_remote(checkpoint.folder) and not is_large) or not blocks:
        return list(blocks)
    path = checkpoint.path(f"blocks/{name}")
    spilled: Addressed = []
    with storage.create(path) as file:
        for bucket, block in blocks:
            spilled.append((bucket, Spilled(path, file.tell(), len(block))))
            file.write(block)
    return spilled


def spill(table: pa.Table, path: str) -> Block:
    """A table as one block, in a file on any storage."""
    content = tables.to_bytes(table)
    storage.write(path, content)
    return Spilled(path, 0, len(content))


def gather(blocks: Iterable[Block]) -> pa.Table:
    """The rows of one or more blocks, in no particular order."""
    blocks = list(blocks)
    near = next((block.path for block in blocks if isinstance(block, Spilled)), "")
    return pa.concat_tables(storage.each(near, _table_of, blocks)).combine_chunks()


def gather_in_pieces(blocks: list[Block], size: int) -> Iterator[pa.Table]:
    """Like `gather`, about so many bytes at a time."""
    for first, end in row_slices(offsets_of(np.array(list(map(size_of, blocks)))), size):
        yield gather(blocks[first:end])


def size_of(block: Block) -> int:
    return len(block) if isinstance(block, bytes) else block.size


def _table_of(block: Block) -> pa.Table:
    if isinstance(block, bytes):
        return tables.from_bytes(block)
    with tables.as_work_file(block.path):
        return tables.from_bytes(storage.read(*block))


def buckets_of(hashes: np.ndarray, buckets: int) -> np.ndarray:
    """By the top bits, so that a bucket is a range of hashes whatever the number of buckets."""
    return (hashes >> np.uint64(65 - buckets.bit_length())).view(np.int64)

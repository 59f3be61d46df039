"""Puts all rows in the order of a seeded hash of their positions.

Rows go to buckets by the hash's top bits. A bucket that is too large to sort is dealt out again by
the next bits, so that neither the memory nor the blocks of one part grow with the input.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ..engine import exchange
from ..engine.arrays import mix, seeded
from ..engine.batch import POSITION, Batch
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.exchange import Addressed, Block
from ..engine.part import Part
from ..engine.step import PendingSteps
from .rows import save_by_split

BUCKET_BYTES = 16 << 20
MOST_BITS = 8
"""Of the hash in one round."""
_INDEX_BITS = 40


def _order_of(rows: pa.Table, seed: int) -> np.ndarray:
    """No two rows have the same."""
    return seeded(mix(rows[POSITION].to_numpy().astype(np.uint64)), seed)


def _bits_for(size: int) -> int:
    return min(max((size // BUCKET_BYTES).bit_length(), 1), MOST_BITS)


def _deal(
    rows: pa.Table, seed: int, used: int, bits: int, checkpoint: Checkpoint, name: str
) -> Addressed:
    """By the `bits` of the hash that follow the `used` ones."""
    buckets = exchange.buckets_of(_order_of(rows, seed) << np.uint64(used), 1 << bits)
    return exchange.scatter(rows, buckets, checkpoint, name, is_large=True)


def send_rows(part: Part, pending: PendingSteps, checkpoint: Checkpoint, seed: int) -> Saved:
    batch, bits = pending.load(part), _bits_for(checkpoint.layout.size)
    blocks = _deal(batch.rows, seed, 0, bits, checkpoint, f"rows-{part.index}")
    return Saved([], checkpoint.save_dropped(batch, part.index, part.name), batch.findings, blocks)


def sort_bucket(
    bucket: tuple[int, list[Block]],
    checkpoint: Checkpoint,
    seed: int,
    texts: tuple[str, ...],
    names: list[str],
) -> Saved:
    """A part's index is the start of its range of hashes, so the parts are in order too."""
    number, blocks = bucket
    saved = Saved()
    for index, rows in _sorted(blocks, number, _bits_for(checkpoint.layout.size), seed, checkpoint):
        saved.parts += save_by_split(Batch(rows, texts), index, checkpoint, names)
    return saved


def _sorted(
    blocks: list[Block], prefix: int, used: int, seed: int, checkpoint: Checkpoint
) -> Iterator[tuple[int, pa.Table]]:
    """These blocks' hashes all start with the `used` bits of `prefix`."""
    size = sum(map(exchange.size_of, blocks))
    if size <= 2 * BUCKET_BYTES or used + MOST_BITS > _INDEX_BITS:  # One row can be that large.
        rows = exchange.gather(blocks)
        yield prefix << (_INDEX_BITS - used), rows.take(np.argsort(_order_of(rows, seed)))
        return
    bits, smaller = _bits_for(size), defaultdict(list)
    for number, rows in enumerate(exchange.gather_in_pieces(sorted(blocks), 2 * BUCKET_BYTES)):
        for bucket, block in _deal(
            rows, seed, used, bits, checkpoint, f"again-{used}-{prefix}-{number}"
        ):
            smaller[bucket].append(block)
    for bucket in sorted(smaller):
        yield from _sorted(smaller[bucket], prefix << bits | bucket, used + bits, seed, checkpoint)

"""Megatron's indexed dataset: all ids in `.bin`, and each document's place in `.idx`."""

import contextlib
import struct
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from ..engine.arrays import lengths_in, offsets_of, whole
from ..engine.checkpoint import Checkpoint
from ..engine.findings import Findings
from ..engine.receipts import staged_file
from ..tokenize.staged import VOCABULARY_SIZE

_MAGIC, _VERSION = b"MMIDIDX\0\0", 1
_TYPE_CODES = {pa.uint16(): 8, pa.int32(): 4}
_MOST_ENTRIES_IN_16_BITS = 65_499
"""As in Megatron's own `DType.optimal_dtype`."""


@contextlib.contextmanager
def megatron_sink(
    checkpoint: Checkpoint, name: str, findings: Findings
) -> Iterator[Callable[[pa.Table], None]]:
    lengths, kind = [], pa.int32()
    with staged_file(checkpoint, f"megatron/{name}.bin", findings) as file:

        def write(table: pa.Table) -> None:
            nonlocal kind
            entries = int(table.schema.metadata[VOCABULARY_SIZE.encode()])
            kind = pa.uint16() if entries <= _MOST_ENTRIES_IN_16_BITS else pa.int32()
            ids = whole(table["input_ids"])
            file.write(ids.flatten().cast(kind).to_numpy().tobytes())
            file.rows += len(ids)
            lengths.append(lengths_in(ids))

        yield write
    with staged_file(checkpoint, f"megatron/{name}.idx", findings) as index:
        index.write(_index_of(np.concatenate(lengths), kind))


def _index_of(lengths: np.ndarray, kind: pa.DataType) -> bytes:
    """Each document is one sequence."""
    count = len(lengths)
    head = _MAGIC + struct.pack("<QBQQ", _VERSION, _TYPE_CODES[kind], count, count + 1)
    starts = offsets_of(lengths)[:-1] * kind.byte_width
    arrays = lengths.astype("<i4"), starts.astype("<i8"), np.arange(count + 1, dtype="<i8")
    return head + b"".join(array.tobytes() for array in arrays)

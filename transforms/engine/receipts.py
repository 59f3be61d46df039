"""Writes a file of the output, and notes what went into it, to be checked before publishing."""

import contextlib
import io
from collections.abc import Iterator
from typing import IO, Any

import xxhash

from . import storage
from .checkpoint import Checkpoint
from .findings import Findings, Receipt


class CountedFile(io.RawIOBase):
    """Counts and hashes the bytes on their way. The writer of a table counts its `rows`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size, self._hash = file, 0, xxhash.xxh3_128()
        self.rows = 0

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self._file.write(content)
        self._hash.update(content)
        self._size += len(content)
        return len(content)

    def tell(self) -> int:
        return self._size

    @property
    def receipt(self) -> Receipt:
        return Receipt(self._size, self._hash.hexdigest(), self.rows)


@contextlib.contextmanager
def staged_file(checkpoint: Checkpoint, name: str, findings: Findings) -> Iterator[CountedFile]:
    """`name` is the file's path within the output."""
    with storage.create(checkpoint.output_path(name)) as file:
        counted = CountedFile(file)
        yield counted
    findings.receipts[name] = counted.receipt

"""The small table that says which file each row came from, and which part has it."""

import functools
import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from . import storage
from .arrays import owners

MOST_BUCKETS = 1024
"""A part sends a block to each, so with no limit the blocks would grow with the square of the input."""


@dataclass(frozen=True)
class Layout:
    """Grows with the number of files and parts, never with the number of rows."""

    files: pa.Array
    file_starts: np.ndarray
    part_starts: np.ndarray
    """Each part's first position, and then the number of rows."""
    size: int
    """The bytes of all parts, once read."""

    @property
    def buckets(self) -> int:
        """A power of two: one for every 16 MB up to 64, then one for every 256 MB up to the most."""
        wanted = min(max(min(self.size >> 24, 64), self.size >> 28, 2), MOST_BUCKETS)
        return 1 << (wanted.bit_length() - 1)

    def places(self, positions: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        """The file of each position, and the row in that file."""
        files = owners(self.file_starts, positions)
        used, indices = np.unique(files, return_inverse=True)
        names = pa.DictionaryArray.from_arrays(indices.astype(np.int32), self.files.take(used))
        return names, positions - self.file_starts[files]

    def describe(self, positions: np.ndarray) -> list[str]:
        files, rows = self.places(positions)
        return [f"{file}, row {row}" for file, row in zip(files.to_pylist(), rows, strict=True)]

    def parts_of(self, positions: np.ndarray) -> np.ndarray:
        return owners(self.part_starts, positions)


def save_layout(
    path: str, files: list[str], file_starts: list[int], part_starts: list[int], size: int
) -> None:
    storage.write(path, json.dumps([files, file_starts, part_starts, size]).encode())


@functools.lru_cache(maxsize=4)
def load_layout(path: str) -> Layout:
    files, file_starts, part_starts, size = json.loads(storage.read(path))
    starts = np.array(file_starts, np.int64), np.array(part_starts, np.int64)
    return Layout(pa.array(files, pa.string()), *starts, size)

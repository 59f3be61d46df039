"""Reads an object in ranges, fetching little more than is asked for."""

import io
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from .store import Entry

_LEAST_FETCHED = 1 << 14
_MOST_AHEAD = 16 << 20
_CACHED_BYTES = 8 << 20
_CACHED_RANGES = 64


class RangeCache:
    """Each share of a file starts with the file's head or its footer, which are then still here."""

    def __init__(self) -> None:
        self._ranges: OrderedDict[tuple[Entry, int], bytes] = OrderedDict()
        self._lock = threading.Lock()

    def find(self, file: Entry, at: int) -> tuple[int, bytes] | None:
        """The start and the content of a range that holds this byte."""
        with self._lock:
            for (other, start), content in self._ranges.items():
                if start <= at < start + len(content) and other == file:
                    self._ranges.move_to_end((other, start))
                    return start, content
        return None

    def add(self, file: Entry, start: int, content: bytes) -> None:
        with self._lock:
            self._ranges[file, start] = content
            ranges = self._ranges
            while len(ranges) > _CACHED_RANGES or sum(map(len, ranges.values())) > _CACHED_BYTES:
                ranges.popitem(last=False)


class ObjectReader(io.RawIOBase):
    """It reads ahead by a sixteenth of what it has read in a row, which is thus the most it wastes."""

    def __init__(self, file: Entry, fetch: Callable[[int, int], bytes], cache: RangeCache) -> None:
        self._file, self._fetch, self._cache = file, fetch, cache
        self._at = self._read_in_a_row = 0
        self._start, self._content = 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        at = offset + (0, self._at, self._file.size)[whence]
        if at != self._at:
            self._at, self._read_in_a_row = max(at, 0), 0
        return self._at

    def readinto(self, target: Any) -> int:
        if self._at >= self._file.size:
            return 0
        if not self._start <= self._at < self._start + len(self._content):
            cached = self._cache.find(self._file, self._at)
            self._start, self._content = cached or (self._at, self._fetch_more(len(target)))
        found = memoryview(self._content)[self._at - self._start :][: len(target)]
        target[: len(found)] = found
        self._at += len(found)
        self._read_in_a_row += len(found)
        return len(found)

    def readall(self) -> bytes:
        start, self._at = self._at, max(self._at, self._file.size)
        return self._fetch(start, self._at) if start < self._at else b""

    def _fetch_more(self, wanted: int) -> bytes:
        size = max(wanted, _LEAST_FETCHED, min(self._read_in_a_row // 16, _MOST_AHEAD))
        content = self._fetch(self._at, min(self._at + size, self._file.size))
        self._cache.add(self._file, self._at, content)
        return content

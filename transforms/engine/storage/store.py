"""What a place for files must offer. There are two: the disk, and buckets."""

import contextlib
from dataclasses import dataclass
from typing import IO, Protocol

from ..errors import CorpusmillError, DamagedWork


class StorageError(CorpusmillError):
    """An object store refused a request, or kept failing."""


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    stamp: str
    """Changes whenever the file does."""
    modified: float = 0
    fault: str = ""
    """Why it cannot be read, if it is a dangling link, a pipe or the like."""


class Store(Protocol):
    requests_at_once: int

    def entry(self, path: str) -> Entry | None:
        """None for a folder too."""

    def files_below(self, folder: str) -> list[Entry]: ...

    def children(self, folder: str) -> tuple[list[str], list[Entry]]:
        """The paths of the folders right below it, and the files there."""

    def open(self, file: Entry) -> contextlib.AbstractContextManager[IO[bytes]]:
        """Fails, in place of any other error, if the file turns out to have another stamp."""

    def read(self, path: str, start: int, size: int | None) -> bytes: ...

    def create(self, path: str) -> contextlib.AbstractContextManager[IO[bytes]]:
        """The file appears whole when the block ends, and not at all after an error."""

    def copy(self, source: str, target: str, scratch: str) -> None:
        """The copy takes its place in one step. Until then it may lie in the folder `scratch`."""

    def remove_files(self, folder: str, names: list[str]) -> None:
        """Those that are there. Folders below `folder` that are empty afterwards go too."""

    def remove_folder(self, folder: str) -> None: ...

    def flush(self, path: str) -> None:
        """Wait until the file would outlast a power cut."""


def has_changed(path: str) -> DamagedWork:
    return DamagedWork(
        f"{path} changed while the run was reading it, so nothing was published. "
        "Run the same command again once the file is complete."
    )

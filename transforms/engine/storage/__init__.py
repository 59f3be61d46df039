"""Files by their path: local, on `s3://` or on `gs://`. Callers need not know which."""

import contextlib
import errno
import glob
import os
from collections.abc import Callable, Iterable
from typing import IO

import xxhash

from . import globs
from .access import buckets, is_remote, store_of, using
from .clients import Credentials
from .disk import PARTIAL
from .parallel import Item, Result, map_in_threads
from .store import Entry, StorageError, has_changed

__all__ = [
    "PARTIAL", "Credentials", "Entry", "StorageError", "buckets", "has_changed", "is_remote", "using",
]  # fmt: skip


def absolute(path: str) -> str:
    return path.rstrip("/") if is_remote(path) else os.path.abspath(os.path.expanduser(path))


def real(path: str) -> str:
    """The one name of a place that symbolic links give several names."""
    return absolute(path) if is_remote(path) else os.path.realpath(absolute(path))


def is_within(path: str, folder: str) -> bool:
    """By name, or by where their links lead."""
    return any(f"{name(path)}/".startswith(f"{name(folder)}/") for name in (absolute, real))


def each(near: str, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map`, with as many calls at once as suit the store of the path `near`."""
    return map_in_threads(function, list(items), store_of(near).requests_at_once)


def entry(path: str) -> Entry:
    if found := store_of(path).entry(path):
        return found
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


def is_file(path: str) -> bool:
    found = store_of(path).entry(path)
    return found is not None and not found.fault


def files_below(folder: str) -> list[Entry]:
    return store_of(folder).files_below(folder)


def files_at(path: str) -> list[Entry]:
    """The file itself, or the files below a folder, or none."""
    return globs.match(store_of(path), path, "")


def names_in(folder: str) -> set[str]:
    """The files and folders right below it."""
    folders, files = store_of(folder).children(folder)
    return {path.rpartition("/")[2] for path in (*folders, *(file.path for file in files))}


def split_glob(path: str) -> tuple[str, str]:
    """The folder where a glob starts, and the rest. Brackets in a real folder's name are no glob."""
    root = path
    while (
        glob.has_magic(root) and root.count("/") > 2 * is_remote(root) and not _has_children(root)
    ):
        root = os.path.dirname(root)
    return root, path[len(root) :].lstrip("/")


def _has_children(folder: str) -> bool:
    return any(store_of(folder).children(folder))


def match(root: str, pattern: str) -> list[Entry]:
    """The files below `root` that a glob matches. A matched folder stands for the files below it."""
    return globs.match(store_of(root), root, pattern)


def open_file(file: str | Entry) -> contextlib.AbstractContextManager[IO[bytes]]:
    """Fails if the file changes while it is read, or has changed since its entry was made."""
    file = entry(file) if isinstance(file, str) else file
    return store_of(file.path).open(file)


def read(path: str, start: int = 0, size: int | None = None) -> bytes:
    return store_of(path).read(path, start, size)


def checksum_of(file: Entry) -> str:
    digest = xxhash.xxh3_128()
    with open_file(file) as opened:
        while block := opened.read(1 << 23):
            digest.update(block)
    return digest.hexdigest()


def create(path: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    """Nobody sees the file while it is written, also when a replayed bundle writes it again."""
    return store_of(path).create(path)


def write(path: str, content: bytes) -> None:
    with create(path) as file:
        file.write(content)


def copy_files(source: str, target: str, names: list[str], scratch: str) -> None:
    """Within one store. Each copy takes its place in one step, and until then is in `scratch`."""
    store = store_of(source)
    each(source, lambda name: store.copy(f"{source}/{name}", f"{target}/{name}", scratch), names)


def copy_folder(source: str, target: str) -> None:
    """Of small files, between any two stores."""
    for file in files_below(source):
        write(target + file.path[len(source) :], read(file.path))


def flush(paths: Iterable[str]) -> None:
    for path in paths:
        store_of(path).flush(path)


def remove_files(folder: str, names: list[str]) -> None:
    store_of(folder).remove_files(folder, names)


def remove_folder(folder: str) -> None:
    store_of(folder).remove_folder(folder)

"""Local files. Unlike objects they can be links, and be mapped into memory or linked, not copied."""

import contextlib
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from .store import Entry, has_changed

PARTIAL = ".partial-"
"""Starts the name of a file that is still being written."""


class Disk:
    requests_at_once = 1

    def entry(self, path: str) -> Entry | None:
        try:
            found = os.stat(path)
        except OSError as error:
            if os.path.islink(path):
                fault = f"is a link to {os.readlink(path)}, which cannot be reached"
                return Entry(path, 0, "", fault=fault)
            if isinstance(error, FileNotFoundError | NotADirectoryError):
                return None
            raise
        if stat.S_ISDIR(found.st_mode):
            return None
        stamp = f"{found.st_mtime_ns}-{found.st_ctime_ns}"
        fault = "" if stat.S_ISREG(found.st_mode) else "is a pipe or a device, and no file"
        return Entry(path, found.st_size, stamp, found.st_mtime, fault)

    def files_below(self, folder: str) -> list[Entry]:
        found, seen, pending = [], set(), [folder]
        while pending:
            folder = pending.pop()
            if (place := os.path.realpath(folder)) not in seen:  # Links can form a circle.
                seen.add(place)
                folders, files = self.children(folder)
                found += files
                pending += reversed(folders)
        return found

    def children(self, folder: str) -> tuple[list[str], list[Entry]]:
        try:
            paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
        except (FileNotFoundError, NotADirectoryError):
            return [], []
        entries = {path: self.entry(path) for path in paths}
        folders = [path for path, entry in entries.items() if not entry and os.path.isdir(path)]
        return folders, list(filter(None, entries.values()))

    @contextlib.contextmanager
    def open(self, file: Entry) -> Iterator[IO[bytes]]:
        try:
            with open(file.path, "rb") as opened:
                yield opened
        except Exception:
            self._check_unchanged(file)
            raise
        self._check_unchanged(file)

    def _check_unchanged(self, file: Entry) -> None:
        now = self.entry(file.path)
        if now is None or now.stamp != file.stamp:
            raise has_changed(file.path) from None

    def read(self, path: str, start: int, size: int | None) -> bytes:
        with open(path, "rb") as file:
            if start:  # A pipe cannot seek at all.
                file.seek(start)
            return file.read(size)

    @contextlib.contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        folder = os.path.dirname(path)
        os.makedirs(folder, exist_ok=True)
        partial = os.path.join(folder, PARTIAL + uuid.uuid4().hex)
        with open(partial, "wb") as file:
            yield file
        os.replace(partial, path)

    def copy(self, source: str, target: str, scratch: str) -> None:
        partial = os.path.join(scratch, PARTIAL + uuid.uuid4().hex)
        try:
            os.link(source, partial, follow_symlinks=False)
        except OSError:  # Some file systems have no hard links.
            shutil.copy2(source, partial, follow_symlinks=False)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(partial, target)

    def remove_files(self, folder: str, names: list[str]) -> None:
        for name in names:
            Path(folder, name).unlink(missing_ok=True)
        parents = {parent for name in names for parent in Path(name).parents[:-1]}
        for parent in sorted(parents, reverse=True):
            with contextlib.suppress(OSError):  # It holds other files.
                Path(folder, parent).rmdir()

    def remove_folder(self, folder: str) -> None:
        if os.path.isdir(folder) and not os.path.islink(folder):
            shutil.rmtree(folder)
        else:
            Path(folder).unlink(missing_ok=True)

    def flush(self, path: str) -> None:
        with open(path, "rb") as file:
            os.fsync(file.fileno())

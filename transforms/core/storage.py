"""Files on a local disk or in object storage.

Object storage goes through Beam's file systems. Local paths do not, so that local workers never
pay for importing Beam.
"""

import contextlib
import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from .errors import InputError

_beam_flags: list[str] | None = None


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    stamp: str
    """Changes whenever the file does."""


def use_beam_flags(flags: list[str]) -> None:
    """Set the endpoint and credentials. On a cluster, Beam's own workers have them already."""
    global _beam_flags
    _beam_flags = flags


def is_remote(path: str) -> bool:
    return "://" in path


def absolute(path: str) -> str:
    return path.rstrip("/") if is_remote(path) else os.path.abspath(os.path.expanduser(path))


def _remote(path: str) -> Any:
    from apache_beam.io.filesystems import FileSystems
    from apache_beam.options.pipeline_options import PipelineOptions

    global _beam_flags
    if _beam_flags is not None:
        FileSystems.set_options(PipelineOptions(_beam_flags))
        _beam_flags = None
    try:
        return FileSystems.get_filesystem(path)
    except ValueError:
        raise InputError(
            f"{path} is on a storage that is not installed. For s3:// install corpusmill's aws "
            "extra, for gs:// its gcp extra."
        ) from None


def open_file(path: str) -> IO[bytes]:
    if is_remote(path):
        return _remote(path).open(path, compression_type="uncompressed")
    return open(path, "rb")


def read(path: str, start: int = 0, size: int = -1) -> bytes:
    with open_file(path) as file:
        if start:
            file.seek(start)
        return file.read(size)


@contextlib.contextmanager
def create(path: str) -> Iterator[IO[bytes]]:
    """Nobody sees the file while it is written, also when a replayed bundle writes it again."""
    if is_remote(path):
        system = _remote(path)
        try:
            file = system.create(path, compression_type="uncompressed")
        except Exception as error:  # Each cloud's client raises its own kind.
            raise OSError(f"{path} cannot be written: {error}") from error
        yield file
        file.close()
        return
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    partial = os.path.join(folder, f".partial-{uuid.uuid4().hex}")
    with open(partial, "wb") as file:
        yield file
    os.replace(partial, path)


def write(path: str, content: bytes) -> None:
    with create(path) as file:
        file.write(content)


def is_file(path: str) -> bool:
    if is_remote(path):
        return path.count("/") > 2 and bool(_remote(path).exists(path))
    return os.path.isfile(path)


def entry(path: str) -> Entry:
    if is_remote(path):
        return _remote_entry(_remote(path).metadata(path))
    stat = os.stat(path)
    return Entry(path, stat.st_size, f"{stat.st_mtime_ns}-{stat.st_ctime_ns}")


def _remote_entry(found: Any) -> Entry:
    return Entry(found.path, found.size_in_bytes, str(found.last_updated_in_seconds))


def match(pattern: str) -> list[Entry]:
    """The files that a glob matches; a matched local folder stands for the files below it."""
    if is_remote(pattern):
        flat = [pattern, pattern.replace("**/", "")] if "**/" in pattern else [pattern]
        results = _remote(pattern).match(flat)
        found = {f.path: _remote_entry(f) for result in results for f in result.metadata_list}
        return [file for path, file in found.items() if not path.endswith("/")]
    paths = glob.glob(pattern, recursive=True)
    return [file for p in paths for file in ([entry(p)] if is_file(p) else files_below(p))]


def files_below(folder: str) -> list[Entry]:
    if is_remote(folder):
        return match(glob.escape(folder) + "/**")

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise error

    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(f for f in folders if os.path.realpath(f"{parent}/{f}") not in seen)
        found += [entry(f"{parent}/{name}") for name in names if is_file(f"{parent}/{name}")]
    return found


def remove(path: str) -> None:
    """Remove a file or a folder, if it is there."""
    if is_remote(path):
        paths = [path] if is_file(path) else [file.path for file in files_below(path)]
        if paths:
            _remote(path).delete(paths)
    elif os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.remove(path)


def put_in_place(source: str, target: str) -> None:
    """A file or a folder, if it is there: renamed locally, copied on object storage."""
    if is_remote(source):
        paths = [source] if is_file(source) else [file.path for file in files_below(source)]
        if paths:
            _remote(source).copy(paths, [target + path[len(source) :] for path in paths])
    elif os.path.lexists(source):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(source, target)


def copy_folder(source: str, target: str) -> None:
    for file in files_below(source):
        write(target + file.path[len(source) :], read(file.path))

"""Files on a local disk or in object storage.

Object storage goes through Beam's file systems. Local paths do not, so that local workers never
pay for importing Beam.
"""

import contextlib
import glob
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import xxhash

from .errors import CorpusmillError, InputError

PARTIAL = ".partial-"
"""Starts the name of a local file that is still being written."""
_beam_flags: list[str] | None = None


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    stamp: str
    """Changes whenever the file does."""
    modified: float
    fault: str = ""
    """Why it cannot be read, if it is a dangling link, a pipe or the like."""


def use_beam_flags(flags: list[str]) -> None:
    """Set the endpoint and credentials. On a cluster, Beam's own workers have them already."""
    global _beam_flags
    _beam_flags = flags


def is_remote(path: str) -> bool:
    return "://" in path


def absolute(path: str) -> str:
    return path.rstrip("/") if is_remote(path) else os.path.abspath(os.path.expanduser(path))


def real(path: str) -> str:
    """The one name of a place that symbolic links give several names."""
    return absolute(path) if is_remote(path) else os.path.realpath(absolute(path))


def is_within(path: str, folder: str) -> bool:
    """By name, or by where their links lead."""
    return any(f"{name(path)}/".startswith(f"{name(folder)}/") for name in (absolute, real))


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


@contextlib.contextmanager
def unchanged(path: str, stamp: str) -> Iterator[None]:
    """Fails after the block, in place of any error of its own, if the file has changed."""
    try:
        yield
    except Exception:
        _check_stamp(path, stamp)
        raise
    _check_stamp(path, stamp)


def _check_stamp(path: str, stamp: str) -> None:
    if not is_file(path) or entry(path).stamp != stamp:
        raise CorpusmillError(
            f"{path} changed while the run was reading it, so nothing was published. "
            "Run the same command again once the file is complete."
        ) from None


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
    partial = os.path.join(folder, PARTIAL + uuid.uuid4().hex)
    with open(partial, "wb") as file:
        yield file
    os.replace(partial, path)


def write(path: str, content: bytes) -> None:
    with create(path) as file:
        file.write(content)


def checksum_of(path: str) -> str:
    digest = xxhash.xxh3_128()
    with open_file(path) as file:
        while block := file.read(1 << 22):
            digest.update(block)
    return digest.hexdigest()


def names_in(folder: str) -> set[str]:
    """The files and folders right below it."""
    if is_remote(folder):
        return {entry.path[len(folder) + 1 :].split("/")[0] for entry in files_below(folder)}
    return set(os.listdir(folder))


def is_file(path: str) -> bool:
    if is_remote(path):
        return path.count("/") > 2 and bool(_remote(path).exists(path))
    return os.path.isfile(path)


def entry(path: str) -> Entry:
    if is_remote(path):
        return _remote_entry(_remote(path).metadata(path))
    try:
        found = os.stat(path)
    except OSError:
        if not os.path.islink(path):
            raise
        return Entry(path, 0, "", 0, f"is a link to {os.readlink(path)}, which cannot be reached")
    stamp = f"{found.st_mtime_ns}-{found.st_ctime_ns}"
    fault = "" if stat.S_ISREG(found.st_mode) else "is a pipe or a device, and no file"
    return Entry(path, found.st_size, stamp, found.st_mtime, fault)


def _remote_entry(found: Any) -> Entry:
    modified = found.last_updated_in_seconds
    return Entry(found.path, found.size_in_bytes, str(modified), modified)


def files_at(path: str) -> list[Entry]:
    """The file itself, or the files below a folder, or none."""
    if is_remote(path):
        return [entry(path)] if is_file(path) else files_below(path)
    return [entry(path)] if os.path.lexists(path) and not os.path.isdir(path) else files_below(path)


def match(pattern: str) -> list[Entry]:
    """The files that a glob matches; a matched local folder stands for the files below it."""
    if is_remote(pattern):
        flat = [pattern, pattern.replace("**/", "")] if "**/" in pattern else [pattern]
        results = _remote(pattern).match(flat)
        found = {f.path: _remote_entry(f) for result in results for f in result.metadata_list}
        return [file for path, file in found.items() if not path.endswith("/")]
    return [file for path in glob.glob(pattern, recursive=True) for file in files_at(path)]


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
        for name in names:
            with contextlib.suppress(FileNotFoundError):  # It was removed a moment ago.
                found.append(entry(f"{parent}/{name}"))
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


def remove_files(folder: str, names: list[str]) -> None:
    """Folders below `folder` that are empty afterwards go too."""
    if is_remote(folder):
        if names:
            _remote(folder).delete([f"{folder}/{name}" for name in names])
        return
    for name in names:
        Path(folder, name).unlink(missing_ok=True)
    parents = {parent for name in names for parent in Path(name).parents[:-1]}
    for parent in sorted(parents, reverse=True):
        with contextlib.suppress(OSError):  # It holds other files.
            Path(folder, parent).rmdir()


def copy_files(source: str, target: str, names: list[str], scratch: str) -> None:
    """Each copy takes its place in one step. Until then it is in `scratch`, on the same disk."""
    for name in names:
        if is_remote(source):
            _remote(source).copy([f"{source}/{name}"], [f"{target}/{name}"])
            continue
        partial = f"{scratch}/{PARTIAL}{uuid.uuid4().hex}"
        try:
            os.link(f"{source}/{name}", partial, follow_symlinks=False)
        except OSError:  # Some file systems have no hard links.
            shutil.copy2(f"{source}/{name}", partial, follow_symlinks=False)
        os.makedirs(os.path.dirname(f"{target}/{name}"), exist_ok=True)
        os.replace(partial, f"{target}/{name}")


def flush(paths: list[str]) -> None:
    """Wait until these files would outlast a power cut."""
    for path in paths:
        if not is_remote(path):
            with open(path, "rb") as file:
                os.fsync(file.fileno())


def copy_folder(source: str, target: str) -> None:
    for file in files_below(source):
        write(target + file.path[len(source) :], read(file.path))

"""Turns the paths that a user gave into a sorted list of input files."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..engine import storage
from ..engine.errors import InputError, suggestion
from ..engine.output import is_output_marker

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd"}
FORMATS = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    **dict.fromkeys([".conll", ".iob", ".bio"], "conll"),
    ".csv": "csv",
}
# Found beside data, and no data themselves. A file that is named outright is always read.
_COMPANION = re.compile(
    r"(?i)^(?:[._]|~\$|(?:readme|license|licence)(?:\.\w+)?$|thumbs\.db$|desktop\.ini$"
    r"|dataset_(?:info|dict)\.json$)|\.(?:crc|md5|sha256|png|jpe?g|gif|mp4|pdf)$"
)


class NothingFound(InputError):
    """A path stands for no input file."""


@dataclass(frozen=True)
class InputFile:
    path: str
    name: str
    """Relative to the input's root: the `source_file` of its rows."""
    size: int
    stamp: str
    content_hash: str = ""
    """Set for rows from memory, whose file is a passing one."""
    target: "InputFile | None" = None
    """The file whose lines translate this one's."""

    @property
    def identity(self) -> tuple[object, ...]:
        """Changes whenever its rows may."""
        place = (self.content_hash,) if self.content_hash else (self.path, self.size, self.stamp)
        return self.name, *place, self.target and self.target.identity

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(os.path.splitext(self.path)[1].lower())

    @property
    def suffix(self) -> str:
        path = os.path.splitext(self.path)[0] if self.compression else self.path
        return os.path.splitext(path)[1].lower()


@dataclass(frozen=True)
class Listing:
    files: list[InputFile]
    skipped: list[str]


def list_files(paths: Iterable[str], output: str | None = None) -> Listing:
    """Nothing below `output`, nor in an output folder met on the way, is taken as input."""
    found: dict[str, storage.Entry] = {}
    roots, skipped = [], []
    for given in paths:
        root, entries, named = _expand(given)
        if output and storage.is_within(root, output):
            raise _inside_the_output(given)
        outputs = tuple(_output_folders(root, entries, output))
        entries = [entry for entry in entries if not entry.path.startswith(outputs)]
        wanted = [e for e in entries if named or not _is_companion(e.path[len(root) :])]
        if not wanted:
            raise NothingFound(_nothing_found(given))
        _check_entries(wanted, output)
        skipped += sorted({e.path for e in entries} - {e.path for e in wanted})
        found.update((entry.path, entry) for entry in wanted)
        roots.append(root)
    shared = len(os.path.commonprefix([root.rstrip("/").split("/") for root in roots]))
    files = [
        InputFile(path, _printable(path.split("/", shared)[-1]), entry.size, entry.stamp)
        for path, entry in sorted(found.items())
    ]
    return Listing(files, [_printable(path) for path in skipped if "/." not in path])


def with_targets(
    files: list[InputFile], target_paths: Sequence[str], output: str | None = None
) -> list[InputFile]:
    """Pairs the two sides' files, each in the order of their paths."""
    if not target_paths:
        return files
    targets = list_files(target_paths, output).files
    if len(targets) != len(files):
        raise InputError(
            f"input.paths has {len(files):,} files and input.target_paths has {len(targets):,}. "
            "Each needs its partner."
        )
    return [replace(file, target=target) for file, target in zip(files, targets, strict=True)]


def _expand(given: str) -> tuple[str, list[storage.Entry], bool]:
    """The root, the files, and whether one file was named. A name with brackets is no glob."""
    path = storage.absolute(given)
    if entries := storage.files_at(path):
        is_named = entries[0].path == path
        return os.path.dirname(path) if is_named else path, entries, is_named
    root, pattern = storage.split_glob(path)
    return root, storage.match(root, pattern) if pattern else [], False


def _output_folders(root: str, entries: list[storage.Entry], output: str | None) -> set[str]:
    folders = {folder for entry in entries if (folder := is_output_marker(entry.path))}
    if output:
        folders.add(output)
    if root in folders:
        raise InputError(f"{root} is an output folder. To read its rows, name {root}/data.")
    return {folder + "/" for folder in folders}


def _check_entries(entries: list[storage.Entry], output: str | None) -> None:
    inside = output and f"{storage.real(output)}/"
    for entry in entries:
        if entry.fault:
            raise InputError(f"{_printable(entry.path)} {entry.fault}. Mend it, or remove it.")
        if inside and storage.real(entry.path).startswith(inside):
            raise _inside_the_output(_printable(entry.path))


def _inside_the_output(path: str) -> InputError:
    return InputError(f"{path} is inside the output folder. Choose another --output.")


def _is_companion(relative: str) -> bool:
    *folders, name = relative.strip("/").split("/")
    hidden = any(folder.startswith((".", "__MACOSX", "_temporary")) for folder in folders)
    return hidden or bool(_COMPANION.search(name))


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _nothing_found(given: str) -> str:
    folder, name = os.path.split(given)
    if os.path.isdir(given):
        return f"The folder {given} holds no input file."
    beside = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
    return f"No file matches {given}.{suggestion(name, beside)}"

"""Turns the paths that a user gave into a sorted list of input files."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..engine import storage
from ..engine.errors import InputError, suggestion
from ..engine.output import is_output_marker
from .archives import check_unpacked_size, members_of
from .companions import companions

COMPRESSIONS = {
    ".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd", ".zstd": "zstd",
}  # fmt: skip
FORMAT_BY_ENDING = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    **dict.fromkeys([".conll", ".iob", ".bio"], "conll"),
    **dict.fromkeys([".warc", ".wet"], "warc"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    ".csv": "csv",
    ".tmx": "tmx",
}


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
    member: int | None = None
    """Set where `path` is a zip file: this file's number in it. `size` is then the unpacked one."""
    archive_size: int = 0
    target: "InputFile | None" = None
    """The file whose lines translate this one's."""

    @property
    def identity(self) -> tuple[object, ...]:
        """Changes whenever its rows may."""
        place = (self.content_hash,) if self.content_hash else (self.path, self.size, self.stamp)
        return self.name, *place, self.target and self.target.identity

    @property
    def entry(self) -> storage.Entry:
        return storage.Entry(self.path, self.archive_size or self.size, self.stamp)

    @property
    def _own_name(self) -> str:
        return self.path if self.member is None else self.name

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(os.path.splitext(self._own_name)[1].lower())

    @property
    def is_packed(self) -> bool:
        """It can then be read only from its start."""
        return self.compression is not None or self.member is not None

    @property
    def suffix(self) -> str:
        path = os.path.splitext(self._own_name)[0] if self.compression else self._own_name
        return os.path.splitext(path)[1].lower()


@dataclass(frozen=True)
class Listing:
    files: list[InputFile]
    skipped: list[str]


def list_files(
    paths: Iterable[str], output: str | None = None, as_documents: bool = False
) -> Listing:
    """Nothing below `output`, nor in an output folder met on the way, is taken as input."""
    found: dict[str, storage.Entry] = {}
    roots, skipped = [], []
    for given in paths:
        root, entries, named = _expand(given)
        if output and storage.is_within(root, output):
            raise _inside_the_output(given)
        outputs = tuple(_output_folders(root, entries, output))
        entries = [entry for entry in entries if not entry.path.startswith(outputs)]
        relative = [entry.path[len(root) :] for entry in entries]
        others = set() if named else companions(relative, as_documents)
        wanted = [entry for entry in entries if entry.path[len(root) :] not in others]
        if not wanted:
            raise NothingFound(_nothing_found(given))
        _check_entries(wanted, output)
        skipped += sorted({e.path for e in entries} - {e.path for e in wanted})
        found.update((entry.path, entry) for entry in wanted)
        roots.append(root)
    shared = len(os.path.commonprefix([root.rstrip("/").split("/") for root in roots]))
    files = []
    for path, entry in sorted(found.items()):
        file = InputFile(path, _printable(path.split("/", shared)[-1]), entry.size, entry.stamp)
        inside = (
            _inside(file, as_documents) if path.lower().endswith(".zip") else Listing([file], [])
        )
        files += inside.files
        skipped += inside.skipped
    return Listing(files, [_printable(path) for path in skipped if "/." not in path])


def _inside(archive: InputFile, as_documents: bool) -> Listing:
    """A zip file is read like the folder that it would unpack to."""
    members = sorted(members_of(archive.entry), key=lambda member: member.name)
    others = companions([member.name for member in members], as_documents)
    wanted = [member for member in members if member.name not in others]
    if not wanted:
        raise InputError(f"{archive.name} holds no input file.")
    check_unpacked_size(archive.name, sum(member.size for member in wanted), archive.size)
    files = []
    for number, name, size, fault in wanted:
        name = _printable(f"{archive.name}/{name}")
        if fault:
            raise InputError(f"{name} {fault}. Unpack the archive, and name its folder.")
        files.append(
            replace(archive, name=name, size=size, member=number, archive_size=archive.size)
        )
    return Listing(files, [f"{archive.path}/{name}" for name in sorted(others)])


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


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _nothing_found(given: str) -> str:
    folder, name = os.path.split(given)
    if os.path.isdir(given):
        return f"The folder {given} holds no input file."
    beside = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
    return f"No file matches {given}.{suggestion(name, beside)}"

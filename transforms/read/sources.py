"""Cuts the input into sources of like size, and reads one into parked tables."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..engine import storage, tables
from ..engine.arrays import groups_by_size
from ..engine.checkpoint import Checkpoint
from . import types
from .advice import no_such_column
from .columns import Selection
from .files import InputFile
from .formats import is_read_whole, read_file
from .options import InputOptions
from .reading import DETAIL, REASON, Reading
from .unpacking import open_archive

MIN_PART_BYTES = 2 << 20
MAX_PART_BYTES = 16 << 20
_PARTS_WANTED = 32
_COST_OF_A_FILE = 4 << 10
"""Opening a file takes about as long as working through this many bytes."""
_FILES_PROBED = 3


class FileRange(NamedTuple):
    file_index: int
    file: InputFile
    start: int
    end: int


@dataclass(frozen=True)
class Source:
    """One worker's reading: a byte range of a large file, or a bundle of small ones."""

    index: int
    ranges: tuple[FileRange, ...]
    part_bytes: int


class ParkedTable(NamedTuple):
    """Saved rows that have no numbers yet."""

    path: str
    rows: int
    size: int
    schema: bytes

    @staticmethod
    def of(table: pa.Table, path: str) -> "ParkedTable":
        tables.save(path, table)
        schema = types.schema_of(table).serialize().to_pybytes()
        return ParkedTable(path, len(table), table.nbytes, schema)


@dataclass
class ReadResult:
    source_index: int
    pieces: list[ParkedTable] = field(default_factory=list)
    rows: Counter[int] = field(default_factory=Counter)
    unreadable: Counter[int] = field(default_factory=Counter)
    causes: dict[int, tuple[str, str]] = field(default_factory=dict)
    """Each file's first unreadable row: the cause, and the row's start."""
    notices: set[str] = field(default_factory=set)
    present: dict[int, set[str]] = field(default_factory=dict)
    """The selection's other columns that each file has."""
    available: dict[str, bool] = field(default_factory=dict)
    left_out: dict[str, None] = field(default_factory=dict)


def plan_sources(files: list[InputFile]) -> list[Source]:
    """Depends on the files' sizes alone, so the output is the same for any number of workers."""
    total = sum(file.size for file in files)
    part_bytes = min(max(total // _PARTS_WANTED, MIN_PART_BYTES), MAX_PART_BYTES)
    ranges = []
    for index, file in enumerate(files):
        count = 1 if file.is_packed or file.target else max(1, -(-file.size // part_bytes))
        cuts = [file.size * n // count for n in range(count + 1)]
        ranges += [FileRange(index, file, cuts[n], cuts[n + 1]) for n in range(count)]
    sizes = (one.end - one.start + _COST_OF_A_FILE for one in ranges)
    groups = groupby(
        zip(groups_by_size(sizes, part_bytes // 2), ranges, strict=True), lambda g: g[0]
    )
    return [Source(n, tuple(one for _, one in group), part_bytes) for n, group in groups]


def most_readers(files: list[InputFile]) -> int:
    """How many processes the input can keep busy. Starting one takes as long as a megabyte does."""
    size = sum(file.size * (8 if file.compression else 1) + _COST_OF_A_FILE for file in files)
    return 1 + size // (MIN_PART_BYTES // 2)


def probe(files: list[InputFile], options: InputOptions, selection: Selection) -> None:
    """Read the start of a few files of each kind, so that a wrong column stops the run at once."""
    seen: Counter[str] = Counter()
    in_no_file, available = selection.others.keys() - selection.optional, dict[str, bool]()
    for file, archive in _with_archives(files):
        seen[file.suffix] += 1
        if storage.is_remote(file.path) and is_read_whole(file, options):
            in_no_file.clear()  # It would be downloaded twice.
        elif in_no_file or (seen[file.suffix] <= _FILES_PROBED and len(seen) < 20):
            end = min(file.size, 1 << 16)
            reading = Reading(
                file, options, selection, 0, end, available=available, archive=archive
            )
            with contextlib.closing(read_file(reading)) as found:
                next(found, None)
            in_no_file &= reading.absent
    if in_no_file:
        place = files[0].name if len(files) == 1 else "The input"
        raise no_such_column(place, selection, min(in_no_file), list(available))


def _with_archives(files: list[InputFile]) -> Iterator[tuple[InputFile, ZipFile | None]]:
    """A zip file is opened once for its neighbouring members, since that reads its whole directory."""
    for _, group in groupby(files, key=lambda file: file.path):
        members = list(group)
        with open_archive(members[0]) as archive:
            yield from ((file, archive) for file in members)


def read_source(
    source: Source, options: InputOptions, selection: Selection, checkpoint: Checkpoint
) -> ReadResult:
    result = ReadResult(source.index)
    pending: list[pa.Table] = []
    size = 0

    def park() -> None:
        path = checkpoint.path(f"{source.index}-{len(result.pieces)}.arrow")
        result.pieces.append(ParkedTable.of(types.concat(pending), path))
        pending.clear()

    for table in _tables(source, options, selection, result):
        if size >= source.part_bytes * 1.1:
            park()
            size = 0
        pending.append(table)
        size += table.get_total_buffer_size() if len(table) < 100 else table.nbytes
    if pending:
        park()
    return result


def _tables(
    source: Source, options: InputOptions, selection: Selection, result: ReadResult
) -> Iterator[pa.Table]:
    opened = _with_archives([one.file for one in source.ranges])
    for (file, archive), (index, _, start, end) in zip(opened, source.ranges, strict=True):
        reading = Reading(
            file,
            options,
            selection,
            start,
            end,
            notices=result.notices,
            present=result.present.setdefault(index, set()),
            available=result.available,
            left_out=result.left_out,
            archive=archive,
        )
        for table in filter(len, read_file(reading)):
            result.rows[index] += len(table)
            if REASON in table.column_names:
                unreadable = np.flatnonzero(pc.equal(table[REASON], "unreadable").fill_null(False))
                if len(unreadable):
                    result.unreadable[index] += len(unreadable)
                    cause, content = (table[name][unreadable[0]].as_py() for name in (DETAIL, 0))
                    result.causes.setdefault(index, (cause, (content or "")[:60]))
            yield table

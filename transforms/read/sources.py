"""Cuts the input into sources of like size, and reads one into parked tables."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core import storage, tables
from ..core.arrays import groups_by_size
from ..core.workspace import Workspace
from . import types
from .columns import Selection
from .files import InputFile
from .formats import is_read_whole, read_file
from .options import InputOptions
from .reading import DETAIL, REASON, Reading

MIN_PART_BYTES = 2 << 20
MAX_PART_BYTES = 16 << 20
_PARTS_WANTED = 32
_COST_OF_A_FILE = 4 << 10
"""Opening a file takes about as long as working through this many bytes."""
_FILES_PROBED = 3


class Share(NamedTuple):
    file_index: int
    file: InputFile
    start: int
    end: int


@dataclass(frozen=True)
class Source:
    """One worker's reading: a byte range of a large file, or a bundle of small ones."""

    index: int
    shares: tuple[Share, ...]
    part_bytes: int


class Piece(NamedTuple):
    """A parked table whose rows have no numbers yet."""

    path: str
    rows: int
    size: int
    schema: pa.Schema


@dataclass
class Harvest:
    source_index: int
    pieces: list[Piece] = field(default_factory=list)
    rows: Counter[int] = field(default_factory=Counter)
    unreadable: Counter[int] = field(default_factory=Counter)
    causes: dict[int, tuple[str, str]] = field(default_factory=dict)
    """Each file's first unreadable row: the cause, and the row's start."""
    notices: set[str] = field(default_factory=set)
    present: set[str] = field(default_factory=set)
    available: dict[str, bool] = field(default_factory=dict)


def plan_sources(files: list[InputFile]) -> list[Source]:
    """Depends on the files' sizes alone, so the output is the same for any number of workers."""
    total = sum(file.size for file in files)
    part_bytes = min(max(total // _PARTS_WANTED, MIN_PART_BYTES), MAX_PART_BYTES)
    shares = []
    for index, file in enumerate(files):
        count = 1 if file.compression or file.target else max(1, -(-file.size // part_bytes))
        cuts = [file.size * n // count for n in range(count + 1)]
        shares += [Share(index, file, cuts[n], cuts[n + 1]) for n in range(count)]
    sizes = (share.end - share.start + _COST_OF_A_FILE for share in shares)
    groups = groupby(
        zip(groups_by_size(sizes, part_bytes // 2), shares, strict=True), lambda g: g[0]
    )
    return [Source(n, tuple(share for _, share in group), part_bytes) for n, group in groups]


def is_one_small_source(files: list[InputFile]) -> bool:
    return sum(file.size + _COST_OF_A_FILE for file in files) < MIN_PART_BYTES // 2


def probe(files: list[InputFile], options: InputOptions, selection: Selection) -> None:
    """Read the start of a few files of each kind, so that a wrong column stops the run at once."""
    seen: Counter[str] = Counter()
    for file in files:
        seen[file.suffix] += 1
        if storage.is_remote(file.path) and is_read_whole(file, options):
            continue  # It would be downloaded twice.
        if seen[file.suffix] <= _FILES_PROBED and len(seen) < 20:
            reading = Reading(file, options, selection, 0, min(file.size, 1 << 16))
            with contextlib.closing(read_file(reading)) as found:
                next(found, None)


def read_source(
    source: Source, options: InputOptions, selection: Selection, workspace: Workspace
) -> Harvest:
    harvest = Harvest(source.index)
    pending: list[pa.Table] = []
    size = 0

    def park() -> None:
        table = types.concat(pending)
        path = workspace.path(f"read/{source.index}-{len(harvest.pieces)}.arrow")
        tables.save(path, table)
        harvest.pieces.append(Piece(path, len(table), table.nbytes, types.schema_of(table)))
        pending.clear()

    for table in _tables(source, options, selection, harvest):
        if size >= source.part_bytes * 1.1:
            park()
            size = 0
        pending.append(table)
        size += table.get_total_buffer_size() if len(table) < 100 else table.nbytes
    if pending:
        park()
    return harvest


def _tables(
    source: Source, options: InputOptions, selection: Selection, harvest: Harvest
) -> Iterator[pa.Table]:
    for index, file, start, end in source.shares:
        reading = Reading(
            file,
            options,
            selection,
            start,
            end,
            harvest.notices,
            harvest.present,
            harvest.available,
        )
        for table in filter(len, read_file(reading)):
            harvest.rows[index] += len(table)
            if REASON in table.column_names:
                unreadable = np.flatnonzero(pc.equal(table[REASON], "unreadable").fill_null(False))
                if len(unreadable):
                    harvest.unreadable[index] += len(unreadable)
                    cause, content = (table[name][unreadable[0]].as_py() for name in (DETAIL, 0))
                    harvest.causes.setdefault(index, (cause, (content or "")[:60]))
            yield table

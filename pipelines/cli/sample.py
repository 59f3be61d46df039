"""Draws the preview's sample: stretches of neighbouring rows from all over the input."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ...transforms.engine.batch import Batch
from ...transforms.read import types
from ...transforms.read.files import InputFile
from ...transforms.read.formats import read_file
from ...transforms.read.numbering import numbering_step
from ...transforms.read.reading import Reading
from ..tasks.corpus_job import CorpusJob

ROWS, ROWS_WITH_OWN_STEPS = 10_000, 1000
"""A user's step may run a model."""
_BYTES = 4 << 20
_STRETCHES, _FILES = 10, 500
_BYTES_READ, _PAGES_READ = 64 << 20, 300
"""Of all files together, where they can be read only from their start."""


@dataclass
class Sample:
    batch: Batch = field(default_factory=lambda: Batch(pa.table({})))
    places: list[str] = field(default_factory=list)
    notices: set[str] = field(default_factory=set)


def draw_sample(job: CorpusJob) -> Sample:
    """Its time does not grow with the input."""
    is_small = sum(file.size for file in job.files) / len(job.files) < _BYTES / _FILES * 10
    files = job.files[:: -(-len(job.files) // (_FILES if is_small else _STRETCHES))]
    rows = (ROWS_WITH_OWN_STEPS if job.config.steps else ROWS) // len(files) + 1
    sample, tables = Sample(), []
    for file in files:
        for table, places in _stretches(job, file, len(files), rows, sample.notices):
            tables.append(table)
            sample.places += places
    if tables:
        batch = Batch(types.concat(tables), tuple(job.selection.texts))
        schema = batch.rows.schema.serialize().to_pybytes()
        sample.batch = numbering_step(job.config.input.max_row_bytes)(batch, (0, schema))
    return sample


def _stretches(
    job: CorpusJob, file: InputFile, files: int, rows: int, notices: set[str]
) -> Iterator[tuple[pa.Table, list[str]]]:
    """Each with the places of its rows."""
    count, budget = max(_STRETCHES // files, 2), _BYTES_READ // files

    def read(start: int, end: int, most_bytes: int) -> tuple[pa.Table | None, bool]:
        reading = Reading(file, job.config.input, job.selection, start, end, notices)
        return _read_some(reading, most_bytes, _PAGES_READ // files if job.task.has_pages else None)

    def cut(table: pa.Table, stretches: int) -> int:
        row_bytes = table.nbytes // len(table) + 1
        return max(min(rows, _BYTES // files // row_bytes) // stretches, 1)

    if file.size > budget and not file.is_packed and not file.target:
        bounds = np.linspace(0, file.size, count + 1).astype(int).tolist()
        later = [(start, read(start, start + file.size // count, 1)[0]) for start in bounds[1:-1]]
        if any(table for _, table in later):
            for start, table in [(0, read(0, bounds[1], 1)[0]), *later]:
                if table:
                    table = table.slice(0, cut(table, count))
                    yield table, [f"{file.name}, at about {start / file.size:.0%}"] * len(table)
            return
    table, is_whole = read(0, file.size, budget)
    if not is_whole:
        notices.add(
            "Large files that can be read only from their start are sampled from their first part."
        )
    if table:
        size = cut(table, count)
        starts = np.linspace(0, max(len(table) - size, 0), count).astype(int)
        picked = np.unique(starts[:, None] + np.arange(size))
        picked = np.arange(len(table)) if len(table) <= size * count else picked
        yield table.take(picked), [f"{file.name}, row {row}" for row in picked]


def _read_some(
    reading: Reading, most_bytes: int, most_rows: int | None
) -> tuple[pa.Table | None, bool]:
    """At least the first table, and whether that was all."""
    found, size, rows = list[pa.Table](), 0, 0
    with contextlib.closing(read_file(reading)) as tables:
        for table in tables:
            if found and (size >= most_bytes or (most_rows is not None and rows >= most_rows)):
                return types.concat(found), False
            found.append(table)
            size, rows = size + table.nbytes, rows + len(table)
    return types.concat(found) if found else None, True

"""Indexes the items of test sets, and drops the rows that the index knows."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..engine import tables
from ..engine.batch import POSITION, Batch
from ..engine.checkpoint import Checkpoint
from ..engine.errors import InputError
from ..engine.exchange import buckets_of
from ..engine.findings import Findings
from ..engine.layout import load_layout
from ..engine.part import Part
from ..engine.step import PendingSteps, Step
from .runs import MIN_WORDS, RUN_WORDS, WordHashes

MAX_RUNS = 20_000_000
"""Every worker holds the index."""


@dataclass
class OverlapFigures:
    """Of one test set."""

    items: int = 0
    too_short: int = 0
    matched: int = 0
    """Rows of the input."""


class IndexFile(NamedTuple):
    """The runs of one part of a test set."""

    order: tuple[int, int]
    test_set: str
    path: str
    layout_file: str
    runs: int


class Indexed(NamedTuple):
    file: IndexFile
    findings: Findings


def index_items(
    part: Part, pending: PendingSteps, checkpoint: Checkpoint, number: int, name: str
) -> Indexed:
    """An item that is shorter than a run counts as one run."""
    batch, found = pending.load(part), []
    positions, is_judged = batch.numbers(POSITION), np.zeros(len(batch), bool)
    for words in (words for side in batch.texts for words in WordHashes.spellings_of(batch[side])):
        is_judged |= words.counts >= MIN_WORDS
        for length in range(MIN_WORDS, RUN_WORDS + 1):
            rows = np.flatnonzero(np.minimum(words.counts, RUN_WORDS) == length)
            hashes, rows = words.runs_of(rows, length)
            lengths = np.full(len(rows), length, np.int8)
            found.append(pa.table({"hash": hashes, "length": lengths, "item": positions[rows]}))
    runs = pa.concat_tables(found).sort_by("item")
    runs = runs.take(np.unique(runs["hash"].to_numpy(), return_index=True)[1])
    path = checkpoint.path(f"{part.name}.arrow")
    tables.save(path, runs)
    batch.findings.add(OverlapFigures(part.rows, part.rows - int(is_judged.sum())), name)
    file = IndexFile((number, part.index), name, path, pending.layout_file, len(runs))
    return Indexed(file, batch.findings)


def in_order(files: list[IndexFile]) -> tuple[IndexFile, ...]:
    if sum(file.runs for file in files) > MAX_RUNS:
        raise InputError(
            f"The test sets in dedup.overlap have over {MAX_RUNS:,} words. Check that none of them "
            "is training data, or take them in several runs."
        )
    return tuple(sorted(files))


class _Index:
    def __init__(self, files: tuple[IndexFile, ...]) -> None:
        runs = pa.concat_tables(tables.load(file.path) for file in files)
        # Of the items that have a run, the first is named.
        self._hashes, firsts = np.unique(runs["hash"].to_numpy(), return_index=True)
        self.items = runs["item"].to_numpy()[firsts]
        self.files = np.repeat(np.arange(len(files), dtype=np.int32), [f.runs for f in files])[
            firsts
        ]
        self._lengths = runs["length"].unique().to_pylist()
        self._may_be = np.zeros(1 << min(len(runs).bit_length() + 5, 27), bool)
        self._may_be[buckets_of(self._hashes, len(self._may_be))] = True

    def matches(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a run of the index, and for each the entry of one."""
        entries = np.full(len(batch), -1)
        for words in (
            words for side in batch.texts for words in WordHashes.spellings_of(batch[side])
        ):
            for length in self._lengths:
                hashes, rows = words.runs_like(length, self._may_be)
                places = np.searchsorted(self._hashes, hashes) % len(self._hashes)
                is_known = self._hashes[places] == hashes
                np.maximum.at(entries, rows[is_known], places[is_known])
        rows = np.flatnonzero(entries >= 0)
        return rows, entries[rows]


_index_of = functools.lru_cache(maxsize=1)(_Index)


def dropping_step() -> Step:
    """It is delivered what `in_order` gives."""
    return Step("drop overlaps", _drop_overlaps, quotes_text=True)


def _drop_overlaps(batch: Batch, files: tuple[IndexFile, ...]) -> Batch:
    index = _index_of(files)
    rows, entries = index.matches(batch)
    positions = batch.numbers(POSITION)[rows]
    for number in np.unique(index.files[entries]):
        file, is_own = files[number], index.files[entries] == number
        item_files, item_rows = load_layout(file.layout_file).places(index.items[entries[is_own]])
        own = np.searchsorted(batch.numbers(POSITION), positions[is_own])
        batch.findings.add(OverlapFigures(matched=len(own)), file.test_set)
        item = {"kept_file": item_files.dictionary_decode(), "kept_row": item_rows}
        batch = batch.drop(own, "overlap", detail=file.test_set, **item)
    return batch

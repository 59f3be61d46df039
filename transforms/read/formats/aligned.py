"""Pairs from two files whose lines match one to one."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ...engine.arrays import TEXT
from ...engine.errors import InputError
from ..advice import no_such_column
from ..columns import Selection
from ..reading import DETAIL, REASON, Reading


def read_aligned(
    reading: Reading, read: Callable[[Reading], Iterator[pa.Table]]
) -> Generator[pa.Table, None, None]:
    source, target = reading.file, reading.file.target
    assert target is not None
    if others := list(reading.selection.others):
        raise no_such_column(source.name, reading.selection, others[0], [])
    as_lines = replace(
        reading,
        options=reading.options.model_copy(update={"format": "lines"}),
        selection=Selection({"text": ()}),
        archive=None,
    )
    sides = [
        read(replace(as_lines, file=file, start=0, end=file.size)) for file in (source, target)
    ]
    pending: list[pa.Table | None] = [None, None]
    paired = 0
    while True:
        pending = [rest or next(side, None) for rest, side in zip(pending, sides, strict=True)]
        left, right = pending
        if left is None or right is None:
            break
        size = min(len(left), len(right))
        yield _side_by_side(left.slice(0, size), right.slice(0, size))
        pending, paired = [left.slice(size), right.slice(size)], paired + size
    counts = [
        paired + len(rest or ()) + sum(map(len, side))
        for rest, side in zip(pending, sides, strict=True)
    ]
    if counts[0] != counts[1]:
        raise InputError(
            f"{source.name} has {counts[0]:,} lines and {target.name} has {counts[1]:,}, so they "
            "cannot be paired line by line."
        )


def _side_by_side(source: pa.Table, target: pa.Table) -> pa.Table:
    """A pair with one unreadable side is unreadable."""
    columns = {"source": source["text"], "target": target["text"]}
    for name in (REASON, DETAIL):
        if found := [side[name] for side in (source, target) if name in side.column_names]:
            columns[name] = pc.coalesce(*found).cast(TEXT)
    return pa.table(columns)

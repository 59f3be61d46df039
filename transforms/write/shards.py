"""Groups parts into shards, and writes those and the dropped rows."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..dedup.stored import send_kept_keys
from ..engine import tables
from ..engine.arrays import TEXT, groups_by_size
from ..engine.batch import KEPT_POSITION, POSITION, TOKEN_COLUMNS, Batch
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.findings import Findings
from ..engine.layout import Layout
from ..engine.part import DroppedRows, Part
from ..engine.step import PendingSteps
from ..tokenize.figures import TokenFigures
from ..tokenize.packing import Packer
from .formats import FORMATS, parquet_sink

MIN_SHARD_BYTES = 8 << 20
MAX_SHARD_BYTES = 256 << 20
_SHARDS_WANTED = 32
_PARTS_PER_DROPPED_FILE = 16

Write = Callable[[pa.Table], None]
Extra = Callable[
    [Checkpoint, str, str | None],
    contextlib.AbstractContextManager[Callable[[pa.Table, Findings], None]],
]
"""A task's own files for a shard and its split. It sees all columns, and the dropped rows too."""


def plan_shards(sizes: Iterable[tuple[str, int, int]]) -> dict[tuple[str, int], str]:
    """(split, part index, bytes) for every part -> each part's shard."""
    ordered = sorted(sizes)
    total = sum(size for _, _, size in ordered)
    target = min(max(total // _SHARDS_WANTED, MIN_SHARD_BYTES), MAX_SHARD_BYTES)
    names = {}
    for split, group in groupby(ordered, key=lambda part: part[0]):
        parts = list(group)
        # A little under the target, or parts of just that size would pair up.
        numbers = list(groups_by_size((size for _, _, size in parts), target * 3 // 4))
        for (_, index, _), number in zip(parts, numbers, strict=True):
            names[split, index] = _shard_name(split, number, numbers[-1] + 1)
    return names


def plan_dropped(files: list[DroppedRows]) -> Iterator[tuple[str, DroppedRows]]:
    indices = sorted({file.part_index for file in files})
    numbers = {index: rank // _PARTS_PER_DROPPED_FILE for rank, index in enumerate(indices)}
    for file in files:
        yield _shard_name("dropped", numbers[file.part_index], numbers[indices[-1]] + 1), file


def _shard_name(split: str, number: int, count: int) -> str:
    return f"{split}-{number:05}-of-{count:05}"


def write_shard(
    shard: tuple[str, list[Part]],
    pending: PendingSteps,
    checkpoint: Checkpoint,
    formats: tuple[str, ...],
    new_packer: Callable[[], Packer] | None,
    extra: Extra | None,
) -> Saved:
    """Its blocks are the kept rows' keys."""
    name, parts = shard[0], sorted(shard[1], key=lambda part: part.index)
    saved, findings, split = Saved(), [Findings()], parts[0].split
    with contextlib.ExitStack() as stack:
        packer = new_packer() if new_packer else None
        of_rows, of_blocks = list[Write](), list[Write]()
        for format in (FORMATS[format] for format in formats):
            if format.sink:
                writers = of_blocks if packer and not format.takes_documents else of_rows
                writers.append(stack.enter_context(format.sink(checkpoint, name, findings[0])))
        write_extra = extra and stack.enter_context(extra(checkpoint, name, split))
        batches = ((part, batch) for part in parts for batch in pending.load_in_slices(part))
        for number, (part, batch) in enumerate(batches):
            saved.dropped += checkpoint.save_dropped(batch, part.index, f"{name}-{number}")
            whole = batch.whole_rows()
            saved.blocks += send_kept_keys(whole, checkpoint, f"{name}-{number}")
            table = _dataset_columns(batch, checkpoint.layout)
            for figures in batch.findings.each(TokenFigures).values():
                figures.own_tokens_by_split[split] = figures.tokens - figures.prefix_tokens
            batch.findings.counts["kept"][split] += len(whole)
            _write(of_rows, table)
            if packer:
                _write(of_blocks, packer.full_blocks(table, batch.findings))
            if write_extra:
                write_extra(whole.rows, batch.findings)
            findings.append(batch.findings)
        if packer and (last := packer.last_block(findings[0])):
            _write(of_blocks, last)
    saved.findings = Findings.merge(findings)
    return saved


def _write(writers: list[Write], table: pa.Table) -> None:
    for write in writers:
        write(table)


def write_dropped(
    shard: tuple[str, list[DroppedRows]], checkpoint: Checkpoint, texts: int, extra: Extra | None
) -> Findings:
    (name, files), findings = shard, Findings()
    with contextlib.ExitStack() as stack:
        write = stack.enter_context(parquet_sink(checkpoint, name, findings, "dropped"))
        write_extra = extra and stack.enter_context(extra(checkpoint, name, None))
        for _, of_a_part in groupby(sorted(files), key=lambda file: file.part_index):
            loaded = [tables.load(file.path) for file in of_a_part]
            rows = pa.concat_tables(loaded, promote_options="default").sort_by(POSITION)
            write(dropped_columns(rows, checkpoint.layout, texts))
            if write_extra:
                write_extra(rows, findings)
    return findings


def _dataset_columns(batch: Batch, layout: Layout) -> pa.Table:
    first = [name for name in (*batch.texts, "entities", *TOKEN_COLUMNS) if name in batch.visible]
    columns = {name: batch[name] for name in dict.fromkeys(first + batch.visible)}
    texts = {name: columns[name].cast(pa.string()) for name in batch.texts}
    columns |= texts | places(layout, batch.numbers(POSITION))
    return pa.table(columns, metadata=batch.metadata)


def places(layout: Layout, positions: Any) -> dict[str, Any]:
    files, rows = layout.places(positions)
    return {"source_file": files.dictionary_decode(), "source_row": rows}


def dropped_columns(rows: pa.Table, layout: Layout, texts: int) -> pa.Table:
    in_this_run = rows[KEPT_POSITION].is_valid()
    kept = places(layout, rows[KEPT_POSITION].fill_null(0).to_numpy())
    table = pa.table(
        {
            **places(layout, rows[POSITION].to_numpy()),
            **{name: rows[name] for name in ("reason", "text", "target")[: 1 + texts]},
            "kept_file": pc.if_else(in_this_run, kept["source_file"], rows["kept_file"]),
            "kept_row": pc.if_else(in_this_run, kept["source_row"], rows["kept_row"]),
            "detail": rows["detail"],
        }
    )
    return table.cast(
        pa.schema(f.with_type(pa.string()) if f.type == TEXT else f for f in table.schema)
    )

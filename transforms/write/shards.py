"""Groups parts into shards and writes them to the staging folder."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..dedup.stored import send_kept_keys
from ..engine import tables
from ..engine.arrays import TEXT, groups_by_size
from ..engine.batch import INTERNAL, KEPT_POSITION, POSITION, Batch
from ..engine.exchange import Addressed
from ..engine.findings import Findings
from ..engine.output import SHARD_NUMBERS
from ..engine.part import Part
from ..engine.receipts import CountedFile, staged_file
from ..engine.workspace import Workspace
from .tfrecord import write_examples

MIN_SHARD_BYTES = 8 << 20
MAX_SHARD_BYTES = 256 << 20
_SHARDS_WANTED = 32
_PARTS_PER_DROPPED_FILE = 16
TOKEN_COLUMNS = ("input_ids", "attention_mask", "labels")

Sink = Callable[
    [Workspace, str, Findings], contextlib.AbstractContextManager[Callable[[pa.Table], None]]
]
"""Opens a shard, given its name, and gives the function that writes a table to it."""
Reshape = Callable[[pa.Table, Findings], pa.Table]
Extra = Callable[
    [Workspace, str, str | None],
    contextlib.AbstractContextManager[Callable[[pa.Table, Findings], None]],
]
"""A task's own files for a shard and its split. It sees all columns, and the dropped rows too."""


class Written(NamedTuple):
    findings: Findings
    keys: Addressed


def plan_shards(sizes: Iterable[tuple[str | None, int, int]]) -> dict[tuple[str | None, int], str]:
    """(split, part index, bytes) for every part -> each part's shard. No split is the dropped rows."""
    ordered = sorted(sizes, key=lambda part: (part[0] or "", part[1]))
    total = sum(size for _, _, size in ordered)
    target = min(max(total // _SHARDS_WANTED, MIN_SHARD_BYTES), MAX_SHARD_BYTES)
    names = {}
    for split, group in groupby(ordered, key=lambda part: part[0]):
        parts = list(group)
        # A little under the target, or parts of just that size would pair up.
        limit = target * 3 // 4 if split else _PARTS_PER_DROPPED_FILE
        numbers = list(groups_by_size((size if split else 1 for _, _, size in parts), limit))
        for (_, index, _), number in zip(parts, numbers, strict=True):
            names[split, index] = f"{split or 'dropped'}-{number:05}-of-{numbers[-1] + 1:05}"
    return names


def write_shard(
    shard: tuple[tuple[bool, str], list[Part]],
    formats: tuple[str, ...],
    reshape: Reshape | None,
    extra: Extra | None,
) -> Written:
    (_, name), parts = shard
    parts = sorted(parts, key=lambda part: part.index)
    workspace, split = parts[0].workspace, parts[0].split
    sinks = (
        [SINKS[format] for format in formats]
        if split
        else [partial(parquet_sink, folder="dropped")]
    )
    findings, keys = [Findings()], []
    with contextlib.ExitStack() as stack:
        writers = [stack.enter_context(sink(workspace, name, findings[0])) for sink in sinks]
        write_extra = extra and stack.enter_context(extra(workspace, name, split))
        for number, batch in enumerate(batch for part in parts for batch in _batches(part)):
            if split is None:
                table = _dropped_columns(batch.rows, parts[0])
            else:
                keys += send_kept_keys(batch, workspace, f"{name}-{number}")
                table = _dataset_columns(batch, workspace)
                table = reshape(table, batch.findings) if reshape else table
                counts = batch.findings.counts
                tokens = {text: counts[f"tokens {text}"]["tokens"] for text in batch.texts}
                batch.findings.count(f"tokens in {split}", tokens)
                batch.findings.count("kept", {split: len(batch)})
            for write in writers:
                write(table)
            if write_extra:
                write_extra(batch.rows, batch.findings)
            findings.append(batch.findings)
    return Written(Findings.merge(findings), keys)


def _batches(part: Part) -> Iterator[Batch]:
    if part.split is not None:
        yield from part.load_in_slices()
        part.release()
    else:
        yield Batch(pa.concat_tables(map(tables.load, part.dropped)).sort_by(POSITION))


def _dataset_columns(batch: Batch, workspace: Workspace) -> pa.Table:
    names = [name for name in batch.rows.column_names if not name.startswith(INTERNAL)]
    first = [name for name in (*batch.texts, "entities", *TOKEN_COLUMNS) if name in names]
    columns = {name: batch[name] for name in dict.fromkeys(first + names)}
    texts = {name: columns[name].cast(pa.string()) for name in batch.texts}
    return pa.table(columns | texts | _places(workspace, batch.numbers(POSITION)))


def _places(workspace: Workspace, positions: Any) -> dict[str, Any]:
    files, rows = workspace.layout.places(positions)
    return {"source_file": files.dictionary_decode(), "source_row": rows}


@contextlib.contextmanager
def parquet_sink(
    workspace: Workspace, name: str, findings: Findings, folder: str = "data"
) -> Iterator[Callable[[pa.Table], None]]:
    with staged_file(workspace, f"{folder}/{name}.parquet", findings) as file:
        writers: list[pq.ParquetWriter] = []

        def write(table: pa.Table) -> None:
            if not writers:
                writers.append(_parquet_writer(file, table.schema))
            writers[0].write_table(table)
            file.rows += len(table)

        yield write
        writers[0].close()


def _parquet_writer(file: CountedFile, schema: pa.Schema) -> pq.ParquetWriter:
    repeats = [
        name for name in schema.names if name not in ("text", "source", "target", "source_row")
    ]
    paths = [f"{name}.list.element" if name in TOKEN_COLUMNS else name for name in repeats]
    # On text, zstd is both faster and a quarter smaller than Snappy.
    return pq.ParquetWriter(
        file, schema, compression="zstd", use_dictionary=paths, write_statistics=False
    )


@contextlib.contextmanager
def tfrecord_sink(
    workspace: Workspace, name: str, findings: Findings
) -> Iterator[Callable[[pa.Table], None]]:
    with staged_file(workspace, f"tfrecord/{name}.tfrecord", findings) as file:

        def write(table: pa.Table) -> None:
            write_examples(file, table)
            file.rows += len(table)

        yield write


SINKS: dict[str, Sink] = {"parquet": parquet_sink, "tfrecord": tfrecord_sink}
_FILES = {
    "parquet": "data/{split}-{numbers}.parquet",
    "tfrecord": "tfrecord/{split}-{numbers}.tfrecord",
    "spacy": "spacy/{split}/{split}-{numbers}.spacy",
}
DROPPED_FILES = f"dropped/dropped-{SHARD_NUMBERS}.parquet"


def shard_files(format: str, split: str) -> str:
    """A glob of a split's files within the output."""
    return _FILES[format].format(split=split, numbers=SHARD_NUMBERS)


def _dropped_columns(rows: pa.Table, part: Part) -> pa.Table:
    in_this_run = rows[KEPT_POSITION].is_valid()
    kept = _places(part.workspace, rows[KEPT_POSITION].fill_null(0).to_numpy())
    table = pa.table(
        {
            **_places(part.workspace, rows[POSITION].to_numpy()),
            **{name: rows[name] for name in ("reason", "text", "target")[: 1 + len(part.texts)]},
            "kept_file": pc.if_else(in_this_run, kept["source_file"], rows["kept_file"]),
            "kept_row": pc.if_else(in_this_run, kept["source_row"], rows["kept_row"]),
            "detail": rows["detail"],
        }
    )
    return table.cast(
        pa.schema(f.with_type(pa.string()) if f.type == TEXT else f for f in table.schema)
    )

"""The formats in which shards are written."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ..engine.batch import TOKEN_COLUMNS
from ..engine.checkpoint import Checkpoint
from ..engine.findings import Findings
from ..engine.output import SHARD_NUMBERS
from ..engine.receipts import CountedFile, staged_file
from .feature_spec import note_features
from .megatron import megatron_sink
from .text_formats import as_csv, as_json_lines
from .tfrecord import write_examples

Sink = Callable[
    [Checkpoint, str, Findings], contextlib.AbstractContextManager[Callable[[pa.Table], None]]
]
"""Opens a shard, given its name, and gives the function that writes a table to it."""


@contextlib.contextmanager
def parquet_sink(
    checkpoint: Checkpoint, name: str, findings: Findings, folder: str = "data"
) -> Iterator[Callable[[pa.Table], None]]:
    with staged_file(checkpoint, f"{folder}/{name}.parquet", findings) as file:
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
        name
        for name in schema.names
        if name not in ("text", "text_pair", "source", "target", "source_row")
    ]
    paths = [f"{name}.list.element" if name in TOKEN_COLUMNS else name for name in repeats]
    # On text, zstd is both faster and a quarter smaller than Snappy.
    return pq.ParquetWriter(
        file, schema, compression="zstd", use_dictionary=paths, write_statistics=False
    )


@contextlib.contextmanager
def _plain_sink(
    format: str,
    write_table: Callable[[CountedFile, pa.Table, Findings], object],
    checkpoint: Checkpoint,
    name: str,
    findings: Findings,
) -> Iterator[Callable[[pa.Table], None]]:
    """For a format whose tables simply follow each other."""
    with staged_file(checkpoint, f"{format}/{name}.{format}", findings) as file:

        def write(table: pa.Table) -> None:
            write_table(file, table, findings)
            file.rows += len(table)

        yield write


def _write_tfrecord(file: CountedFile, table: pa.Table, findings: Findings) -> None:
    write_examples(file, table)
    note_features(table, findings)


def _write_jsonl(file: CountedFile, table: pa.Table, _: Findings) -> None:
    file.write(as_json_lines(table))


def _write_csv(file: CountedFile, table: pa.Table, _: Findings) -> None:
    file.write(as_csv(table, has_header=not file.tell()))


class Format(NamedTuple):
    files: str
    """A split's files within the output."""
    sink: Sink | None
    """None where a task writes them itself."""
    takes_documents: bool = False
    """Whether it gets the rows as they are before packing."""
    index_files: str | None = None
    """Like `files`, where each has a second one."""


FORMATS = {
    "parquet": Format("data/{split}-{numbers}.parquet", parquet_sink),
    "tfrecord": Format(
        "tfrecord/{split}-{numbers}.tfrecord", partial(_plain_sink, "tfrecord", _write_tfrecord)
    ),
    "jsonl": Format("jsonl/{split}-{numbers}.jsonl", partial(_plain_sink, "jsonl", _write_jsonl)),
    "csv": Format("csv/{split}-{numbers}.csv", partial(_plain_sink, "csv", _write_csv)),
    "megatron": Format(
        "megatron/{split}-{numbers}.bin",
        megatron_sink,
        takes_documents=True,
        index_files="megatron/{split}-{numbers}.idx",
    ),
    "spacy": Format("spacy/{split}/{split}-{numbers}.spacy", None),
}
DROPPED_FILES = f"dropped/dropped-{SHARD_NUMBERS}.parquet"


def shard_files(format: str, split: str) -> str:
    """A glob of a split's files within the output."""
    return FORMATS[format].files.format(split=split, numbers=SHARD_NUMBERS)


def all_shard_files(format: str, split: str) -> list[str]:
    patterns = filter(None, (FORMATS[format].files, FORMATS[format].index_files))
    return [pattern.format(split=split, numbers=SHARD_NUMBERS) for pattern in patterns]

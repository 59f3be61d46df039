"""The `keys/` folder of an output: the kept rows' keys, by bucket, for later runs."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..engine import exchange, storage, tables
from ..engine.batch import POSITION, Batch
from ..engine.checkpoint import Checkpoint
from ..engine.errors import InputError
from ..engine.exchange import Addressed, Block
from ..engine.findings import Findings
from ..engine.output import SHARD_NUMBERS
from ..engine.receipts import staged_file
from .keys import KEY_HIGH, KEY_LOW, KEY_VERSION, can_be_compared

INDEX = "index.json"
KEY_COLUMNS = ["key_high", "key_low", "source_file", "source_row"]
KEY_FILES = (f"keys/{INDEX}", f"keys/keys-{SHARD_NUMBERS}.parquet")


def send_kept_keys(batch: Batch, checkpoint: Checkpoint, name: str) -> Addressed:
    has_key = (batch.numbers(KEY_HIGH) | batch.numbers(KEY_LOW)) != 0
    table = batch.rows.select([KEY_HIGH, KEY_LOW, POSITION]).filter(has_key)
    numbers = exchange.buckets_of(batch.numbers(KEY_HIGH)[has_key], checkpoint.layout.buckets)
    return exchange.scatter(table, numbers, checkpoint, f"kept-keys-{name}")


def write_bucket(bucket: tuple[int, list[Block]], checkpoint: Checkpoint) -> Findings:
    (number, blocks), findings = bucket, Findings()
    keys = exchange.gather(blocks).sort_by(POSITION)
    files, rows = checkpoint.layout.places(keys[POSITION].to_numpy())
    table = pa.table([keys[KEY_HIGH], keys[KEY_LOW], files, rows], KEY_COLUMNS)
    name = f"keys/{_file_name(number, checkpoint.layout.buckets)}"
    with staged_file(checkpoint, name, findings) as file:
        pq.write_table(
            table, file, compression="none", use_dictionary=["source_file"], store_schema=False,
            column_encoding={"source_row": "DELTA_BINARY_PACKED"}, write_statistics=False,
        )  # fmt: skip
        file.rows = len(table)
    return findings


def write_index(written: Findings, checkpoint: Checkpoint, recipe: dict[str, Any]) -> Findings:
    buckets = checkpoint.layout.buckets
    filled = [n for n in range(buckets) if f"keys/{_file_name(n, buckets)}" in written.receipts]
    index = {"recipe": recipe, "buckets": buckets, "filled": filled}
    storage.write(checkpoint.output_path(f"keys/{INDEX}"), json.dumps(index).encode())
    return written


def _file_name(bucket: int, buckets: int) -> str:
    return f"keys-{bucket:05}-of-{buckets:05}.parquet"


@dataclass(frozen=True)
class StoredKeys:
    name: str
    """What a dropped row names as the holder of its match."""
    folder: str
    buckets: int
    empty: frozenset[int]
    stamp: str
    """Of the index, which is written anew with the keys."""
    is_outdated: bool = False
    """Whether an earlier version made them. Only their high halves can then be compared."""
    renewed: tuple[str, ...] = ()
    """Work files with today's keys of the outdated rows that today's rules would change."""
    test_set_rows: int | None = None
    """Set where the keys are a test set's, and not an earlier output's."""

    @staticmethod
    def open(name: str, folder: str, recipe: dict[str, Any]) -> "StoredKeys":
        present = {entry.path.rpartition("/")[2]: entry for entry in storage.files_below(folder)}
        index = json.loads(storage.read(f"{folder}/{INDEX}"))
        if not can_be_compared(index["recipe"], recipe):
            raise InputError(
                f"The keys of {name} were made by another recipe and would not match.\n"
                f"There: {json.dumps(index['recipe'])}\nHere:  {json.dumps(recipe)}\n"
                f"Use the same task and `clean` settings, or name {name}/data in dedup.against."
            )
        if missing := {_file_name(n, index["buckets"]) for n in index["filled"]} - present.keys():
            raise InputError(f"{folder} lacks {min(missing)}. Run that job again.")
        empty = frozenset(range(index["buckets"])) - frozenset(index["filled"])
        is_outdated = index["recipe"]["version"] < KEY_VERSION
        return StoredKeys(name, folder, index["buckets"], empty, present[INDEX].stamp, is_outdated)

    def read(self, bucket: int, buckets: int) -> Iterator[pa.Table]:
        """The files that overlap another run's bucket. Both counts are powers of two."""
        first = bucket * self.buckets // buckets
        for own in range(first, max(first + 1, (bucket + 1) * self.buckets // buckets)):
            if own not in self.empty:
                content = storage.read(f"{self.folder}/{_file_name(own, self.buckets)}")
                file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=["source_file"])
                table = file.read(use_threads=False)
                yield table.drop_columns("key_low") if self.is_outdated else table
        yield from map(tables.load, self.renewed)
        # A test set's keys are this run's own, and a replayed step may write them again.
        if (
            self.test_set_rows is None
            and storage.entry(f"{self.folder}/{INDEX}").stamp != self.stamp
        ):
            raise storage.has_changed(self.folder)

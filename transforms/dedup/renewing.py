"""Makes today's keys for an output of an earlier version, from the cleaned texts that it holds.

Most of its texts stay as they are under today's rules, and their stored keys still match.
"""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from ..clean.cleaner import cleaner_for
from ..clean.options import CleanOptions, Masks
from ..engine import storage, tables
from ..engine.arrays import series
from ..engine.batch import Batch
from ..engine.checkpoint import Checkpoint
from ..engine.errors import InputError
from .keys import KEY_HIGH, KEY_LOW, add_keys
from .stored import KEY_COLUMNS, StoredKeys

_PLACE = KEY_COLUMNS[2:]


@dataclass(frozen=True)
class OldShard:
    index: int
    output: int
    """The number of its output among those of `dedup.against`."""
    file: storage.Entry


def old_shards(outputs: list[StoredKeys]) -> list[OldShard]:
    files = [
        (number, file)
        for number, keys in enumerate(outputs)
        if keys.is_outdated
        for file in storage.match(keys.folder.removesuffix("/keys"), "data/*.parquet")
    ]
    return [OldShard(index, *found) for index, found in enumerate(files)]


def renew_keys(
    shard: OldShard, checkpoint: Checkpoint, clean: CleanOptions, texts: tuple[str, ...]
) -> list[tuple[int, str]]:
    """The output's number and the file of its new keys, unless there are none."""
    # Its links may have been kept or masked, and its patterns have had their one turn.
    then = {"links": "keep", "masks": Masks(), "patterns": (), "whitespace": True}
    clean = clean.model_copy(update=then)
    with storage.open_file(shard.file) as opened:
        try:
            file = pq.ParquetFile(opened)
            if not {*texts, *_PLACE} <= set(file.schema_arrow.names):  # As packed blocks.
                return []
            batches = file.iter_batches(columns=[*texts, *_PLACE], use_threads=False)
            found = [_changed_keys(rows, clean, texts) for rows in batches]
        except (pa.ArrowInvalid, OSError) as error:
            raise InputError(
                f"{shard.file.path} in dedup.against cannot be read: {error}\n"
                "Restore it, or remove it to go by the folder's keys alone."
            ) from None
    if not any(map(len, found)):
        return []
    path = checkpoint.path(f"{shard.index}.arrow")
    tables.save(path, pa.concat_tables(found))
    return [(shard.output, path)]


def _changed_keys(rows: pa.RecordBatch, clean: CleanOptions, texts: tuple[str, ...]) -> pa.Table:
    old = [series(rows[name]) for name in texts]
    new = [cleaner_for(clean)(side) for side in old]
    is_changed = (old[0] != new[0]) | (old[-1] != new[-1])
    changed = pa.table([side.filter(is_changed).to_arrow() for side in new], texts)
    keyed, places = add_keys(Batch(changed, texts), clean), rows.filter(is_changed.to_arrow())
    return pa.table([keyed[KEY_HIGH], keyed[KEY_LOW], *(places[n] for n in _PLACE)], KEY_COLUMNS)

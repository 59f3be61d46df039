"""Checks the staged files against what the workers counted, and lists them for the manifest."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...transforms.engine import storage
from ...transforms.engine.errors import DamagedWork
from ...transforms.engine.findings import Receipt
from ...transforms.engine.output import MANIFEST


def take_inventory(staged: str, receipts: dict[str, Receipt]) -> dict[str, Any]:
    """The manifest's `files` and `checksums`. Only small files have no receipt, and are read."""
    found = {entry.path[len(staged) + 1 :]: entry for entry in storage.files_below(staged)}
    sizes = {
        name: entry.size
        for name, entry in sorted(found.items())
        if name != MANIFEST and f"/{storage.PARTIAL}" not in f"/{name}"
    }
    if lost := receipts.keys() - sizes.keys():
        raise _unlike_what_was_written(min(lost), "is gone")

    def checked(name: str) -> str:
        receipt = receipts.get(name)
        if receipt is None:
            return storage.checksum_of(found[name])
        if sizes[name] != receipt.size:
            raise _unlike_what_was_written(name, f"has {sizes[name]:,} of {receipt.size:,} bytes")
        if name.endswith(".parquet") and (rows := _rows_in(found[name])) != receipt.rows:
            raise _unlike_what_was_written(name, f"has {rows:,} of {receipt.rows:,} rows")
        return receipt.checksum

    checksums = dict(zip(sizes, storage.each(staged, checked, sizes), strict=True))
    return {"files": sizes, "checksums": checksums}


def _rows_in(entry: storage.Entry) -> int:
    with storage.open_file(entry) as file:
        try:
            return int(pq.read_metadata(file).num_rows)
        except pa.ArrowInvalid:
            return 0


def _unlike_what_was_written(name: str, fault: str) -> DamagedWork:
    return DamagedWork(
        f"The new {name} {fault}, so nothing was published. Something changed it in the work "
        "folder, or the storage lost data. Run the same command again."
    )

"""Rows that a program passes to `run`. They become one file, which is read like any other."""

import json
import shutil
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ...transforms.engine import storage
from ...transforms.read.files import InputFile
from ...transforms.read.in_memory import records_of, table_of
from ..config import Config
from .choice import task_for

NAME = "data"
_ROWS_AT_ONCE = 5000


def save(data: Any, config: Config, folder: str) -> InputFile:
    text_column = next(iter(config.input.text_column), "text")
    # Annotations can hold lists of mixed values, which no table can. A Dataset has its class names.
    as_records = task_for(config).annotated_text and not hasattr(data, "features")
    path = f"{folder}/{NAME}.{'jsonl' if as_records else 'arrow'}"
    with storage.create(path) as file:
        if as_records:
            for record in records_of(data, text_column):
                file.write(json.dumps(dict(record), default=_plain).encode() + b"\n")
        else:
            table = table_of(data, text_column)
            with pa.ipc.new_file(file, table.schema) as writer:
                writer.write_table(table, _ROWS_AT_ONCE)
    entry = storage.entry(path)
    return InputFile(path, NAME, entry.size, entry.stamp, storage.checksum_of(entry))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def copy(file: InputFile, folder: str) -> InputFile:
    """To where a cluster's workers can read it."""
    path = f"{folder}/{NAME}{file.suffix}"
    with storage.open_file(file.path) as source, storage.create(path) as target:
        shutil.copyfileobj(source, target)
    return replace(file, path=path, stamp=storage.entry(path).stamp)

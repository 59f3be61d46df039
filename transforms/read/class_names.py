"""Finds the classes that a column's numbers stand for, in files that `datasets` has written."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..engine import storage
from ..engine.errors import InputError
from .columns import find_any
from .files import FORMAT_BY_ENDING, InputFile
from .formats.columnar import open_arrow
from .unpacking import DAMAGE, open_unpacked

METADATA_KEY = "huggingface"


def declared_classes(files: list[InputFile], columns: tuple[str, ...]) -> tuple[str, ...]:
    """For the first of the columns that a file has. Empty where no file names any."""
    typed = [file for file in files if FORMAT_BY_ENDING.get(file.suffix) in ("parquet", "arrow")]
    found = storage.each(files[0].path, lambda file: _classes_in(file, columns), typed)
    by_classes = {classes: file.name for classes, file in zip(found, typed, strict=True) if classes}
    if len(by_classes) > 1:
        first, second, *_ = by_classes.values()
        raise InputError(
            f"{first} and {second} number their classes differently. Run each by itself."
        )
    return next(iter(by_classes), ())


def _classes_in(file: InputFile, columns: tuple[str, ...]) -> tuple[str, ...]:
    try:
        metadata = _schema_of(file).metadata or {}
        features = json.loads(metadata[METADATA_KEY.encode()])["info"]["features"]
        feature: Any = features[find_any(columns, list(features))]
        return tuple(map(str, feature.get("feature", feature)["names"]))
    except (KeyError, TypeError, AttributeError, ValueError, OSError, *DAMAGE):
        return ()  # If the file is damaged, its reader says so.


def _schema_of(file: InputFile) -> pa.Schema:
    with open_unpacked(file) as source:
        source = pa.BufferReader(source.read()) if file.is_packed else source
        if FORMAT_BY_ENDING[file.suffix] == "parquet":
            return pq.read_schema(source)
        return open_arrow(source).schema

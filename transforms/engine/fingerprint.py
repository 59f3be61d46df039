"""Short names for values and for code, by which finished work is known again."""

import dataclasses
import functools
import hashlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import BaseModel

_LIBRARIES = (
    "corpusmill", "emoji", "ftfy", "numpy", "phonenumbers", "polars", "pyarrow", "python-calamine",
    "python-stdnum", "regex", "tlds", "tokenizers", "transformers",
)  # fmt: skip


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, default=_described).encode()).hexdigest()[:24]


def _described(value: Any) -> Any:
    """A function counts by its name. Its code is covered by `code_fingerprint`."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, pa.DataType):
        return str(value)
    return f"{value.__module__}:{value.__qualname__}"


@functools.cache
def code_fingerprint() -> str:
    """Of the stages' own source, which in a checkout changes with no new version, and their libraries."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    source = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return fingerprint(source, *map(version, _LIBRARIES))

"""The names by which an output folder is known."""

import json
from typing import Any

from . import storage

MANIFEST = "manifest.json"
WORK_FOLDER = ".corpusmill-work"
JOURNAL = f"{WORK_FOLDER}/journal.json"
"""Is there only while one dataset takes another's place."""
LEASE = ".corpusmill-lock"
CARD = "README.md"
LABELS_FILE = "labels.json"
REPORT = "report.html"
FORMAT_VERSION = 1
SHARD_NUMBERS = "[0-9]*-of-[0-9]*"
"""In a glob, the end of any shard's name."""


def read_manifest(folder: str) -> dict[str, Any] | None:
    """None unless corpusmill finished writing this folder."""
    path = f"{folder}/{MANIFEST}"
    try:
        manifest = json.loads(storage.read(path)) if storage.is_file(path) else None
    except ValueError:
        return None
    versions = manifest.get("versions") if isinstance(manifest, dict) else None
    return manifest if isinstance(versions, dict) and "corpusmill" in versions else None


def is_output_marker(path: str) -> str | None:
    """The output folder, finished or not, that this file gives away."""
    if f"/{WORK_FOLDER}/" in path:
        return path.partition(f"/{WORK_FOLDER}/")[0]
    folder = path.removesuffix(f"/{MANIFEST}")
    return folder if folder != path and read_manifest(folder) else None

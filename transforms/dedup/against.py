"""Sorts the entries of `dedup.against` into earlier outputs and plain test sets."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from ..core import storage
from ..core.output import WORK_FOLDER
from ..read.files import InputFile, list_files
from .stored import INDEX, StoredKeys


@dataclass
class Against:
    outputs: list[StoredKeys] = field(default_factory=list)
    test_sets: dict[str, list[InputFile]] = field(default_factory=dict)

    def stamps(self) -> list[Any]:
        """Changes whenever one of them does."""
        indices = [storage.entry(f"{keys.folder}/{INDEX}") for keys in self.outputs]
        files = [file for files in self.test_sets.values() for file in files]
        return [(file.path, file.size, file.stamp) for file in (*indices, *files)]  # type: ignore[attr-defined]


def resolve(paths: Iterable[str], recipe: dict[str, Any], output: str | None = None) -> Against:
    """The run's own `output` is passed over, so that a glob of all days can be given each day."""
    against = Against()
    for given in paths:
        path = storage.absolute(given)
        if path == output:
            continue
        folders = _output_folders(path)
        against.outputs += [
            StoredKeys.open(folder, f"{folder}/keys", recipe)
            for folder in folders
            if folder != output
        ]
        if not folders and not _could_match(path, output):
            against.test_sets[given] = list_files([given], output).files
    return against


def _output_folders(path: str) -> list[str]:
    suffix = f"/keys/{INDEX}"
    if storage.is_file(path + suffix):
        return [path]
    found = storage.match(path + suffix) or storage.match(f"{glob.escape(path)}/*{suffix}")
    return sorted(e.path.removesuffix(suffix) for e in found if f"/{WORK_FOLDER}/" not in e.path)


def _could_match(path: str, output: str | None) -> bool:
    """On the first day, a glob of all days, or the folder that holds them, has nothing in it."""
    return output is not None and (fnmatchcase(output, path) or output.rpartition("/")[0] == path)

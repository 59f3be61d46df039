"""Sorts the entries of `dedup.against` into earlier outputs and plain test sets."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from ..core import storage
from ..core.errors import InputError
from ..core.output import WORK_FOLDER
from ..read.columns import Selection
from ..read.files import InputFile, list_files
from ..read.options import InputOptions
from ..read.sources import probe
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
        if folders != [path] and (files := _plain_files(given, folders, output)):
            against.test_sets[given] = files
    return against


def _plain_files(given: str, folders: list[str], output: str | None) -> list[InputFile]:
    try:
        files = list_files([given], output).files
    except InputError:
        if folders or _could_match(storage.absolute(given), output):
            return []
        raise
    outputs = tuple(f"{folder}/" for folder in folders)
    return [file for file in files if not file.path.startswith(outputs)]


def _output_folders(path: str) -> list[str]:
    suffix = f"/keys/{INDEX}"
    if storage.is_file(path + suffix):
        return [path]
    found = storage.match(path + suffix) or storage.match(f"{glob.escape(path)}/*{suffix}")
    return sorted(e.path.removesuffix(suffix) for e in found if f"/{WORK_FOLDER}/" not in e.path)


def _could_match(path: str, output: str | None) -> bool:
    """On the first day, a glob of all days, or the folder that holds them, has nothing in it."""
    return output is not None and (fnmatchcase(output, path) or output.rpartition("/")[0] == path)


def how_to_read(
    files: list[InputFile], options: InputOptions, selection: Selection
) -> tuple[InputOptions, Selection]:
    """A test set is read like the input if it has the input's form, and else with the defaults."""
    texts_only = Selection(selection.texts, adapt=selection.adapt)
    try:
        probe(files, options, texts_only)
    except InputError:
        options = InputOptions(paths=options.paths)
        texts_only = Selection(dict.fromkeys(selection.texts))
        probe(files, options, texts_only)
    return options, texts_only

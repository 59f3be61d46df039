"""Sorts the entries of `dedup.against` into earlier outputs and test sets."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from ..engine import storage
from ..engine.errors import CorpusmillError
from ..engine.output import JOURNAL, WORK_FOLDER
from ..read.columns import Selection
from ..read.files import InputFile, NothingFound, list_files
from ..read.options import InputOptions
from .held_out import Corpus, HeldOut, plan_readings
from .stored import INDEX, StoredKeys


@dataclass
class Against:
    texts: tuple[str, ...]
    """The names of the run's text columns, which its earlier outputs have too."""
    outputs: list[StoredKeys] = field(default_factory=list)
    test_sets: list[HeldOut] = field(default_factory=list)

    @property
    def files(self) -> list[InputFile]:
        return [file for test_set in self.test_sets for file in test_set.files]

    def stamps(self) -> list[Any]:
        """Changes whenever one of them does."""
        outputs = [(keys.folder, keys.stamp) for keys in self.outputs]
        return [*outputs, *((file.path, file.size, file.stamp) for file in self.files)]


def resolve(
    entries: Iterable[str | InputOptions],
    corpus: Corpus,
    recipe: dict[str, Any],
    output: str | None,
) -> Against:
    """The run's own `output` is passed over, so that a glob of all days can be given each day."""
    against = Against(tuple(Selection.of(corpus.options, pairs=corpus.has_pairs).texts))
    own = output and storage.real(output)
    for entry in _each_once(entries):
        if isinstance(entry, InputOptions):
            files = list_files(entry.all_paths, output, entry.has_documents).files
            against.test_sets += plan_readings(", ".join(entry.all_paths), files, corpus, entry)
            continue
        path = storage.absolute(entry)
        if storage.real(path) == own:
            continue
        for folder in _folders_with(path, JOURNAL):
            if storage.real(folder) != own:
                raise CorpusmillError(
                    f"{folder} in dedup.against is half published. Wait for its run, or, if that "
                    "was stopped, run it again."
                )
        folders = _folders_with(path, f"keys/{INDEX}")
        others = [folder for folder in folders if storage.real(folder) != own]
        against.outputs += storage.each(
            path, lambda f: StoredKeys.open(f, f"{f}/keys", recipe), others
        )
        if folders != [path]:
            against.test_sets += plan_readings(entry, _plain_files(entry, folders, output), corpus)
    return against


def overlap_sets(
    entries: Iterable[str | InputOptions], corpus: Corpus, output: str | None
) -> list[HeldOut]:
    """For `dedup.overlap`. Its items are rows, also where the input has a document a file."""
    if corpus.options.has_documents:
        corpus = corpus._replace(options=corpus.options.model_copy(update={"format": None}))
    test_sets, corpus = [], corpus._replace(key="dedup.overlap")
    for entry in _each_once(entries):
        paths, own = ((entry,), None) if isinstance(entry, str) else (entry.all_paths, entry)
        files = list_files(paths, output, bool(own and own.has_documents)).files
        test_sets += plan_readings(", ".join(paths), files, corpus, own)
    return test_sets


def _each_once(entries: Iterable[str | InputOptions]) -> Iterable[str | InputOptions]:
    return {repr(entry): entry for entry in entries}.values()


def _plain_files(given: str, folders: list[str], output: str | None) -> list[InputFile]:
    try:
        files = list_files([given], output).files
    except NothingFound:
        if folders or (output and _could_match(given, output)):
            return []
        raise
    outputs = tuple(f"{folder}/" for folder in folders)
    return [file for file in files if not file.path.startswith(outputs)]


def _folders_with(path: str, name: str) -> list[str]:
    """`path` is such a folder, a glob of them, or the folder that holds them."""
    if storage.is_file(f"{path}/{name}"):
        return [path]
    root, pattern = storage.split_glob(path)
    found = storage.match(root, f"{pattern or '*'}/{name}")
    folders = (entry.path.removesuffix(f"/{name}") for entry in found)
    return sorted(folder for folder in folders if f"/{WORK_FOLDER}/" not in folder)


def _could_match(given: str, output: str) -> bool:
    """On the first day, a glob of all days, or the folder that holds them, has nothing in it."""
    path, output = storage.real(given), storage.real(output)
    return fnmatchcase(output, path) or output.rpartition("/")[0] == path

"""Puts a new dataset in an old one's place, so that one of them can always be made whole.

Both lie complete in the work folder before the first file is touched, and a journal says so. After
an error the old one is put back. After a kill, the next run finds the journal and goes on.
"""

import json
from dataclasses import asdict, dataclass
from typing import Any

from ...transforms.engine import storage
from ...transforms.engine.errors import CorpusmillError
from ...transforms.engine.output import CARD, JOURNAL, MANIFEST
from . import ownership
from .lock import Lock

_UNAVAILABLE_CARD = """---
configs:
- config_name: default
  data_files: unavailable-while-corpusmill-publishes.parquet
---

corpusmill is publishing a dataset here. If it was stopped, run the same command again.
"""
"""Makes `datasets.load_dataset` fail, which with no card would load whatever shards it finds."""


@dataclass(frozen=True)
class Replacement:
    folder: str
    work: str
    """Within `folder`. It has the new dataset in `output`, and a copy of the old one in `old`."""
    new: dict[str, Any]
    """The new manifest."""
    old: dict[str, str]
    """Each old file's stamp, by which a file that is still untouched is known."""

    @staticmethod
    def begin(folder: str, root: str, manifest: dict[str, Any], own: set[str]) -> "Replacement":
        """`root` is the run's work folder, and `own` are the files of the old dataset."""
        storage.write(f"{root}/output/{MANIFEST}", json.dumps(manifest, indent=1).encode())
        storage.write(f"{root}/{CARD}", _UNAVAILABLE_CARD.encode())
        present = sorted(own.intersection(ownership.entries_near(folder, own)))
        storage.copy_files(folder, f"{root}/old", present, root)
        found = ownership.entries_near(folder, present)
        stamps = {name: found[name].stamp for name in present}
        replacement = Replacement(folder, root[len(folder) + 1 :], manifest, stamps)
        journal = asdict(replacement)
        del journal["folder"]  # It may be moved before the next run.
        storage.write(f"{folder}/{JOURNAL}", json.dumps(journal).encode())
        return replacement

    @staticmethod
    def from_journal(folder: str) -> "Replacement":
        replacement = Replacement(folder, **json.loads(storage.read(f"{folder}/{JOURNAL}")))
        replacement._refuse_files_made_since()
        return replacement

    def finish(self, lock: Lock) -> None:
        new = ownership.listed_files(self.new)
        try:
            if self.old:
                staged = (f"{self._root}/output/{name}" for name in sorted(new))
                storage.flush([*staged, f"{self.folder}/{JOURNAL}"])
            self._install("output", new, self.old.keys() - new, lock)
        except BaseException as failure:
            with storage.buckets().requests.tidying_up(failure):
                self._undo(lock)
            raise
        storage.remove_files(self.folder, [JOURNAL])

    def _undo(self, lock: Lock) -> None:
        new = ownership.listed_files(self.new)
        found = ownership.entries_near(self.folder, [*self.old, *new])
        stamps = {name: entry.stamp for name, entry in found.items()}
        touched = {name for name, stamp in self.old.items() if stamps.get(name) != stamp}
        self._install("old", touched, new.intersection(found) - self.old.keys(), lock)
        # A request that got no answer may still arrive. The next run then puts things right.
        if not storage.buckets().requests.has_writes_in_doubt:
            storage.remove_files(self.folder, [JOURNAL])

    def _install(self, version: str, wanted: set[str], unwanted: set[str], lock: Lock) -> None:
        """Readers go by the manifest or the card, so both are out of use while the rest changes."""
        source, markers = f"{self._root}/{version}", [CARD, MANIFEST]
        lock.confirm()
        if (wanted | unwanted).difference(markers):
            storage.remove_files(self.folder, [MANIFEST])
            self._copy(self._root, [CARD])
            storage.remove_files(self.folder, sorted(unwanted.difference(markers)))
            self._copy(source, sorted(wanted.difference(markers)))
            self._check_copies(source, wanted.difference(markers))
            lock.confirm()
            wanted, unwanted = wanted | (self.old.keys() & markers), unwanted | {CARD}
        for name in markers:
            if name in wanted:
                self._copy(source, [name])
            elif name in unwanted:
                storage.remove_files(self.folder, [name])

    def _check_copies(self, source: str, names: set[str]) -> None:
        sizes = {file.path[len(source) + 1 :]: file.size for file in storage.files_below(source)}
        found = ownership.entries_near(self.folder, names)
        for name in sorted(names):
            if name not in found or found[name].size != sizes[name]:
                raise CorpusmillError(
                    f"{self.folder}/{name} did not arrive whole. Run the same command again."
                )

    def _copy(self, source: str, names: list[str]) -> None:
        storage.copy_files(source, self.folder, names, self._root)

    def _refuse_files_made_since(self) -> None:
        names = self.new["files"].keys() - self.old.keys() - {CARD}
        for name, entry in ownership.entries_near(self.folder, names).items():
            if name in names and ownership.is_edited(name, entry, self.new, read=True):
                raise ownership.in_the_way(entry.path)

    @property
    def _root(self) -> str:
        return f"{self.folder}/{self.work}"

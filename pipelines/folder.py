"""The output folder: who may write to it, and how a finished dataset takes the old one's place."""

import contextlib
import fcntl
import json
import os
import uuid
from collections.abc import Iterator
from typing import Any

from ..transforms.core import storage
from ..transforms.core.errors import InputError
from ..transforms.core.output import MANIFEST, WORK_FOLDER, read_manifest

CARD = "README.md"
DATA = "data"
_OURS = (
    "dropped", "keys", "tokenizer", "tfrecord", "spacy", "spans", "labels.json", "report.html",
    "vocabulary.parquet", "vocabulary-target.parquet", "vocabulary.csv", "vocabulary-target.csv",
    "mapping.npz", "loss.csv",
    "lexicon.parquet", "source.vec", "target.vec",
)  # fmt: skip
_STARTED, _PUBLISHING = "started", "publishing"
_MARK = b"\n"  # Beam cannot write an empty object to S3.
_LEFT_BY_THE_SYSTEM = (".DS_Store", "lost+found")


class OutputFolder:
    def __init__(self, path: str) -> None:
        self.given, self.path = path, storage.absolute(path)
        self._work = f"{self.path}/{WORK_FOLDER}"
        self._leaves_work = False

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The lock is on the folder itself, so it leaves no file and dies with its process."""
        if storage.is_remote(self.path):
            yield
            return
        is_new = not os.path.exists(self.path)
        try:
            os.makedirs(self.path, exist_ok=True)
            descriptor = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise InputError(
                f"{self.given} cannot be the output folder: {error.strerror}."
            ) from None
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"Another run is writing to {self.given}. Wait for it, or choose another --output."
                ) from None
            try:
                yield
            finally:
                if is_new and not os.listdir(self.path):
                    os.rmdir(self.path)
        finally:
            os.close(descriptor)

    def finished(self, fingerprint: dict[str, str], overwrite: bool) -> dict[str, Any] | None:
        """The manifest, if this very job is done already. Raises if the folder is not to be used."""
        manifest = read_manifest(self.path)
        if manifest is None:
            self._refuse_a_strangers()
        if manifest is None or overwrite:
            return None
        changed = [
            part
            for part, value in fingerprint.items()
            if manifest["fingerprint"].get(part) != value
        ]
        if changed:
            raise InputError(
                f"{self.given} holds a finished dataset, and the {' and the '.join(changed)} "
                "changed since. Replace it with --overwrite, or choose another --output."
            )
        if not manifest["files"].items() <= _sizes(self.path).items():
            return None
        storage.remove(self._work)
        return manifest

    def _refuse_a_strangers(self) -> None:
        if storage.is_remote(self.path):
            names = {name.split("/")[0] for name in _sizes(self.path)}
        else:
            names = set(os.listdir(self.path))
        if WORK_FOLDER not in names and names.difference(_LEFT_BY_THE_SYSTEM):
            raise InputError(
                f"{self.given} holds files that corpusmill did not write, and is left alone even "
                "with --overwrite. Choose a new or empty folder."
            )

    @contextlib.contextmanager
    def work_folder(self) -> Iterator[str]:
        """A new one each time, so that nothing of a killed run can be taken for this one's."""
        name = uuid.uuid4().hex[:12]
        root = f"{self._work}/{name}"
        storage.write(f"{root}/{_STARTED}", _MARK)
        for earlier in {entry.split("/")[0] for entry in _sizes(self._work)} - {name, _PUBLISHING}:
            storage.remove(f"{self._work}/{earlier}")
        try:
            yield root
        finally:
            if not self._leaves_work:
                self.remove_work(root)

    def leave_work(self) -> None:
        self._leaves_work = True

    def is_at_work(self, root: str) -> bool:
        return storage.is_file(f"{root}/{_STARTED}")

    def remove_work(self, root: str) -> None:
        """A half-published folder keeps its marker, which tells the next run that it is ours."""
        storage.remove(f"{root}/{_STARTED}")
        is_half = storage.is_file(f"{self._work}/{_PUBLISHING}") and not read_manifest(self.path)
        storage.remove(root if is_half else self._work)

    def publish(self, staged: str, manifest: dict[str, Any]) -> dict[str, Any]:
        """`load_dataset` ignores the manifest, so the data leaves first and arrives last.

        In between, the card names files that are not there, and loading fails.
        """
        manifest = manifest | {"files": {n: s for n, s in _sizes(staged).items() if n != MANIFEST}}
        storage.write(f"{staged}/{MANIFEST}", json.dumps(manifest, indent=1).encode())
        storage.write(f"{self._work}/{_PUBLISHING}", _MARK)
        storage.remove(f"{self.path}/{MANIFEST}")
        for name in (DATA, *_OURS):
            if storage.is_remote(self.path):
                storage.remove(f"{self.path}/{name}")
            else:
                storage.put_in_place(f"{self.path}/{name}", f"{staged}-replaced/{name}")
        for name in (CARD, *_OURS, DATA, MANIFEST):
            storage.put_in_place(f"{staged}/{name}", f"{self.path}/{name}")
        return manifest


def _sizes(folder: str) -> dict[str, int]:
    found = {entry.path[len(folder) + 1 :]: entry.size for entry in storage.files_below(folder)}
    return {name: size for name, size in sorted(found.items()) if "/.partial-" not in f"/{name}"}

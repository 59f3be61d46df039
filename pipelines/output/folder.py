"""An output folder through one run: locked, checked, given a work folder, and published to."""

import contextlib
import fcntl
import os
import uuid
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ...transforms.core import storage
from ...transforms.core.errors import InputError
from ...transforms.core.output import FORMAT_VERSION, JOURNAL, MANIFEST, WORK_FOLDER, read_manifest
from .ownership import check_room, check_unedited, listed_files
from .replacement import Replacement

_STARTED = "started"
_MARK = b"\n"  # Beam cannot write an empty object to S3.
_LEFT_BY_THE_SYSTEM = (".DS_Store", "lost+found")


class OutputFolder:
    def __init__(self, path: str, overwrite: bool) -> None:
        self.given, self.path, self.overwrite = path, storage.absolute(path), overwrite
        self._work = f"{self.path}/{WORK_FOLDER}"
        self._leaves_work = False

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The lock is on the folder itself, so it leaves no file and dies with its process."""
        if storage.is_remote(self.path):
            yield
            return
        made = [path for path in (Path(self.path), *Path(self.path).parents) if not path.exists()]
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
                with contextlib.suppress(OSError):  # Unless the run left nothing in them.
                    for path in made:
                        path.rmdir()
        finally:
            os.close(descriptor)

    def finish_publishing(self) -> bool:
        """Whether an earlier run had been killed while it published. Its dataset is then in place."""
        if not storage.is_file(f"{self.path}/{JOURNAL}"):
            return False
        Replacement.from_journal(self.path).finish()
        return True

    def dataset(self) -> dict[str, Any] | None:
        """The manifest of the dataset that is here. Refuses a folder that has only other files."""
        manifest = read_manifest(self.path)
        if manifest and manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{self.given} was written by corpusmill {manifest['versions']['corpusmill']}, in "
                "a later format. Upgrade corpusmill, or choose another --output."
            )
        names = set() if manifest else storage.names_in(self.path)
        if WORK_FOLDER not in names and names.difference(_LEFT_BY_THE_SYSTEM):
            raise InputError(
                f"{self.given} holds files that corpusmill did not write, and is left alone even "
                "with --overwrite. Choose a new or empty folder."
            )
        return manifest

    def is_whole(self, manifest: dict[str, Any]) -> bool:
        return check_unedited(self.path, manifest)

    def check_room(self, wanted: Collection[str]) -> None:
        """`wanted` are globs of the files that the run will write."""
        check_room(self.path, [*wanted, MANIFEST], listed_files(read_manifest(self.path)))

    @contextlib.contextmanager
    def work_folder(self) -> Iterator[str]:
        """A new one each time, so that nothing of a killed run can be taken for this one's."""
        name = uuid.uuid4().hex[:12]
        root = f"{self._work}/{name}"
        try:
            storage.write(f"{root}/{_STARTED}", _MARK)
            for earlier in storage.names_in(self._work) - {name}:
                storage.remove(f"{self._work}/{earlier}")
            yield root
        finally:
            if not self._leaves_work:
                self.remove_work()

    def leave_work(self) -> None:
        self._leaves_work = True

    def is_at_work(self, root: str) -> bool:
        return storage.is_file(f"{root}/{_STARTED}")

    def remove_work(self) -> None:
        """While there is a journal, the work folder has the only whole copy of a dataset."""
        if not storage.is_file(f"{self.path}/{JOURNAL}"):
            storage.remove(self._work)

    def publish(self, root: str, manifest: dict[str, Any]) -> None:
        """Checks the folder once more, since the user may have worked in it during the run."""
        if old := read_manifest(self.path):
            self._refuse_nothing_for_something(old["rows"], manifest["rows"])
            if not self.overwrite:
                self.is_whole(old)
        self.check_room(manifest["files"])
        Replacement.begin(self.path, root, manifest, listed_files(old)).finish()

    def _refuse_nothing_for_something(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        """Rows that `dedup.against` holds must leave the dataset, even if they are its last."""
        if old["kept"] and not new["kept"] and "seen_before" not in new["dropped"]:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in new["dropped"].items())
            cause = f"Every row was dropped ({reasons})" if reasons else "The input has no rows"
            raise InputError(
                f"{cause}, so the dataset of {old['kept']:,} rows in {self.given} was left as it "
                "is. Check the input. If an empty dataset is right, remove the old one first."
            )

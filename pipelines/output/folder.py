"""An output folder through one run: locked, checked, given a work folder, and published to."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from typing import Any

from ...transforms.engine import storage
from ...transforms.engine.errors import InputError
from ...transforms.engine.output import (
    FORMAT_VERSION,
    JOURNAL,
    LEASE,
    MANIFEST,
    WORK_FOLDER,
    read_manifest,
)
from .earlier_work import has_finished_work
from .lease import Lease
from .lock import DiskLock, Lock
from .ownership import check_room, check_unedited, listed_files
from .replacement import Replacement

_STARTED = "started"
_NOT_THE_USERS = (".DS_Store", "lost+found", LEASE)


class OutputFolder:
    def __init__(self, path: str, overwrite: bool) -> None:
        self.given, self.path, self.overwrite = path, storage.absolute(path), overwrite
        self._work = f"{self.path}/{WORK_FOLDER}"
        self._leaves_work = self._may_resume = False

    @contextlib.contextmanager
    def locked(self, job: str | None = None) -> Iterator[None]:
        """`job` is the work folder of a template's job that comes to publish."""
        self._lock: Lock = Lease(self.path) if storage.is_remote(self.path) else DiskLock(self.path)
        self._lock.acquire(job)
        with _followed_by(self._lock.release):
            yield

    def finish_publishing(self) -> bool:
        """Whether an earlier run had been killed while it published. Its dataset is then in place."""
        if not storage.is_file(f"{self.path}/{JOURNAL}"):
            return False
        Replacement.from_journal(self.path).finish(self._lock)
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
        if WORK_FOLDER not in names and names.difference(_NOT_THE_USERS):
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
    def work_folder(self, name: str) -> Iterator[str]:
        """`name` follows from all that decides the result. Work under any other name is removed."""
        root = f"{self._work}/{name}"
        with _followed_by(lambda: self._end_work(root)):
            # Without that mark, an earlier run had begun to remove it.
            earlier = storage.names_in(self._work) - ({name} if self.is_at_work(root) else set())
            if name in earlier:
                storage.remove_folder(root)
            storage.write(f"{root}/{_STARTED}", b"\n")
            for other in earlier - {name}:
                storage.remove_folder(f"{self._work}/{other}")
            yield root

    def _end_work(self, root: str) -> None:
        if not self._leaves_work and not (self._may_resume and has_finished_work(root)):
            self.remove_work(root)

    def keep_finished_work(self) -> None:
        """For the next run to resume."""
        self._may_resume = True

    def leave_work(self) -> None:
        """For a job that may still be running on a cluster."""
        self._leaves_work = True

    def hand_over(self, root: str) -> None:
        """Leaves the work folder and the lock to a template's job."""
        self._lock.hand_over(root)
        self.leave_work()

    def is_at_work(self, root: str) -> bool:
        return storage.is_file(f"{root}/{_STARTED}")

    def remove_work(self, root: str | None = None) -> None:
        """While there is a journal, the work folder has the only whole copy of a dataset."""
        if storage.is_file(f"{self.path}/{JOURNAL}"):
            return
        self._lock.confirm()
        if root:  # First, so that a retry never takes what is left for a whole run's files.
            storage.remove_files(root, [_STARTED])
        storage.remove_folder(self._work)

    def publish(self, root: str, manifest: dict[str, Any]) -> None:
        """Checks the folder once more, since the user may have worked in it during the run."""
        if old := read_manifest(self.path):
            self._refuse_nothing_for_something(old["rows"], manifest["rows"])
            if not self.overwrite:
                self.is_whole(old)
        self.check_room(manifest["files"])
        self._lock.confirm()
        Replacement.begin(self.path, root, manifest, listed_files(old)).finish(self._lock)

    def _refuse_nothing_for_something(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        """Rows that `dedup.against` holds must leave the dataset, even if they are its last."""
        if old["kept"] and not new["kept"] and "seen_before" not in new["dropped"]:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in new["dropped"].items())
            cause = f"Every row was dropped ({reasons})" if reasons else "The input has no rows"
            raise InputError(
                f"{cause}, so the dataset of {old['kept']:,} rows in {self.given} was left as it "
                "is. Check the input. If an empty dataset is right, remove the old one first."
            )


@contextlib.contextmanager
def _followed_by(tidy_up: Callable[[], None]) -> Iterator[None]:
    """Like `finally`, but after a failure tidying up is brief, and cannot hide that failure."""
    try:
        yield
    except BaseException as failure:
        with storage.buckets().requests.tidying_up(failure):
            tidy_up()
        raise
    tidy_up()

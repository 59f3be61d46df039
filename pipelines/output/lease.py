"""The lock of an output folder in a bucket: an object that its holder must keep writing anew.

Every write is conditional, so of two runs that reach for it at once only one gets it.
"""

import contextlib
import fcntl
import json
import re
import socket
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path
from typing import IO, Any

from ...transforms.engine import storage
from ...transforms.engine.errors import CorpusmillError, InputError
from ...transforms.engine.output import LEASE, WORK_FOLDER
from ...transforms.engine.storage.buckets import Versioned
from .lock import in_use

RENEWAL_SECONDS = 5.0
LEASE_SECONDS = 60.0
"""Longer than the holder goes on retrying while the store fails."""
JOB_SECONDS = 3600.0
"""A template's job has no process to renew it. It counts as alive while its work files change."""


class Lease:
    def __init__(self, folder: str) -> None:
        self._folder, self._path = folder, f"{folder}/{LEASE}"
        self._buckets = storage.buckets()
        self._holder: dict[str, Any] = {"token": uuid.uuid4().hex, "host": socket.gethostname()}
        self._version: dict[str, Any] | None = None
        self._renewed = 0.0
        self._renewing, self._ended = threading.Lock(), threading.Event()
        self._sign_of_life: IO[str] | None = None

    def acquire(self, job: str | None = None) -> None:
        self._holder["job"] = job
        self._sign_of_life = _sign_of(self._holder["token"]).open("w")
        fcntl.flock(self._sign_of_life, fcntl.LOCK_EX)
        try:
            found = None
            while not self._write(found and found.version):
                found = self._abandoned(job)
        except BaseException as error:
            self._end()
            if isinstance(error, InputError):  # No write of ours can have arrived.
                _sign_of(self._holder["token"]).unlink()
            raise
        if found:
            _sign_of(str(_holder_of(found).get("token"))).unlink(missing_ok=True)
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    def confirm(self) -> None:
        # Nobody takes a lease that they have not watched for over two renewals.
        if time.time() - self._renewed > 2 * RENEWAL_SECONDS:
            self._renew()
        if self._version is None:
            raise CorpusmillError(
                f"This run was silent for so long that another took over {self._folder}."
            )

    def hand_over(self, job: str) -> None:
        self._holder |= {"job": job, "is_handed_over": True}
        self._renew()
        self.confirm()
        self._end()
        _sign_of(self._holder["token"]).unlink()

    def release(self) -> None:
        if self._ended.is_set():
            return
        try:
            if time.time() - self._renewed > 2 * RENEWAL_SECONDS:
                return  # It may be another run's by now.
            if self._version is not None:
                storage.remove_files(self._folder, [LEASE])
            _sign_of(self._holder["token"]).unlink(missing_ok=True)
        finally:
            self._end()

    def _end(self) -> None:
        """While the object is there, the unlocked sign tells the next run here that it is free."""
        self._ended.set()
        if self._sign_of_life:
            self._sign_of_life.close()

    def _write(self, over: dict[str, Any] | None) -> bool:
        """The time is in it, since S3 knows a version by its content."""
        now = time.time()
        content = json.dumps(self._holder | {"time": now}).encode()
        self._version = self._buckets.write_if(self._path, content, over)
        self._renewed = now
        return self._version is not None

    def _renew(self) -> None:
        with self._renewing:
            if self._version is None or self._ended.is_set() or self._write(self._version):
                return
            # A renewal that seemed to fail can have arrived after all.
            found = self._buckets.read_versioned(self._path)
            if found and _holder_of(found).get("token") == self._holder["token"]:
                self._write(found.version)

    def _keep_renewing(self) -> None:
        while not self._ended.wait(RENEWAL_SECONDS):
            with contextlib.suppress(storage.StorageError):
                self._renew()

    def _abandoned(self, job: str | None) -> Versioned | None:
        """The lease if its holder is gone, or None if it is worth another try. Raises otherwise."""
        found = self._buckets.read_versioned(self._path)
        if found is None:
            return None
        holder = _holder_of(found)
        is_own_job = job is not None and holder.get("job") == job
        if holder.get("is_handed_over"):
            if is_own_job or self._is_job_idle(found):
                return found
            raise InputError(
                f"A template's job is writing to {self._folder}. Wait for it, or choose another "
                f"--output. If that job has ended, remove {self._path}."
            )
        is_alive = _lives_here(str(holder.get("token")))
        if is_alive is None:
            latest = self._watch(found)
            if latest is None:
                return None
            is_alive = latest.version != found.version
        if not is_alive:
            return found
        if not is_own_job:
            raise in_use(self._folder, f" from {holder.get('host')}")
        time.sleep(RENEWAL_SECONDS / 5)
        return None

    def _is_job_idle(self, lease: Versioned) -> bool:
        files = storage.files_below(f"{self._folder}/{WORK_FOLDER}")
        return time.time() - max([lease.modified, *(f.modified for f in files)]) > JOB_SECONDS

    def _watch(self, found: Versioned) -> Versioned | None:
        """Until it changes or has run out. Clocks differ, so even one that seems old is watched."""
        left = min(LEASE_SECONDS - (time.time() - found.modified), LEASE_SECONDS)
        seconds = max(left, 3 * RENEWAL_SECONDS)
        print(
            f"The output is locked. Waiting up to {seconds:.0f} seconds for a sign of life.",
            file=sys.stderr,
        )
        end = time.monotonic() + seconds
        latest: Versioned | None = found
        while latest and latest.version == found.version and time.monotonic() < end:
            time.sleep(RENEWAL_SECONDS / 5)
            latest = self._buckets.read_versioned(self._path)
        return latest


def _holder_of(lease: Versioned) -> dict[str, Any]:
    try:
        return dict(json.loads(lease.content))
    except (ValueError, TypeError):
        return {}


def _sign_of(token: str) -> Path:
    """A local file that the holder keeps locked, so that a rerun on its machine need not wait."""
    return Path(tempfile.gettempdir(), "corpusmill-lease-" + re.sub(r"\W", "", token)[:32])


def _lives_here(token: str) -> bool | None:
    """None where the holder is not known on this machine."""
    try:
        with _sign_of(token).open() as sign:
            fcntl.flock(sign, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False

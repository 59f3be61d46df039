"""Keeps two runs out of one output folder."""

import contextlib
import fcntl
import os
from pathlib import Path
from typing import Protocol

from ...transforms.engine.errors import InputError


class Lock(Protocol):
    def acquire(self, job: str | None = None) -> None:
        """Refuses while another run has it. A template's `job` waits for its own other attempts."""

    def confirm(self) -> None:
        """Fails if another run has taken the folder over."""

    def hand_over(self, job: str) -> None:
        """Leave it to a template's job, whose launcher is about to end."""

    def release(self) -> None:
        """Does nothing after `hand_over`."""


def in_use(folder: str, detail: str = "") -> InputError:
    return InputError(
        f"Another run is writing to {folder}{detail}. Wait for it, or choose another --output."
    )


class DiskLock:
    """The lock is on the folder itself, so it leaves no file and dies with its process."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._descriptor: int | None = None
        self._made: list[Path] = []

    def acquire(self, job: str | None = None) -> None:
        try:
            made = [path for path in (self._folder, *self._folder.parents) if not path.exists()]
            self._folder.mkdir(parents=True, exist_ok=True)
            self._descriptor = os.open(self._folder, os.O_RDONLY)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | (0 if job else fcntl.LOCK_NB))
        except BlockingIOError:
            self.release()
            raise in_use(str(self._folder)) from None
        except OSError as error:
            self.release()
            message = f"{self._folder} cannot be the output folder: {error.strerror}."
            raise InputError(message) from None
        self._made = made

    def confirm(self) -> None:
        """Nobody can take it from a living process."""

    def hand_over(self, job: str) -> None:
        self.release()

    def release(self) -> None:
        with contextlib.suppress(OSError):  # Unless the run left nothing in them.
            for path in self._made:
                path.rmdir()
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor, self._made = None, []

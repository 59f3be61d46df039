"""On one machine: hands heavy calls to worker processes, and removes files that are used up."""

import contextlib
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from typing import Any, Protocol

from . import storage
from .part import Part


class Pool(Protocol):
    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]: ...


class LocalExecutor:
    def __init__(self, pool: Pool, replays: bool) -> None:
        """Where the runner `replays` steps, no reader is ever known to be the last."""
        self._pool, self._replays, self._context = pool, replays, copy_context()
        self._readers: Counter[str] = Counter()
        self._reads: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add_reader(self, folder: str) -> None:
        """Of every part in a checkpoint's folder. All are added before the graph runs."""
        self._readers[folder] += 1

    def submit(
        self, function: Callable[..., Any], element: Any, args: tuple[Any, ...], is_reader: bool
    ) -> Future[Any]:
        call = self._pool.submit(function, element, *args)
        if is_reader and not self._replays:
            call.add_done_callback(lambda _: self.call_here(self._count_reads, call, element))
        return call

    def call_here(self, function: Callable[..., Any], *args: Any) -> Any:
        """In this thread, which is not the run's, with the run's context and so its credentials."""
        return self._context.copy().run(function, *args)

    def _count_reads(self, call: Future[Any], element: Any) -> None:
        """The next file then reuses a removed one's disk space and memory."""
        if call.cancelled() or call.exception():
            return
        parts: list[Part] = [element] if isinstance(element, Part) else element[1]
        for part in parts:
            folder, _, name = part.path.rpartition("/")
            with self._lock:
                self._reads[part.path] += 1
                is_last = self._reads[part.path] == self._readers[folder]
            with contextlib.suppress(storage.StorageError, OSError):  # It goes with its folder.
                if is_last:
                    storage.remove_files(folder, [name])


# Beam pickles a graph even to run it in this process, so a graph holds its executor's name.
executors: dict[str, LocalExecutor] = {}
current: ContextVar[str | None] = ContextVar("executor", default=None)


@contextlib.contextmanager
def using(pool: Pool, replays: bool) -> Iterator[None]:
    """Transforms applied in this block hand their work to the pool."""
    name = uuid.uuid4().hex
    executors[name] = LocalExecutor(pool, replays)
    token = current.set(name)
    try:
        yield
    finally:
        current.reset(token)
        del executors[name]

"""Starts worker processes, lends them to threads, and ends them all at the first failure.

Beam's own process mode opens unauthenticated ports on every interface, and hangs when a worker is
killed. The pools of the standard library need a `__main__` guard, and outlive a killed parent.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing import Pipe
from typing import Any, Self

from ...transforms.engine.errors import CorpusmillError
from ...transforms.engine.storage import Credentials

Watcher = Callable[[str, Any, Future[Any]], None]
"""Is told of each call as it is handed in: its function's name, its element and its result to come."""
WORKER_ENVIRONMENT = {
    # A process has one core; more threads would only fight over it.
    **dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    # Keep memory between batches, rather than give it back and fault it in again, and in huge pages.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "POLARS_THP": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "TOKENIZERS_PARALLELISM": "false",
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "PYTHONWARNINGS": "ignore",
}


class _Worker:
    def __init__(self, credentials: Credentials) -> None:
        self.connection, theirs = Pipe()
        module = __name__.removesuffix("pool") + "pool_worker"
        # Ctrl-C reaches the whole process group. The child inherits this mask and so stays quiet.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.connection.send(credentials)

    def call(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        try:
            self.connection.send((function, args))
            result, error = self.connection.recv()
        except (EOFError, OSError):
            raise CorpusmillError(_cause_of_death(self.process.wait())) from None
        if error:
            raise error
        return result


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"A worker process ended early, with the status {status}."
    # This is the signal that the kernel sends when memory runs out.
    way_out = (
        " If memory ran out, run again with fewer --workers." if -status == signal.SIGKILL else ""
    )
    return f"A worker process was killed by {signal.Signals(-status).name}.{way_out}"


def _import_stages() -> None:
    import pyarrow

    from ...transforms.read import sources  # noqa: F401
    from ...transforms.vocabulary import counting  # noqa: F401
    from ...transforms.write import shards  # noqa: F401

    pyarrow.array([])  # Its first call imports pandas.


def call_in_own_process(credentials: Credentials, function: Callable[..., Any], *args: Any) -> Any:
    """For a check whose imports, such as transformers and with it torch, should not stay in memory."""
    with LocalPool(1, credentials) as pool:
        return pool.call(function, *args)


class LocalPool:
    def __init__(self, size: int, credentials: Credentials, watch: Watcher | None = None) -> None:
        self.size = size
        self.failure: BaseException | None = None
        self._credentials, self._watch = credentials, watch
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._changed = threading.Condition()
        self._threads = ThreadPoolExecutor(size)

    def start_ahead(self) -> None:
        """Let the processes do their imports while this one does its own."""
        for _ in range(self.size):
            self.submit(_import_stages)

    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        call = self._threads.submit(self.call, function, *args)
        if self._watch and args:
            self._watch(function.__name__, args[0], call)
        return call

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        worker = self._borrow()
        try:
            return worker.call(function, args)
        except BaseException as error:
            self._end(error)
            raise self.failure or error from None
        finally:
            with self._changed:
                self._idle.append(worker)
                self._changed.notify_all()

    def _borrow(self) -> _Worker:
        with self._changed:
            while not self.failure:
                if self._idle:
                    return self._idle.pop()
                if len(self._workers) < self.size:
                    self._workers.append(_Worker(self._credentials))
                    return self._workers[-1]
                self._changed.wait()
            raise self.failure

    def _end(self, cause: BaseException) -> None:
        with self._changed:
            self.failure = self.failure or cause
            for worker in self._workers:
                worker.process.kill()
            self._changed.notify_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end(CorpusmillError("The run has ended."))
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.process.stdin.close()  # type: ignore[union-attr]
            worker.process.wait()

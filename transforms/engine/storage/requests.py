"""Sends requests to an object store: retries what may pass, says so, and knows when to give up."""

import contextlib
import random
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from ..errors import CorpusmillError
from .store import StorageError

Result = TypeVar("Result")

PATIENCE = 35.0
"""Seconds after which a request is not tried again. A silent store takes 20 for each try."""
PATIENCE_AFTER_AN_ERROR = 5.0
"""For each request that tidies up."""
PATIENCE_AFTER_A_SIGNAL = 4.0
"""For all of them together."""
_SECONDS_BETWEEN_NOTICES = 10
_NO_ANSWER = "the store gave no whole answer"
_STATUS = re.compile(r"status code: ((\d{3})[\w ]*)")
_CODE = re.compile(r"<Code>(\w+)</Code>|\(code: (\w+)\)")
_PASSING = re.compile(
    r"status code: (?:5(?!01)\d\d|408|429)|RequestTimeout|InternalError|SlowDown"
    r"|HTTP error|error sending request|(?:response|request) body"
)


class Conflict(Exception):
    """A conditional write met another version of the object."""


class Requests:
    def __init__(self) -> None:
        self._writes: set[Future[Any]] = set()
        """Under way, or ended with no answer: the store may yet carry them out."""
        self._is_tidying = False
        self._deadline = float("inf")
        self._failures = 0
        self._last_notice = -float("inf")

    def send(self, what: str, request: Callable[[], Result], is_write: bool = False) -> Result:
        """`what` is the start of a sentence, such as `Reading s3://a/b`."""
        patience = PATIENCE_AFTER_AN_ERROR if self._is_tidying else PATIENCE
        start, failures, pause = time.monotonic(), self._failures, 0.2
        deadline = min(start + patience, self._deadline)
        is_first = True
        while True:
            timeout = deadline - time.monotonic() if self._is_tidying else None
            try:
                return self._attempt(request, is_write, timeout)
            except (FileNotFoundError, Conflict):
                raise
            except Exception as error:
                cause, is_passing = _explain(error)
                pause = min(pause * random.uniform(1.5, 2.5), 5)
                # A long upload can have used up the time before its first failure.
                is_late = time.monotonic() + pause > deadline and (self._is_tidying or not is_first)
                is_first = False
                if not is_passing:
                    raise StorageError(f"{what} failed: {cause}.{_way_out(cause)}") from None
                if not is_late:
                    self._notify(f"{what} failed: {cause}. Trying again.")
                    time.sleep(pause)
                if is_late or failures != self._failures:
                    raise StorageError(
                        f"{what} still failed after {time.monotonic() - start:.0f} seconds: "
                        f"{cause}. Run the same command again when the store is back."
                    ) from None

    def _attempt(
        self, request: Callable[[], Result], is_write: bool, timeout: float | None
    ) -> Result:
        """In a thread of its own, since Python handles no signal while obstore waits."""
        if timeout is not None and timeout <= 0:
            raise TimeoutError
        answer: Future[Result] = Future()

        def run() -> None:
            try:
                answer.set_result(request())
            except BaseException as error:
                answer.set_exception(error)

        if is_write:
            self._writes.add(answer)
        threading.Thread(target=run, daemon=True).start()
        error = answer.exception(timeout)
        if error is None or _explain(error)[0] != _NO_ANSWER:
            self._writes.discard(answer)
        return answer.result()

    def _notify(self, notice: str) -> None:
        if time.monotonic() - self._last_notice > _SECONDS_BETWEEN_NOTICES:
            self._last_notice = time.monotonic()
            print(ascii(notice)[1:-1], file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def tidying_up(self, cause: BaseException) -> Iterator[None]:
        """After a failure the store may be down, and the user is waiting. The next run does the rest."""
        self._failures += 1  # Requests from before are not tried again.
        if not isinstance(cause, Exception):
            self._deadline = min(self._deadline, time.monotonic() + PATIENCE_AFTER_A_SIGNAL)
        wait(self._writes.copy(), timeout=0.5)
        self._is_tidying = True
        try:
            with contextlib.suppress(CorpusmillError, OSError):
                yield
        finally:
            self._is_tidying = False

    @property
    def has_writes_in_doubt(self) -> bool:
        return bool(self._writes)


def _explain(error: BaseException) -> tuple[str, bool]:
    """The cause in short, and whether it may pass. obstore gives the status only as text."""
    text = str(error).partition("\n\nDebug source")[0]
    is_passing = isinstance(error, TimeoutError) or bool(_PASSING.search(text))
    codes = [f"({xml or bulk})" for xml, bulk in _CODE.findall(text)[:1]]
    if status := _STATUS.search(text):
        return " ".join([status[1].strip(), *codes]), is_passing
    if is_passing and not codes:
        return _NO_ANSWER, True
    return text.strip().partition("\n")[0][:300] or type(error).__name__, is_passing


def _way_out(cause: str) -> str:
    if cause.startswith(("401", "403")) or "AccessDenied" in cause:
        return " Check the credentials, and their rights on the bucket."
    return " Check the bucket's name and the endpoint." if cause.startswith("404") else ""

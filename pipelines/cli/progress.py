"""Shows on standard error what a long run is doing."""

import sys
import threading
import time
from collections import Counter
from typing import Self

_STAGES = {
    "read_source": "reading",
    "send_keys": "cleaning",
    "answer_bucket": "finding duplicates",
    "send_bands": "finding near-duplicates",
    "separate_splits": "splitting",
    "count_chunks": "counting words",
    "total_units": "finding unknown words",
    "extend_tokenizer": "extending the tokenizer",
    "write_shard": "tokenizing and writing",
    "read_vectors": "reading vectors",
    "search_block": "searching for neighbours",
}
_SECONDS_BETWEEN_LOG_LINES = 10


class Progress:
    """One line that changes on a terminal; in a log, a line every ten seconds."""

    def __init__(self) -> None:
        self._stage = "working"
        self._steps: Counter[str] = Counter()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def advance(self, function: str) -> None:
        if function in _STAGES:
            self._stage = _STAGES[function]
            self._steps[self._stage] += 1

    def _show(self) -> None:
        start, is_live = time.monotonic(), sys.stderr.isatty()
        while not self._ended.wait(0.5 if is_live else _SECONDS_BETWEEN_LOG_LINES):
            minutes, seconds = divmod(int(time.monotonic() - start), 60)
            steps = self._steps[self._stage]
            line = f"{minutes}:{seconds:02} {self._stage}" + (f", part {steps:,}" if steps else "")
            print(
                f"\r\x1b[K{line}" if is_live else f"{line}\n", end="", file=sys.stderr, flush=True
            )
        if is_live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

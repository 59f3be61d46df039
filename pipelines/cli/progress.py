"""Shows on standard error what a run is doing: a bar on a terminal, and plain lines in a log."""

import sys
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from ...transforms.engine.part import Part
from ...transforms.read.sources import ReadResult

_STAGES = {
    "read_source": "reading",
    "index_items": "indexing the test sets",
    "send_keys": "cleaning and filtering",
    "answer_bucket": "finding duplicates",
    "send_bands": "hashing for near-duplicates",
    "verify": "verifying near-duplicates",
    "send_counts": "counting across the corpus",
    "send_rows": "shuffling",
    "sort_bucket": "putting in order",
    "separate_splits": "splitting",
    "count_chunks": "counting words",
    "count_units": "adding up the words",
    "total_units": "finding unknown words",
    "extend_tokenizer": "extending the tokenizer",
    "write_shard": "tokenizing and writing",
    "write_bucket": "writing the keys",
    "read_vectors": "reading vectors",
    "map_block": "mapping vectors",
    "cluster_group": "clustering vectors",
    "measure_crowding": "finding crowded words",
    "search_block": "searching for neighbours",
}
SECONDS_BETWEEN_LOG_LINES = 10.0


@dataclass
class _Stage:
    """A stage's calls are all handed to the workers at its start, so their number is known."""

    name: str
    started: float
    calls: int = 0
    done: int = 0
    rows: int = 0

    def figures(self) -> list[str]:
        if not self.done:
            return ["0%"] if self.calls > 1 else []
        seconds = time.monotonic() - self.started
        left = seconds * (self.calls - self.done) / self.done
        rate = [f"{self.rows / seconds:,.0f} rows/s"] if self.rows else []
        return [f"{self.done / self.calls:.0%}", *rate, f"{_clock(left)} left in this stage"]


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"


def _rows_in(element: Any, result: Any) -> int:
    if isinstance(result, ReadResult):
        return result.rows.total()
    items = element[1] if type(element) is tuple and isinstance(element[1], list) else [element]
    return sum(item.rows for item in items if isinstance(item, Part))


class Progress:
    def __init__(self, first_stage: str = "starting") -> None:
        self._stage, self._started = _Stage(first_stage, time.monotonic()), time.monotonic()
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def watch(self, function: str, element: Any, call: Future[Any]) -> None:
        if function not in _STAGES:
            return
        with self._lock:
            if self._stage.name != _STAGES[function]:
                self._stage = _Stage(_STAGES[function], time.monotonic())
            stage = self._stage
            stage.calls += 1

        def count(_: Future[Any]) -> None:
            if not call.cancelled() and not call.exception():
                with self._lock:
                    stage.done += 1
                    stage.rows += _rows_in(element, call.result())

        call.add_done_callback(count)

    def line(self) -> str:
        stage = self._stage
        return f"{_clock(time.monotonic() - self._started)} " + ", ".join(
            [stage.name, *stage.figures()]
        )

    def _bar(self) -> Table:
        stage, row = self._stage, Table.grid(padding=(0, 1))
        row.add_row(
            ProgressBar(stage.calls if stage.calls > 1 else None, stage.done, 12), self.line()
        )
        return row

    def _show(self) -> None:
        if not sys.stderr.isatty():
            while not self._ended.wait(SECONDS_BETWEEN_LOG_LINES):
                print(self.line(), file=sys.stderr, flush=True)
            return
        console = Console(stderr=True, highlight=False)
        with Live(get_renderable=self._bar, console=console, transient=True, redirect_stdout=False):
            self._ended.wait()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

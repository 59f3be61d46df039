"""Predicts the main job's time on many cores: python -m benchmarks.scaling INPUT

It records each call of a run with one worker, and replays those for N. A real run with two workers
checks the replay. The replay knows nothing of memory or disks that many cores would share.
"""

import heapq
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from statistics import median
from typing import Any
from unittest.mock import patch

from corpusmill.pipelines import run
from corpusmill.pipelines.runners import pool
from corpusmill.transforms.engine.executor import LocalExecutor

from .interfaces import BERT

WORKERS = (1, 2, 4, 8, 16, 32)
_CALLS_TO_WARM_UP = 3


@dataclass
class Wave:
    """Calls that wait for all earlier waves, and not for each other."""

    started: float
    ended: float = 0
    pending: int = 0
    calls: list[tuple[str, float]] = field(default_factory=list)
    """Each one's function and seconds."""


@dataclass
class Recording:
    seconds: float
    waves: list[Wave]

    @property
    def launcher_seconds(self) -> float:
        """Those in which no worker had a call."""
        return self.seconds - sum(wave.ended - wave.started for wave in self.waves)


def record(source: str, workers: int) -> Recording:
    waves: list[Wave] = []
    submit, call, last = pool.LocalPool.submit, pool._Worker.call, ""
    count_reads = LocalExecutor._count_reads

    def noting_submit(self: Any, function: Callable[..., Any], *args: Any) -> Any:
        nonlocal last
        if not waves or (not waves[-1].pending and function.__name__ != last):
            waves.append(Wave(time.perf_counter()))
        waves[-1].pending += 1
        last = function.__name__
        return submit(self, function, *args)

    def timed_call(self: Any, function: Callable[..., Any], args: Any) -> Any:
        start, result = time.perf_counter(), call(self, function, args)
        if waves:
            waves[-1].ended = time.perf_counter()
            waves[-1].calls.append((function.__name__, waves[-1].ended - start))
            waves[-1].pending -= 1
        return result

    def timed_removal(self: Any, *args: Any) -> None:
        """A call's thread removes the files that it has used up, while other workers go on."""
        start = time.perf_counter()
        count_reads(self, *args)
        seconds = time.perf_counter() - start
        if workers == 1 and waves[-1].calls:
            function, before = waves[-1].calls.pop()
            waves[-1].calls.append((function, before + seconds))
            waves[-1].ended += seconds

    config = {"input.paths": source, "tokenizer": BERT, "vocabulary.add": 900, "workers": workers}
    with (
        tempfile.TemporaryDirectory() as out,
        patch.object(pool.LocalPool, "submit", noting_submit),
        patch.object(pool._Worker, "call", timed_call),
        patch.object(LocalExecutor, "_count_reads", timed_removal),
    ):
        start = time.perf_counter()
        run(config | {"output.path": out, "tokenize.max_length": 128})
        return Recording(time.perf_counter() - start, waves)


def replay(wave: Wave, workers: int) -> float:
    """Each call goes to the next free worker. A worker's first calls take longer, as the recorded one's did."""
    by_function = defaultdict(list)
    for function, seconds in wave.calls:
        by_function[function].append(seconds)
    surplus = {
        (function, rank): max(seconds - median(own), 0)
        for function, own in by_function.items()
        for rank, seconds in enumerate(own[:_CALLS_TO_WARM_UP])
    }
    free = [(0.0, worker) for worker in range(workers)]
    recorded, made = Counter[str](), Counter[tuple[int, str]]()
    for function, seconds in wave.calls:
        now, worker = heapq.heappop(free)
        seconds += surplus.get((function, made[worker, function]), 0)
        seconds -= surplus.get((function, recorded[function]), 0)
        heapq.heappush(free, (now + seconds, worker))
        recorded[function] += 1
        made[worker, function] += 1
    between_calls = wave.ended - wave.started - sum(seconds for _, seconds in wave.calls)
    return max(free)[0] + between_calls


def table(one: Recording, two: Recording) -> Iterator[str]:
    def row(*cells: object) -> str:
        return (
            "| " + " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells) + " |"
        )

    yield row("seconds with so many workers", *WORKERS)
    yield row(*["---"] * (len(WORKERS) + 1))
    for wave in (wave for wave in one.waves if replay(wave, 1) > 0.1):
        names = ", ".join(f"{n} × {name}" for name, n in Counter(f for f, _ in wave.calls).items())
        yield row(names, *(replay(wave, workers) for workers in WORKERS))
    yield row("the launcher alone", *[one.launcher_seconds] * len(WORKERS))
    totals = [one.launcher_seconds + sum(replay(wave, n) for wave in one.waves) for n in WORKERS]
    yield row("replayed", *totals)
    yield row("real", one.seconds, two.seconds, *[""] * (len(WORKERS) - 2))
    yield row("times as fast as one", *(totals[0] / total for total in totals))


if __name__ == "__main__":
    # Each run has a new process, and so pays for its imports. The first only fetches the tokenizer.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        sources = ["examples/data/posts.jsonl", sys.argv[1], sys.argv[1]]
        _, one, two = processes.map(record, sources, (1, 1, 2))
    print("\n".join(table(one, two)))

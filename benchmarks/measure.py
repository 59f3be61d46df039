"""Times a command and all the processes that it starts."""

import contextlib
import re
import resource
import subprocess
import tempfile
import threading
import time
from typing import NamedTuple

import psutil


class Measurement(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of the resident memory of all processes together."""


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], patience: float | None) -> Measurement | None:
    """None if the command was stopped after `patience` seconds.

    A command whose last line is `seconds: 1.5` has timed its own work, without its start.
    """
    peak, ended = 0, threading.Event()
    seen: dict[int, float] = {}  # getrusage misses the children of a process that nobody waits for.

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.2):
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                seen.update({member.pid: sum(member.cpu_times()[:2]) for member in family})

    with tempfile.TemporaryFile() as log:
        start, cpu = time.perf_counter(), _children_cpu()
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        threading.Thread(target=watch, daemon=True).start()
        try:
            status = process.wait() if patience is None else process.wait(patience)
        except psutil.TimeoutExpired:
            for member in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.Error):
                    member.kill()
            process.wait()
            return None
        finally:
            ended.set()
        log.seek(0)
        printed = log.read().decode(errors="replace")
        if status:
            raise RuntimeError(f"{command} failed:\n{printed[-3000:]}")
    own = re.search(r"(?m)^seconds: (\S+)\s*\Z", printed)
    wall = float(own[1]) if own else time.perf_counter() - start
    return Measurement(wall, max(_children_cpu() - cpu, sum(list(seen.values()))), peak / 1e6)

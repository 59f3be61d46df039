"""How many workers this machine, or the container on it, has room for."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

WORKER_BYTES = 1100 << 20
"""With a large tokenizer such as XLM-R's."""
_MAIN_PROCESS_BYTES = 400 << 20


def default_workers(root: Path = Path("/")) -> int:
    usable = getattr(os, "sched_getaffinity", None)
    cores = len(usable(0)) if usable else os.cpu_count() or 1
    for folder in _control_groups(root, "cpu"):
        quota = _numbers(folder, "cpu.max") or _numbers(
            folder, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if quota:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for folder in _control_groups(root, "memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            memory = min([memory, *_numbers(folder, name)])
    return max(1, min(cores, (memory - _MAIN_PROCESS_BYTES) // WORKER_BYTES))


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's folders in versions 2 and 1, and their parents, whose limits bind it too.

    A container is told the host's name for its group, and has that group mounted at the top.
    """
    membership = root / "proc/self/cgroup"
    lines = membership.read_text().splitlines() if membership.exists() else []
    groups = {"/"}
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if not controllers or controller in controllers.split(","):
            groups |= {group, *map(str, Path(group).parents)}
    for mount in ("", controller):
        yield from (root / "sys/fs/cgroup" / mount / group.lstrip("/") for group in groups)


def _numbers(folder: Path, *names: str) -> list[int]:
    """Empty where a file is absent, or says `max` or -1 for no limit."""
    try:
        words = [word for name in names for word in (folder / name).read_text().split()]
    except OSError:
        return []
    return list(map(int, words)) if all(map(str.isdigit, words)) else []

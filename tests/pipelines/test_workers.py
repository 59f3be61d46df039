import errno
import os

import pytest

from corpusmill.pipelines import CorpusmillError
from corpusmill.pipelines.runners.capacity import default_workers
from corpusmill.pipelines.runners.pool import LocalPool
from corpusmill.transforms.engine.errors import from_os_error
from corpusmill.transforms.engine.storage import Credentials
from tests.support import ROOT

GB = 1 << 30
V1, V2 = "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n", "0::/pods/a\n"


@pytest.mark.parametrize(
    ("membership", "files", "workers"),
    [
        (V2, {"pods/a/cpu.max": "max 100000", "pods/a/memory.max": "max"}, 32),
        (V2, {"pods/a/cpu.max": "250000 100000"}, 3),
        (V2, {"pods/a/memory.max": "max", "pods/memory.max": 5 * GB}, 4),
        (V2, {"cpu.max": "50000 100000"}, 1),
        (V2, {"memory.max": GB // 2}, 1),
        (V1, {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 32),
        (
            V1,
            {"cpu/docker/a/cpu.cfs_quota_us": 200000, "cpu/docker/a/cpu.cfs_period_us": 100000},
            2,
        ),
        (V1, {"memory/memory.limit_in_bytes": 4 * GB}, 3),
    ],
)
def test_the_default_heeds_a_containers_limits(
    tmp_path, file, monkeypatch, membership, files, workers
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 128, "SC_PAGE_SIZE": GB}.get)
    file("proc/self/cgroup", membership)
    for name, content in files.items():
        file(f"sys/fs/cgroup/{name}", f"{content}\n")
    assert default_workers(tmp_path) == workers


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("raise ConnectionResetError(104, 'reset by the store')", "reset by the store"),
        ("raise BrokenPipeError(32, 'a pipe of its own')", "a pipe of its own"),
        ("raise EOFError('a file of its own')", "a file of its own"),
        ("import os; os._exit(3)", "with the status 3"),
    ],
)
def test_a_steps_own_error_is_not_taken_for_a_lack_of_memory(statement, message):
    with (
        LocalPool(1, Credentials()) as pool,
        pytest.raises((CorpusmillError, RuntimeError), match=message) as error,
    ):
        pool.call(exec, statement)
    assert "memory" not in str(error.value)


def test_the_docs_ask_for_the_room_that_a_full_disks_message_does():
    message = str(from_os_error(OSError(errno.ENOSPC, "No space left on device")))
    room = message.partition("needs ")[2]
    assert room and room in " ".join((ROOT / "docs/output.md").read_text().split())

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from corpusmill.pipelines import CorpusmillError, InputError
from corpusmill.pipelines.output import lease
from corpusmill.pipelines.output.lease import Lease
from corpusmill.transforms.engine import storage


@pytest.fixture
def new(bucket, monkeypatch):
    """Makes leases on one folder, each of a run on another machine."""
    monkeypatch.setattr(lease, "RENEWAL_SECONDS", 0.3)
    monkeypatch.setattr(lease, "LEASE_SECONDS", 2)
    monkeypatch.setattr(lease, "_lives_here", lambda _: None)
    with storage.using(storage.Credentials()):
        yield lambda: Lease(f"{bucket.folder}/out")


def test_of_runs_that_start_at_once_only_one_gets_it(new, bucket):
    leases = [new() for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        errors = [call.exception() for call in [threads.submit(one.acquire) for one in leases]]
    assert sorted(isinstance(error, InputError) for error in errors) == [False] + [True] * 5
    leases[errors.index(None)].release()
    assert bucket.files("out") == {}


def test_a_silent_holder_loses_it_and_then_touches_nothing(new, bucket, monkeypatch):
    first, second = new(), new()
    monkeypatch.setattr(first, "_keep_renewing", lambda: None)
    first.acquire()
    second.acquire()
    with pytest.raises(CorpusmillError, match="another took over"):
        first.confirm()
    first.release()
    time.sleep(0.7)
    second.confirm()
    assert list(bucket.files("out")) == [".corpusmill-lock"]
    second.release()


@pytest.mark.full
def test_a_templates_job_has_it_while_its_work_files_change(new, bucket, monkeypatch):
    launcher = new()
    launcher.acquire()
    launcher.hand_over("job")
    launcher.release()
    assert json.loads(bucket.files("out")[".corpusmill-lock"])["job"] == "job"
    monkeypatch.setattr(lease, "JOB_SECONDS", 2.5)
    time.sleep(2.5)
    bucket.put("out/.corpusmill-work/job/part", b"a")
    for other in (None, "another job"):
        with pytest.raises(InputError, match="template's job"):
            new().acquire(other)
    time.sleep(2.5)
    (later := new()).acquire()
    with pytest.raises(InputError, match="Another run"):
        new().acquire("job")
    later.release()

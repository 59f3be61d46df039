"""Whole runs on buckets that fail. Each gives the clean result, or leaves a dataset intact."""

import gzip
import json
import random
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from corpusmill.pipelines import run
from corpusmill.pipelines.output.ending import Ending
from corpusmill.transforms.engine import storage
from tests.support import COMMAND, GERMAN_BERT, ROOT, SAMPLE, command, mill, snapshot

pytestmark = pytest.mark.cluster
TOKENIZER = ROOT / ".cache/tokenizers" / GERMAN_BERT
SHARD = "out/data/train-00000-of-00001.parquet"


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    old = mill(folder, [f"alt {n}" for n in range(9)], TOKENIZER, split={"train": 0.5, "b": 0.5})
    return snapshot(old.path), mill(folder, SAMPLE, TOKENIZER).files()


@pytest.fixture
def words(bucket, datasets):
    """The command that replaces the old dataset, which is in the bucket."""
    for name, content in datasets[0].items():
        bucket.put(f"out/{name}", content)
    bucket.put("in/posts.jsonl", SAMPLE.read_bytes())
    places = ["--input", f"{bucket.folder}/in", "--output", f"{bucket.folder}/out"]
    return ["run", *places, "--tokenizer", str(TOKENIZER), "--overwrite"]


def visible(bucket):
    return {name: content for name, content in bucket.files("out").items() if name[0] != "."}


def is_new(files, datasets):
    return "manifest.json" in files and files | {"manifest.json": 0} == datasets[1] | {
        "manifest.json": 0
    }


def assert_finishes(bucket, words, datasets):
    bucket.proxy.fault = lambda *_: None
    result = command(*words)
    assert result.returncode == 0, result.stderr
    assert is_new(bucket.files("out"), datasets)
    return result


@pytest.mark.parametrize("fault", [503, "lost"])
def test_passing_faults_give_the_clean_result(bucket, words, datasets, fault):
    failed = set()
    bucket.proxy.fault = lambda *request: (
        None if request in failed else failed.add(request) or fault
    )
    result = command(*words)
    assert result.returncode == 0 and "Trying again" in result.stderr, result.stderr
    assert is_new(bucket.files("out"), datasets)


@pytest.mark.parametrize(
    ("kind", "part", "status"),
    [
        ("put", "corpusmill-lock", 403),
        ("list", "/in/", 403),
        ("head", "out/manifest.json", 403),
        ("get", "in/posts.jsonl", 403),
        ("get", "/read-", 403),
        ("put", "output/data/", 403),
        ("put", "journal", 403),
        ("copy", "old/data/", 403),
        ("copy", SHARD, 403),
        ("copy", SHARD, 503),
        ("copy", "out/README.md", 403),
        ("copy", "out/manifest.json", 403),
        ("delete", "out/data/b-", 403),
        ("delete", "journal", 403),
        ("delete", "", 403),
    ],
)
def test_a_lasting_fault(bucket, words, datasets, kind, part, status):
    bucket.proxy.fault = lambda found, key: status if found == kind and part in key else None
    result = command(*words, timeout=90)
    assert result.returncode == 1 and str(status) in result.stderr, result.stderr
    assert "Traceback" not in result.stderr
    left, old = visible(bucket), datasets[0]
    if (kind, part) == ("copy", "out/manifest.json"):  # Nor can the old manifest be put back.
        left["manifest.json"] = old["manifest.json"]
    assert left == old or is_new(left, datasets)
    assert_finishes(bucket, words, datasets)


def test_a_store_that_falls_silent_is_given_up(bucket, words, datasets):
    silent = threading.Event()
    bucket.proxy.fault = lambda _, key: (
        ("/read-" in key and silent.set()) or (silent.is_set() and "hang") or None
    )
    result = command(*words, timeout=100)
    assert result.returncode == 1 and "no whole answer" in result.stderr, result.stderr
    assert visible(bucket) == datasets[0]
    assert_finishes(bucket, words, datasets)


def start_until_it_hangs(bucket, words, kind, part, all_hang=False):
    reached = threading.Event()

    def fault(found, key):
        is_first = found == kind and part in key and not reached.is_set()
        if is_first:
            reached.set()
        return "hang" if is_first or (all_hang and reached.is_set()) else None

    bucket.proxy.fault = fault
    process = subprocess.Popen([COMMAND, *words], stderr=subprocess.PIPE, text=True)
    assert reached.wait(60)
    return process


@pytest.mark.parametrize(
    ("kind", "part", "ending", "all_hang"),
    [
        ("put", "/read-", signal.SIGTERM, True),
        ("copy", SHARD, signal.SIGTERM, True),
        ("copy", SHARD, signal.SIGTERM, False),
        ("copy", SHARD, signal.SIGKILL, False),
    ],
)
def test_a_signal_ends_a_run_that_waits_for_the_store(
    bucket, words, datasets, kind, part, ending, all_hang
):
    process = start_until_it_hangs(bucket, words, kind, part, all_hang)
    process.send_signal(ending)
    error = process.communicate(timeout=10)[1]
    assert process.returncode in (130, -signal.SIGKILL) and "Traceback" not in error, error
    if ending == signal.SIGTERM and not all_hang:
        bucket.proxy.released.set()  # The copy arrives after the old shard was put back.
    assert_finishes(bucket, words, datasets)


def test_a_killed_run_is_resumed(bucket, words, datasets):
    process = start_until_it_hangs(bucket, words, "put", "output/data")
    process.kill()
    process.wait()
    requests = []
    bucket.proxy.fault = lambda kind, key: requests.append((kind, key))
    result = command(*words)
    assert result.returncode == 0 and "Resuming an earlier run" in result.stderr, result.stderr
    assert requests and not [key for kind, key in requests if kind == "put" and ".arrow" in key]
    assert is_new(bucket.files("out"), datasets)


@pytest.mark.parametrize("machine", ["same", "other"])
def test_a_second_run_is_locked_out(bucket, words, datasets, tmp_path, monkeypatch, machine):
    process = start_until_it_hangs(bucket, words, "put", "output/data")
    if machine == "other":
        monkeypatch.setenv("TMPDIR", str(tmp_path))
    second = command(*words)
    bucket.proxy.released.set()
    assert second.returncode == 2 and "Another run" in second.stderr, second.stderr
    assert process.wait() == 0 and is_new(bucket.files("out"), datasets)


def note_attempt(ending, findings):
    type(ending).attempts.append((ending, findings))


note_attempt.__name__ = "publish_from_a_worker"  # By which Beam pickles a bound method.


def test_overlapping_attempts_of_a_templates_last_step(bucket, words, datasets, monkeypatch):
    """The local runner runs the graph that Dataflow would get from a template."""
    publish, attempts = Ending.publish_from_a_worker, []

    def attempt(ending, findings):
        with storage.using(storage.Credentials()):
            publish(ending, findings)

    monkeypatch.setattr(Ending, "publish_from_a_worker", note_attempt)
    monkeypatch.setattr(Ending, "attempts", attempts, raising=False)
    given = {"input.paths": words[2], "output.path": words[4], "tokenizer": TOKENIZER}
    assert run(given | {"beam.template_location": "unused"}, overwrite=True) == {}
    assert visible(bucket) == datasets[0] and "template's job" in command(*words).stderr
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: attempt(*attempts[0]), range(3)))
    attempt(*attempts[0])
    assert is_new(bucket.files("out"), datasets)


@pytest.mark.parametrize(
    "form", ["jsonl", "jsonl.gz", "csv", "parquet", "one group.parquet", "arrow"]
)
def test_little_more_than_the_input_is_downloaded(bucket, tmp_path, form):
    rng, path = random.Random(0), tmp_path / "in"
    frame = pl.DataFrame({"text": [rng.randbytes(100).hex(" ", 4) for _ in range(130_000)]})
    {
        "jsonl": frame.write_ndjson,
        "jsonl.gz": lambda _: path.write_bytes(gzip.compress(frame.write_ndjson().encode(), 1)),
        "csv": frame.write_csv,
        "parquet": lambda _: frame.write_parquet(path, use_pyarrow=True, row_group_size=10_000),
        "one group.parquet": lambda _: frame.write_parquet(path, use_pyarrow=True),
        "arrow": frame.write_ipc,
    }[form](path)
    bucket.put(f"in.{form}", path.read_bytes())
    out = mill(tmp_path, f"{bucket.folder}/in.{form}", TOKENIZER, workers=2, filter__max_words=1)
    downloaded = sum(size for _, _, size in bucket.proxy.log) / path.stat().st_size
    print(json.dumps({"form": form, "downloaded": downloaded, "requests": len(bucket.proxy.log)}))
    assert out.manifest["rows"]["read"] == 130_000 and 0.99 < downloaded < 1.3

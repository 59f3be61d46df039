"""The promises of an unattended run, with real processes and files."""

import gzip
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import datasets
import psutil
import pytest

from corpusmill.pipelines import CorpusmillError, load_config
from corpusmill.pipelines.job import execute
from tests.support import (
    COMMAND,
    GERMAN_BERT,
    SAMPLE,
    Output,
    as_in_a_terminal,
    command,
    snapshot,
    write_jsonl,
)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    posts = [f"Post Nummer {n % 90_000} &amp; noch ein paar Wörter dazu!!" for n in range(100_000)]
    return write_jsonl(tmp_path_factory.mktemp("large") / "in.jsonl", posts)


def words(source, out, *more):
    return [
        "run",
        "--input",
        str(source),
        "--output",
        str(out),
        "--tokenizer",
        GERMAN_BERT,
        "--workers",
        "2",
        *more,
    ]


def start_until(path_pattern, source, out):
    process = psutil.Popen(
        [COMMAND, *words(source, out)],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=as_in_a_terminal,
    )
    while not any(out.glob(f".corpusmill-work/*/{path_pattern}")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process, process.children(recursive=True)


def assert_all_end(processes):
    _, alive = psutil.wait_procs(processes, timeout=10)
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.full
def test_a_killed_run_leaves_no_dataset_and_the_next_equals_a_clean_one(tmp_path, large):
    assert command(*words(large, tmp_path / "clean")).returncode == 0
    out = tmp_path / "out"
    for stage in ("copies-*", "output/data"):
        process, children = start_until(stage, large, out)
        process.kill()
        process.wait()
        assert_all_end(children)
        with pytest.raises(FileNotFoundError):
            datasets.load_dataset(str(out))
    assert command(*words(large, out)).returncode == 0
    assert Output(out).files() == Output(tmp_path / "clean").files()
    assert not (out / ".corpusmill-work").exists()


@pytest.mark.full
def test_a_finished_output_is_kept_unless_overwritten(tmp_path):
    source, out = write_jsonl(tmp_path / "in" / "a.jsonl", ["eins"]), tmp_path / "in" / "out"
    assert command(*words(source.parent, out)).returncode == 0
    (out / "notes.txt").write_text("mine")
    first = Output(out).files()
    assert "up to date" in command(*words(source.parent, out, "--workers", "1")).stdout
    other = command(*words(source.parent, out, "--set", "seed=1"))
    assert (
        other.returncode == 2 and "config changed" in other.stderr and "--overwrite" in other.stderr
    )

    before = source.stat()
    write_jsonl(source, ["zwei"])
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "input changed" in command(*words(source.parent, out)).stderr

    cut_off = source.with_name("b.txt.gz")
    cut_off.write_bytes(gzip.compress(os.urandom(2 << 20).hex("\n", 20).encode())[:-50])
    failed = command(*words(source.parent, out, "--overwrite"))
    assert failed.returncode == 2 and "b.txt.gz cannot be read" in failed.stderr
    assert Output(out).files() == first

    cut_off.unlink()
    assert command(*words(source.parent, out, "--overwrite")).returncode == 0
    assert Output(out).column("text") == ["zwei"] and (out / "notes.txt").read_text() == "mine"
    assert "inside the output" in command(*words(out / "data", out, "--overwrite")).stderr
    assert command(*words(source.parent, tmp_path / "second")).returncode == 0
    assert Output(tmp_path / "second").manifest["rows"]["read"] == 1


def test_a_strangers_folder_is_never_emptied(tmp_path, file):
    mine = [file("out/manifest.json", '{"versions": 3}'), file("out/data/a.txt", "a")]
    result = command(*words(SAMPLE, tmp_path / "out", "--overwrite"))
    assert result.returncode == 2 and "did not write" in result.stderr
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(mine)


@pytest.mark.full
def test_a_second_run_is_locked_out_and_nothing_listens(tmp_path, large):
    process, children = start_until("copies-*", large, tmp_path / "out")
    process.suspend()
    try:
        assert [
            c for p in (process, *children) for c in p.net_connections() if c.status == "LISTEN"
        ] == []
        second = command(*words(large, tmp_path / "out"))
    finally:
        process.resume()
    assert second.returncode == 2 and "Another run" in second.stderr
    assert process.wait() == 0


@pytest.mark.full
@pytest.mark.parametrize(
    ("victim", "status", "message"),
    [("group", 130, "Interrupted"), ("worker", 1, "killed by SIGKILL")],
)
def test_ctrl_c_and_a_killed_worker_end_the_run(tmp_path, large, victim, status, message):
    process, children = start_until("read-*/*.arrow", large, tmp_path / "out")
    if victim == "group":
        os.killpg(process.pid, signal.SIGINT)
    else:
        children[0].kill()
    error = process.communicate(timeout=30)[1]
    assert (process.returncode, message in error, "Traceback" in error) == (status, True, False), (
        error
    )
    assert_all_end(children)
    assert snapshot(tmp_path / "out") == {}


@pytest.mark.full
def test_a_full_disk_ends_the_run(tmp_path, large):
    mount = [
        "unshare",
        "--mount",
        "--map-root-user",
        "sh",
        "-c",
        'mount -t tmpfs -o size=6m none "$0" && exec "$@"',
        str(tmp_path),
    ]
    if subprocess.run(["sh", "-c", '"$@"', "-", *mount, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace for a small disk")
    result = subprocess.run(
        [*mount, COMMAND, *words(large, tmp_path / "out")], capture_output=True, text=True
    )
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    assert "No space left on device" in result.stderr


@pytest.mark.parametrize("change", ["replaced", "truncated", "removed"])
def test_an_input_that_changes_in_mid_run_fails_the_run(tmp_path, large, change):
    source, reads = Path(shutil.copy(large, tmp_path)), []

    def meddle(call, *_):
        reads.append(call)
        if reads.count("read_source") == 2 and call == "read_source":
            if change == "replaced":
                (tmp_path / "new").write_bytes(source.read_bytes().replace(b"Post", b"Neue"))
                os.replace(tmp_path / "new", source)
            elif change == "truncated":
                os.truncate(source, source.stat().st_size // 2)
            else:
                source.unlink()

    given = {"input.paths": source, "output.path": tmp_path / "out", "tokenizer": GERMAN_BERT}
    with pytest.raises(CorpusmillError, match=r"in\.jsonl changed while"):
        execute(load_config(None, given | {"workers": 1}), False, meddle)
    assert not (tmp_path / "out").exists()

"""At every moment one whole dataset is in place, or comes back with the same command."""

import errno
import itertools
import os
import shutil
import subprocess
import sys

import datasets
import pyarrow.parquet as pq
import pytest

from corpusmill.pipelines import CorpusmillError, run
from corpusmill.pipelines.output import ending
from corpusmill.pipelines.output.folder import OutputFolder
from tests.support import GERMAN_BERT, SAMPLE, Output, command, mill, snapshot, write_jsonl

FILE_OPERATIONS = ("open", "os.link", "os.rename", "os.remove", "os.mkdir", "os.rmdir")
USERS_FILES = {"labels.json": b"1", "data/my_test.csv": b"2", "tokenizer/model.safetensors": b"3"}
KILLED = 9


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Each has files that the other lacks, and files of the same name with another content."""
    folder = tmp_path_factory.mktemp("outputs")
    old = mill(folder, SAMPLE, split={"train": 0.5, "test": 0.5}, vocabulary__add=3)
    new = mill(folder, ["neu", "ganz neu"], output__formats=["parquet", "tfrecord"])
    return old, new


def publish_in_a_child(out, manifest, number, fault):
    """The real publishing code, in a process whose file operation of this number goes wrong."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    count, status = itertools.count(), 1

    def strike(event, _):
        if event not in FILE_OPERATIONS:
            return
        at = next(count)
        if at == number and fault == "kill":
            os._exit(KILLED)
        if at == number and fault == "signal":
            raise KeyboardInterrupt
        if at == number or (at > number and fault == "lasting error"):
            raise OSError(errno.EIO, "injected")

    try:
        folder = OutputFolder(str(out), overwrite=True)
        with folder.locked():
            sys.addaudithook(strike)
            try:
                folder.publish(f"{out}/.corpusmill-work/run", manifest)
            finally:
                folder.remove_work()
        status = 0 if next(count) > number else 3
    finally:
        os._exit(status)


@pytest.mark.full
@pytest.mark.parametrize("replaces", [True, False])
@pytest.mark.parametrize("fault", ["error", "lasting error", "signal", "kill"])
def test_a_fault_at_every_file_operation(tmp_path, outputs, fault, replaces):
    old, new = outputs
    before = (snapshot(old.path) if replaces else {}) | USERS_FILES
    after = snapshot(new.path) | USERS_FILES
    out, ends = tmp_path / "out", set()
    for number in itertools.count():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(new.path, out / ".corpusmill-work/run/output")
        for name, content in before.items():
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).write_bytes(content)
        status = publish_in_a_child(out, new.manifest, number, fault)
        left = snapshot(out)
        if left not in (before, after):
            assert fault in ("kill", "lasting error"), number
            assert "manifest.json" not in left
            if left.keys() - {"README.md"} not in (
                files.keys() - {"README.md", "manifest.json"} for files in (before, after)
            ):
                assert b"unavailable" in left["README.md"]
        assert status not in (0, 3) or left == after
        folder = OutputFolder(str(out), overwrite=False)
        with folder.locked():
            folder.finish_publishing()
        assert snapshot(out) in (before, after), number
        ends.add(snapshot(out) == after)
        if status == 3:
            break
    assert number > 50 and ends == {True, False}


MEDDLES_AT_A_RENAME = """
import os, signal, sys
from corpusmill.pipelines.cli import program
_, path, fault, *sys.argv[1:] = sys.argv
def strike(event, args):
    global path
    if event == "os.rename" and args[1] == path:
        path = None
        os.kill(os.getpid(), getattr(signal, fault))
sys.addaudithook(strike)
program()
"""


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("data/train-00000-of-00001.parquet", "SIGKILL"),
        ("tokenizer/tokenizer_config.json", "SIGKILL"),
        ("manifest.json", "SIGKILL"),
        ("tokenizer/tokenizer_config.json", "SIGTERM"),
    ],
)
def test_the_same_command_finishes_also_from_the_folders_own_tokenizer(
    tmp_path, outputs, name, fault
):
    old, _ = outputs
    out = shutil.copytree(old.path, tmp_path / "out")
    posts = [f"Zwetschge Aprikosenkern Schnelltestung {n}" for n in range(3)]
    words = ["run", "--input", write_jsonl(tmp_path / "new.jsonl", posts), "--output", out]
    words += ["--tokenizer", out / "tokenizer", "--set", "vocabulary.add=1", "--overwrite"]
    ended = subprocess.run([sys.executable, "-c", MEDDLES_AT_A_RENAME, out / name, fault, *words])
    if fault == "SIGTERM":
        assert ended.returncode == 130 and snapshot(out) == snapshot(old.path)
    elif name != "manifest.json":
        with pytest.raises(FileNotFoundError):
            datasets.load_dataset(str(out))
    assert command(*words).returncode == 0
    assert list(datasets.load_dataset(str(out))["train"]["text"]) == posts
    assert len(Output(out).tokenizer) == len(old.tokenizer) + 1
    assert not (out / ".corpusmill-work").exists()


def test_a_read_only_part_is_refused_before_any_work(tmp_path, outputs):
    out = shutil.copytree(outputs[0].path, tmp_path / "out")
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    mount = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, out / "tokenizer"]
    if subprocess.run(["sh", "-c", '"$@"', "-", *mount, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace for a read-only folder")
    words = ["run", "--input", SAMPLE, "--output", out, "--tokenizer", GERMAN_BERT, "--overwrite"]
    result = command(*words, prefix=mount)
    assert (result.returncode, "tokenizer is read-only" in result.stderr) == (2, True)
    assert snapshot(out) == snapshot(outputs[0].path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (os.remove, "is gone"),
        (lambda path: os.truncate(path, 100), "has 100 of"),
        (lambda path: path.write_bytes(bytes(path.stat().st_size)), "has 0 of 92 rows"),
    ],
)
def test_a_shard_unlike_what_was_counted_is_not_published(tmp_path, monkeypatch, damage, message):
    take_inventory = ending.take_inventory

    def after_damage(*arguments):
        [shard] = tmp_path.glob("out/.corpusmill-work/*/output/data/*")
        assert pq.read_metadata(shard).num_rows == 92
        damage(shard)
        return take_inventory(*arguments)

    monkeypatch.setattr(ending, "take_inventory", after_damage)
    with pytest.raises(CorpusmillError, match=message):
        mill(tmp_path, SAMPLE, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.full
def test_datasets_never_answers_from_its_cache_for_other_rows(tmp_path):
    def loaded(folder, post):
        source = write_jsonl(tmp_path / "in.jsonl", [post])
        given = {"input.paths": source, "output.path": tmp_path / folder, "tokenizer": GERMAN_BERT}
        run(given, overwrite=True)
        return list(datasets.load_dataset(str(tmp_path / folder))["train"]["text"])

    assert loaded("a/out", "eins") == ["eins"]
    assert loaded("a/out", "zwei") == ["zwei"]
    assert loaded("b/out", "drei") == ["drei"]

"""Finished work is used again, and only by the job that it belongs to."""

import random
import shutil
import subprocess
import time

import pytest

from corpusmill.pipelines import CorpusmillError, InputError, load_config
from corpusmill.pipelines.job import execute
from corpusmill.pipelines.runners import pool
from corpusmill.transforms.engine.errors import DamagedWork
from tests.support import (
    COMMAND,
    GERMAN_BERT,
    GPT2,
    SAMPLE,
    Output,
    command,
    mill,
    read_jsonl,
    write_jsonl,
)

SETTINGS = {"vocabulary.add": 20, "dedup.near": True, "split": {"train": 0.9, "test": 0.1}}


def calls_of(source, output, fails_at=None, **settings):
    """The calls that reached a worker, where a finished one only reads its mark."""
    given = {"input.paths": source, "output.path": output, "tokenizer": GERMAN_BERT, "workers": 1}
    calls = []

    def call(worker, function, args, real=pool._Worker.call):
        calls.append(function.__name__)
        if function.__name__ == fails_at:
            raise CorpusmillError("stopped")
        return real(worker, function, args)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool._Worker, "call", call)
        execute(load_config(None, given | SETTINGS | settings), False)
    return calls


def marks(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("**/done/*")}


def stop(source, output, **settings):
    with pytest.raises(CorpusmillError, match="stopped"):
        calls_of(source, output, "write_shard", **settings)


def test_a_failed_run_is_resumed_and_says_so(tmp_path, capsys):
    stop(SAMPLE, tmp_path / "out")
    done = marks(tmp_path)
    stop(SAMPLE, tmp_path / "out")
    assert len(done) > 10 and marks(tmp_path) == done
    capsys.readouterr()
    calls_of(SAMPLE, tmp_path / "out")
    assert f"Resuming an earlier run: {len(done)} pieces" in capsys.readouterr().err
    assert Output(tmp_path / "out").files() == mill(tmp_path, SAMPLE, **SETTINGS).files()
    assert not (tmp_path / "out/.corpusmill-work").exists()


def test_a_run_that_finished_nothing_leaves_nothing(tmp_path):
    with pytest.raises(CorpusmillError, match="stopped"):
        calls_of(SAMPLE, tmp_path / "out", "read_source")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("change", ["input", "config", "version"])
def test_the_work_of_another_job_is_not_used(tmp_path, capsys, monkeypatch, change):
    source, settings = write_jsonl(tmp_path / "in.jsonl", ["eins 😀"]), {}
    stop(source, tmp_path / "out")
    if change == "input":
        write_jsonl(source, ["zwei 😀"])
    elif change == "config":
        settings = {"clean.emoji": False}
    else:
        monkeypatch.setattr("corpusmill.pipelines.job.code_fingerprint", lambda: "other")
    calls_of(source, tmp_path / "out", **settings)
    assert "Resuming" not in capsys.readouterr().err
    expected = {"input": "zwei", "config": "eins 😀", "version": "eins"}[change]
    assert Output(tmp_path / "out").column("text") == [expected]


@pytest.mark.parametrize("pattern", ["split-*/*.arrow", "split-*/done/*"])
def test_damaged_work_is_named_and_the_next_run_starts_anew(tmp_path, pattern):
    stop(SAMPLE, tmp_path / "out")
    for path in tmp_path.glob(f"out/.corpusmill-work/*/{pattern}"):
        path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(DamagedWork, match="missing or damaged"):
        calls_of(SAMPLE, tmp_path / "out")
    calls_of(SAMPLE, tmp_path / "out")
    assert Output(tmp_path / "out").files() == mill(tmp_path, SAMPLE, **SETTINGS).files()


@pytest.mark.full
def test_a_cache_serves_another_tokenizer_and_no_other_cleaning(tmp_path, capsys):
    cache = tmp_path / "cache"
    mill(tmp_path, SAMPLE, cache=cache, **SETTINGS)
    done = marks(cache)
    other = SETTINGS | {"vocabulary.add": 5, "tokenize.max_length": 12}
    reused = mill(tmp_path, SAMPLE, GPT2, cache=cache, **other)
    assert marks(cache) == done and "Reusing from the cache" in capsys.readouterr().err
    assert reused.files() == mill(tmp_path, SAMPLE, GPT2, **other).files()
    for change in (
        {"clean.emoji": False},
        {"filter.min_words": 4},
        {"seed": 1},
        {"dedup.near": False},
    ):
        cached = mill(tmp_path, SAMPLE, cache=cache, **SETTINGS | change)
        assert cached.files() == mill(tmp_path, SAMPLE, **SETTINGS | change).files(), change
    with pytest.raises(InputError, match="lies in the input or the output"):
        mill(tmp_path, SAMPLE, output=tmp_path / "out", cache=tmp_path / "out/cache")


@pytest.mark.full
def test_killed_at_random_points_it_ends_with_the_clean_result(tmp_path):
    generator, posts = random.Random(6), [row["text"] for row in read_jsonl(SAMPLE)]
    rows = [f"{generator.choice(posts)} {generator.randrange(2000)}" for _ in range(100_000)]
    words = ["run", "--input", write_jsonl(tmp_path / "in.jsonl", rows), "--tokenizer", GERMAN_BERT]
    words += ["--set=vocabulary.add=20", "--workers=2", "--output"]
    assert command(*words, tmp_path / "clean").returncode == 0
    out, kills = tmp_path / "out", 0
    while not (out / "manifest.json").exists():
        wanted = len(list(out.glob(".corpusmill-work/*/*/done/*"))) + generator.randint(1, 8)
        with subprocess.Popen([COMMAND, *words, out]) as process:
            while (
                process.poll() is None
                and len(list(out.glob(".corpusmill-work/*/*/done/*"))) < wanted
            ):
                time.sleep(0.002)
            time.sleep(generator.uniform(0, 0.03))
            process.kill()
        assert process.returncode in (0, -9)
        kills += 1
    assert command(*words, out).returncode == 0
    assert kills > 3 and Output(out).files() == Output(tmp_path / "clean").files()


@pytest.mark.full
@pytest.mark.parametrize("kind", ["test set", "earlier output"])
def test_a_cache_notices_a_change_to_what_is_held_out(tmp_path, kind):
    source, held = write_jsonl(tmp_path / "in.jsonl", ["eins", "zwei"]), tmp_path / "held.jsonl"
    against = held if kind == "test set" else tmp_path / "earlier"
    for gone, stays in (("eins", "zwei"), ("zwei", "eins")):
        write_jsonl(held, [gone])
        if kind == "earlier output":
            shutil.rmtree(against, ignore_errors=True)
            mill(tmp_path, held, output=against)
        output = mill(tmp_path, source, cache=tmp_path / "cache", dedup__against=against)
        assert output.column("text") == [stays]

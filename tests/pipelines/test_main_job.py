import html
import random

import datasets
import psutil
import pyarrow.parquet as pq
import pytest

from corpusmill.pipelines import InputError, run
from corpusmill.pipelines.config import Config
from corpusmill.pipelines.config_file import load_config
from corpusmill.pipelines.job import execute
from corpusmill.transforms.read import sources
from corpusmill.transforms.write import shards
from tests.support import (
    GERMAN_BERT,
    GPT2,
    SAMPLE,
    Output,
    command,
    mill,
    shared,
    tfrecord_rows,
    write_jsonl,
)


@pytest.mark.full
def test_real_posts_from_the_command_line_into_datasets_and_tensorflow(tmp_path):
    settings = ["--set", "vocabulary.add=900", "--set", "output.formats=[parquet,tfrecord]"]
    source = shared("data/posts.parquet")
    result = command(
        "run",
        "--input",
        source,
        "--output",
        "out",
        "--tokenizer",
        GERMAN_BERT,
        *settings,
        cwd=tmp_path,
    )
    assert result.returncode == 0, result.stderr
    assert all(line[0].isdigit() for line in result.stderr.splitlines()), "only progress, no log"
    for label in (
        "rows read",
        "duplicate",
        "unknown words",
        "tokens saved",
        "with UNK",
        "truncated",
    ):
        assert label in result.stdout
    out = Output(tmp_path / "out")
    data = datasets.load_dataset(str(out.path))
    assert list(data) == ["train"]
    assert data["train"].column_names == ["text", "input_ids", "source_file", "source_row"]
    records = tfrecord_rows(out.path.glob("tfrecord/*"))
    assert [record["input_ids"] for record in records] == list(data["train"]["input_ids"])
    kept = list(data["train"]["source_row"])
    assert kept == sorted(kept) and len(kept) == out.manifest["rows"]["kept"]
    assert sorted(kept + [row["source_row"] for row in out.dropped]) == list(range(113_031))
    assert {*out.files()} == {*out.manifest["files"]}


@pytest.mark.full
def test_the_same_bytes_for_any_number_of_workers_and_with_replays(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 1500)
    monkeypatch.setattr(shards, "MIN_SHARD_BYTES", 4000)
    settings = {"vocabulary__add": 40, "dedup__near": True, "split": {"train": 0.8, "dropped": 0.2}}
    one = mill(tmp_path, SAMPLE, workers=1, **settings)
    three = mill(
        tmp_path,
        SAMPLE,
        workers=3,
        beam={"runner": "DirectRunner", "direct_runner_bundle_repeat": 1},
        **settings,
    )
    assert len(list(one.path.glob("data/train-*"))) > 1
    assert one.files() == three.files()
    assert one.manifest["rows"] == three.manifest["rows"]


def calls_of(tmp_path, on_call, **settings):
    given = {"input.paths": SAMPLE, "output.path": tmp_path / "out", "tokenizer": GERMAN_BERT}
    execute(load_config(None, given | settings, Config), False, lambda name, *_: on_call(name))


@pytest.mark.full
@pytest.mark.parametrize("replays", [False, True])
def test_used_work_files_go_unless_a_step_may_run_again(tmp_path, replays):
    left = []

    def look(call):
        if call == "write_shard":
            left.extend(tmp_path.glob("out/.corpusmill-work/*/read-*/*.arrow"))

    calls_of(tmp_path, look, beam={"direct_runner_bundle_repeat": 1} if replays else {})
    assert bool(left) == replays


@pytest.mark.parametrize("wrong", [{"tokenizer": "./absent"}, {"input.text_column": "absent"}])
def test_nothing_is_read_before_the_checks_pass(tmp_path, wrong):
    calls = []
    with pytest.raises(InputError, match="absent"):
        calls_of(tmp_path, calls.append, workers=2, **wrong)
    assert "read_source" not in calls and not (tmp_path / "out").exists()


@pytest.mark.full
@pytest.mark.parametrize(("part_bytes", "processes"), [(sources.MIN_PART_BYTES, 1), (1500, 2)])
def test_a_small_input_starts_one_worker(tmp_path, monkeypatch, part_bytes, processes):
    def workers():
        children = psutil.Process().children()
        return sum("pool_worker" in " ".join(child.cmdline()) for child in children)

    monkeypatch.setattr(sources, "MIN_PART_BYTES", part_bytes)
    seen = []
    calls_of(tmp_path, lambda _: seen.append(workers()), workers=2)
    assert max(seen) == processes


@pytest.mark.full
def test_padding_truncation_and_their_account(tmp_path):
    posts = ["kurz", "sehr " * 30, "ein <|endoftext|> mitten"]
    out = mill(tmp_path, posts, GPT2, tokenize={"max_length": 12, "padding": "max_length"})
    reference = out.tokenizer
    reference.pad_token = reference.eos_token
    expected = reference(
        out.column("text"),
        max_length=12,
        truncation=True,
        padding="max_length",
        split_special_tokens=True,
    )
    assert (out.column("input_ids"), out.column("attention_mask")) == (
        expected["input_ids"],
        expected["attention_mask"],
    )
    figures = out.manifest["tokens"]["text"]
    assert (figures["rows_truncated"], figures["rows_with_literal_special_tokens"]) == (1, 1)


@pytest.mark.full
def test_padded_rows_are_made_a_slice_at_a_time(tmp_path, monkeypatch):
    settings = {"tokenize": {"max_length": 30, "padding": "max_length"}}
    whole = mill(tmp_path, SAMPLE, **settings)
    monkeypatch.setattr("corpusmill.transforms.tokenize.rows._PADDED_TOKENS_AT_ONCE", 1000)
    sliced = mill(tmp_path, SAMPLE, **settings)
    assert pq.ParquetFile(next(sliced.path.glob("data/*"))).num_row_groups == 3
    assert (sliced.rows(), sliced.manifest["tokens"]) == (whole.rows(), whole.manifest["tokens"])
    assert sliced.table("keys/*.parquet") == whole.table("keys/*.parquet")


@pytest.mark.full
@pytest.mark.parametrize("posts", [["😀", ""], []])
def test_a_run_that_keeps_no_row_says_so_and_loads_as_nothing(tmp_path, posts):
    source = write_jsonl(tmp_path / "in.jsonl", posts)
    result = command(
        "run",
        "--input",
        source,
        "--output",
        tmp_path / "out",
        "--tokenizer",
        GERMAN_BERT,
        "--set",
        "vocabulary.add=5",
    )
    assert (result.returncode, "No row was kept" in result.stdout) == (0, True), result.stderr
    with pytest.raises(FileNotFoundError):
        datasets.load_dataset(str(tmp_path / "out"))


@pytest.mark.full
def test_a_split_with_no_rows_is_left_out_and_a_missing_shard_fails_to_load(tmp_path):
    out = mill(tmp_path, SAMPLE, split={"train": 0.8, "validation": 0.2, "test": 0})
    assert list(datasets.load_dataset(str(out.path))) == ["train", "validation"]
    next(out.path.glob("data/validation-*")).unlink()
    with pytest.raises(FileNotFoundError):
        datasets.load_dataset(str(out.path))
    assert run(out.manifest["config"])["files"] == out.manifest["files"]
    assert out.rows("validation")


@pytest.mark.full
def test_many_tiny_files_give_one_shard(tmp_path):
    for n in random.Random(0).sample(range(3000), 3000):
        write_jsonl(tmp_path / "in" / f"{n:04}.jsonl", [f"Post {n}"])
    out = mill(tmp_path, tmp_path / "in")
    assert out.column("source_file") == [f"{n:04}.jsonl" for n in range(3000)]
    assert len(list(out.path.glob("data/*"))) == 1


def test_the_report_agrees_with_the_manifest_and_escapes_text(tmp_path):
    attack = "<script>alert(1)</script> &amp; <img src=x onerror=a> {{7*7}} \u202e!!"
    clean = {"invisible": False, "html": False}  # So that all of it reaches the report.
    out = mill(tmp_path, [attack, attack, attack, "Grüße =SUMME €ő", "😀"], clean=clean)
    page = (out.path / "report.html").read_text()
    assert (
        "<script" not in page
        and "<img" not in page
        and "\u202e" not in page
        and "http" not in page.replace("http-equiv", "")
    )
    assert html.escape("<script>alert(1)") in page
    for name, count in [*out.manifest["rows"]["dropped"].items(), *out.manifest["rules"].items()]:
        assert f'>{name.replace("_", " ")}</td><td class="n">{count}<' in page
    assert out.manifest["rules"] == {"emoji": 1, "entities": 3, "repeated_marks": 3}
    assert "Latin small letter o with double acute" in page


@pytest.mark.full
def test_the_word_lists_are_safe_in_a_spreadsheet(tmp_path):
    out = mill(tmp_path, ["=Zwetschge Grüße"], "words")
    assert (
        (out.path / "vocabulary.csv")
        .read_bytes()
        .startswith("\ufeffword,count,unknown\r\nGrüße".encode())
    )
    assert ",'=Zwetschge" in (mill(tmp_path, ["=Zwetschge"]).path / "candidates.csv").read_text()

"""Inputs that are small on disk, and that a careless step makes huge."""

import json

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from benchmarks.measure import measure
from tests.support import COMMAND, GERMAN_BERT, Output, tokenizer, write_jsonl


def within_two_gigabytes(source, *settings):
    out = source.with_name("out")
    words = ["run", "--input", source, "--output", out, "--tokenizer", GERMAN_BERT, "--workers=2"]
    measured = measure([COMMAND, *words, *(f"--set={setting}" for setting in settings)], None)
    assert measured.megabytes < 2000
    return Output(out)


@pytest.mark.full
def test_a_million_posts_that_differ_in_their_last_word(tmp_path):
    start = "Das Impfzentrum am Hafen öffnet morgen früh wieder für alle Bürger der Stadt"
    posts = (f"{start} #w{n}" for n in range(1_000_000))
    out = within_two_gigabytes(write_jsonl(tmp_path / "in.jsonl", posts), "dedup.near=true")
    assert out.manifest["rows"]["dropped"] == {"near_duplicate": 999_999}


@pytest.mark.full
def test_a_kept_object_whose_keys_vary(tmp_path):
    rows = [{"text": f"Post {n}", "likes": {f"user{n}": 1}} for n in range(45_000)]
    out = within_two_gigabytes(write_jsonl(tmp_path / "in.jsonl", rows), "input.keep_columns=likes")
    assert list(map(json.loads, out.column("likes"))) == [row["likes"] for row in rows]


@pytest.mark.full
@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_a_few_long_texts_that_a_file_holds_once_for_many_rows(tmp_path, form):
    texts = [f"Text {n} " + "langes Wort " * 8333 for n in range(8)]
    table = pa.table({"text": pa.DictionaryArray.from_arrays(list(range(8)) * 1000, texts)})
    if form == "parquet":
        pq.write_table(table, tmp_path / "in.parquet", store_schema=False)
    else:
        pyarrow.feather.write_feather(table, tmp_path / "in.arrow")
    out = within_two_gigabytes(tmp_path / f"in.{form}")
    assert out.manifest["rows"] == {"read": 8000, "kept": 8, "dropped": {"duplicate": 7992}}


@pytest.mark.full
@pytest.mark.parametrize(("pair", "start"), [("()", "()"), ("[]", "[" * 600)], ids=["()", "[]"])
def test_one_row_of_nested_brackets(tmp_path, pair, start):
    text = pair[0] * 7_500_000 + pair[1] * 7_500_000
    out = within_two_gigabytes(write_jsonl(tmp_path / "in.jsonl", [text]))
    assert out.column("input_ids") == [tokenizer(GERMAN_BERT)(start, truncation=True)["input_ids"]]

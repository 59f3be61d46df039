import csv
import datetime
import decimal

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import mill, read_jsonl

TEXTS = ["=1+1", "@anna sagt", '-5 "Grad",\u2028kalt', "+49", "＝A1", "a=b", "NA", "007"]
RAW = {"whitespace": False, "nfc": False}


@pytest.mark.full
def test_json_lines_are_exact(tmp_path):
    other = {
        "id": 2**63 - 1,
        "at": pa.scalar(1_000_000_001, pa.timestamp("ns")),
        "cost": decimal.Decimal("0.10"),
        "more": {"days": [datetime.date(2021, 1, 2)]},
    }
    table = pa.table(
        {"text": TEXTS} | {name: pa.repeat(value, len(TEXTS)) for name, value in other.items()}
    )
    pq.write_table(table, tmp_path / "a.parquet")
    settings = {"output__formats": "jsonl", "clean": RAW}
    out = mill(tmp_path, tmp_path / "a.parquet", input__keep_columns=list(other), **settings)
    rows = read_jsonl(out.path / "jsonl/train-00000-of-00001.jsonl")
    assert [row["text"] for row in rows] == TEXTS
    assert {name: rows[0][name] for name in other} == other | {
        "at": "1970-01-01 00:00:01.000000001",
        "cost": "0.10",
        "more": {"days": ["2021-01-02"]},
    }
    loaded = datasets.load_dataset(
        str(mill(tmp_path, TEXTS, **settings).path), cache_dir=tmp_path / "c"
    )
    assert list(loaded["train"]["text"]) == TEXTS


@pytest.mark.full
def test_no_cell_of_a_csv_is_a_formula(tmp_path):
    rows = [{"text": text, "=n": -1, "note": "\t=2", "tags": ["=a"]} for text in TEXTS]
    out = mill(tmp_path, rows, output__formats="csv", clean=RAW, input__keep_columns="=n,note,tags")
    with (out.path / "csv/train-00000-of-00001.csv").open(encoding="utf-8-sig", newline="") as file:
        found = list(csv.DictReader(file))
    assert [row["text"] for row in found] == ["'" + text for text in TEXTS[:5]] + TEXTS[5:]
    assert [found[0][name] for name in ("'=n", "note", "tags")] == ["-1", "'\t=2", '["=a"]']
    assert "apostrophe" in (out.path / "README.md").read_text()


@pytest.mark.full
@pytest.mark.parametrize("padding", [False, True])
def test_tensorflow_reads_the_records_by_the_stored_spec(tmp_path, padding):
    import tensorflow as tf

    rows = [{"text": "a " * n, "label": n % 2, "score": 0.5 if n > 1 else None} for n in (1, 2, 3)]
    settings = {"task": "classification", "input__keep_columns": "score"}
    tokenize = {"padding": padding, "max_length": 8}
    out = mill(
        tmp_path, rows, output__formats=["parquet", "tfrecord"], tokenize=tokenize, **settings
    )
    spec = out.manifest["tfrecord_features"]
    assert spec["input_ids"] == {"dtype": "int64", "shape": [8 if padding else None]}
    assert (spec["labels"]["shape"], spec["score"]["shape"]) == ([], [None])
    features = {
        name: tf.io.RaggedFeature(own["dtype"])
        if None in own["shape"]
        else tf.io.FixedLenFeature(**own)
        for name, own in spec.items()
    }
    [records] = tf.data.TFRecordDataset(list(map(str, out.path.glob("tfrecord/*")))).batch(9)
    parsed = tf.io.parse_example(records, features)
    assert parsed.keys() == out.rows()[0].keys()
    assert [ids.numpy().tolist() for ids in parsed["input_ids"]] == out.column("input_ids")
    assert parsed["score"].to_list() == [[], [0.5], [0.5]]
    assert '"labels": {"dtype": "int64", "shape": []}' in (out.path / "README.md").read_text()

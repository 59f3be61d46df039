import json
from collections import Counter

import datasets
import pytest

from corpusmill.pipelines import InputError, Preprocessor, run
from corpusmill.transforms.read import sources
from corpusmill.transforms.write import shards
from tests.support import GERMAN_BERT, Output, mill, shared, write_jsonl


def classify(tmp_path, source, **settings):
    """`source` is a file, or a label for each row."""
    if isinstance(source, list):
        source = [{"text": f"Zeile {n}", "label": label} for n, label in enumerate(source)]
    return mill(tmp_path, source, task="classification", **settings)


def classes(out):
    assert json.loads((out.path / "labels.json").read_text()) == out.manifest["labels"]
    return out.manifest["labels"], out.column("labels")


@pytest.mark.full
def test_ids_agree_in_every_split_shard_and_format(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 2000)
    monkeypatch.setattr(shards, "MIN_SHARD_BYTES", 2000)
    labels = ["gut"] * 200 + ["böse"] * 200 + ["<b>"] * 10
    settings = {"split": {"train": 0.8, "test": 0.2}, "stratify_by": "label"}
    out = classify(tmp_path, labels, output__formats=["parquet", "jsonl"], **settings)
    assert len(list(out.path.glob("data/train-*"))) > 2
    data = datasets.load_dataset(str(out.path), cache_dir=tmp_path / "cache")
    for split in data.values():
        names = split.features["labels"].int2str(list(split["labels"]))
        assert names == [labels[row] for row in split["source_row"]]
    lines = [line for path in sorted(out.path.glob("jsonl/*")) for line in path.open()]
    assert list(map(json.loads, lines)) == out.rows()
    assert out.manifest["classes"]["test"] == {"<b>": 2, "böse": 40, "gut": 40}
    assert "<bdi>&lt;b&gt;</bdi>" in (out.path / "report.html").read_text()


@pytest.mark.full
@pytest.mark.parametrize(
    ("labels", "settings", "expected"),
    [
        (["10", "2", "-1", "2.0"], {}, (["-1", "2", "10"], [2, 1, 0, 1])),
        ([True, False], {}, (["false", "true"], [1, 0])),
        (["pos", " Pos", "pos", "neg"], {}, (["neg", "pos"], [1, 1, 1, 0])),
        (["NEG", 0], {"labels": ["pos", "neutral", "neg"]}, (["pos", "neutral", "neg"], [2, 0])),
        ([5, 1], {"labels": [1, 3, 5]}, (["1", "3", "5"], [2, 0])),
        ([["b"], ["a", "b"], []], {}, (["a", "b"], [[0, 1], [1, 1], [0, 0]])),
        (["['b']", '["a", "b"]', "a"], {}, (["a", "b"], [[0, 1], [1, 1], [1, 0]])),
        (["b", "a| b"], {"classification__separator": "|"}, (["a", "b"], [[0, 1], [1, 1]])),
        ([[0, 0, 1], [1, 1, 0]], {}, (["0", "1", "2"], [[0, 0, 1], [1, 1, 0]])),
        ([[0, 0, 1]], {"labels": ["x", "y", "z"]}, (["x", "y", "z"], [[0, 0, 1]])),
        (["0.5", "2", "-1e-1"], {}, ([], [0.5, 2, pytest.approx(-0.1)])),
        (["1", "2,5"], {"classification__kind": "regression"}, ([], [1, 2.5])),
        ([0.5, 1], {"classification__kind": "single"}, (["0.5", "1"], [0, 1])),
    ],
)
def test_labels_as_people_write_them(tmp_path, labels, settings, expected):
    assert classes(classify(tmp_path, labels, **settings)) == expected


def test_a_column_for_each_class(tmp_path, file):
    source = file("a.csv", "text,toxic,rude\na,1,0\nb,0,0\nc,,\nd,true,1.0\ne,2,0\n")
    out = classify(tmp_path, source, input__label_column=["toxic", "rude"])
    assert classes(out) == (["toxic", "rude"], [[1, 0], [0, 0], [1, 1]])
    assert out.manifest["label_kind"] == "multiple"
    assert [row["reason"] for row in out.dropped] == ["no_label", "bad_label"]


@pytest.mark.parametrize("labels", [["0.5", "n/a"], ["1,2", "3"]])
def test_labels_that_leave_a_doubt_are_refused(tmp_path, labels):
    with pytest.raises(InputError, match=r"classification\.kind=regression"):
        classify(tmp_path, labels)


def test_a_missing_label_column_names_the_key_to_set(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"text": "Zeile", "stance": "a"}])
    with pytest.raises(InputError, match=r"(?s)text, stance.*input\.label_column"):
        classify(tmp_path, source)


@pytest.mark.parametrize(("labels", "kind"), [(["0.5", "1.5"], "regression"), ([" ", " "], None)])
def test_only_scores_make_a_regression(tmp_path, labels, kind):
    assert classify(tmp_path, labels).manifest["label_kind"] == kind


def test_rows_with_no_usable_label_go_before_their_copies_are_found(tmp_path):
    labels = [None, " ", "x", "a", "b"]
    source = write_jsonl(tmp_path / "a.jsonl", [{"text": "gleich", "label": one} for one in labels])
    out = classify(tmp_path, source, labels=["a", "b"], input__keep_columns="label")
    assert [r["reason"] for r in out.dropped] == ["no_label"] * 2 + ["unknown_label", "duplicate"]
    assert list(out.rows()[0]) == ["text", "input_ids", "labels", "source_file", "source_row"]
    assert out.manifest["duplicates_that_disagree"] == 1


@pytest.mark.full
def test_the_class_names_of_a_dataset_are_used(tmp_path):
    features = datasets.Features(
        {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["z", "a", "m"])}
    )
    data = datasets.Dataset.from_dict({"text": list("abc"), "label": [1, 0, -1]}, features)
    data.to_parquet(tmp_path / "a.parquet")
    assert classes(classify(tmp_path, tmp_path / "a.parquet")) == (["z", "a", "m"], [1, 0])
    config = {"task": "classification", "tokenizer": GERMAN_BERT, "labels": ["a", "z"]}
    run(config | {"output.path": tmp_path / "out"}, data=data)
    assert classes(Output(tmp_path / "out")) == (["a", "z"], [0, 1])


@pytest.mark.full
def test_pairs_are_copies_only_if_both_texts_are(tmp_path, file):
    source = file("a.csv", "text,then,label\na,b,x\na,c,y\na,b,x\na,a,x\nd,e,y\n")
    test_set = file("t.csv", "text,then\nd,e\na,e\n")
    out = classify(tmp_path, source, input__pair_column="then", dedup__against=test_set)
    assert out.column("text_pair") == ["b", "c", "a"]
    assert [row["reason"] for row in out.dropped] == ["duplicate", "seen_before"]
    served = Preprocessor.load(out.path).inputs("a 😀", "c")
    assert served == {name: out.rows()[1][name] for name in ("input_ids", "token_type_ids")}


def test_the_main_task_names_the_columns_that_it_leaves_out(tmp_path, file):
    out = mill(
        tmp_path, file("a.csv", "id,text,lang,label\n1,a,de,x\n"), input__keep_columns="lang"
    )
    assert out.manifest["notices"] == [
        "Columns that were left out: label, id. input.keep_columns keeps them. "
        'To train on "label", --set task=classification'
    ]


@pytest.mark.full
def test_germeval_keeps_its_labels(tmp_path):
    source = shared("data/exports/germeval2018.training.txt")
    out = classify(tmp_path, source, input__columns="text,label,fine")
    given = [line.split("\t")[1] for line in source.read_text().split("\n") if line]
    names, ids = classes(out)
    assert [names[id] for id in ids] == [given[row] for row in out.column("source_row")]
    assert out.manifest["classes"] == {"train": Counter(names[id] for id in ids)}
    assert names == ["OFFENSE", "OTHER"] and len(ids) > 4990

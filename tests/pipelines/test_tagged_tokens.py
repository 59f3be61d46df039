"""Entities that come as tagged tokens, and lists of tags that are fixed."""

import json

import datasets
import pytest

from corpusmill.pipelines import InputError, run
from tests.support import GERMAN_BERT, Output, mill, shared

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
TOKENS = ["Ana", "Lind", "in", "Oslo"]
FOUND = [("Ana Lind in Oslo", [("Ana Lind", "PER"), ("Oslo", "LOC")])]


def entities(out):
    return [
        (row["text"], [(row["text"][e["start"] : e["end"]], e["label"]) for e in row["entities"]])
        for row in out.rows()
    ]


def ner(tmp_path, source, **settings):
    return mill(tmp_path, source, task="ner", **settings)


@pytest.mark.parametrize("tags", [["B-PER", "I-PER", "O", "B-LOC"], ["PER", "PER", "O", "LOC"]])
def test_tokens_with_named_tags(tmp_path, tags):
    rows = [
        {"tokens": TOKENS, "pos_tags": [1] * 4, "ner_tags": tags},
        {"tokens": ["a"], "ner_tags": []},
    ]
    out = ner(tmp_path, rows)
    assert entities(out) == FOUND
    assert [row["detail"] for row in out.dropped] == ["has 1 tokens and 0 tags"]


@pytest.mark.full
def test_numbers_need_their_list_and_keep_their_ids(tmp_path):
    rows = [{"tokens": TOKENS, "ner_tags": [1, 2, 0, 3]}]
    with pytest.raises(InputError, match="tags are numbers"):
        ner(tmp_path, rows)
    features = {"tokens": datasets.Value("string"), "ner_tags": datasets.ClassLabel(names=TAGS)}
    data = datasets.Dataset.from_list(
        rows, datasets.Features({name: datasets.List(kind) for name, kind in features.items()})
    )
    data.to_parquet(tmp_path / "a.parquet")
    run({"task": "ner", "tokenizer": GERMAN_BERT, "output.path": tmp_path / "out"}, data=data)
    outputs = [ner(tmp_path, rows, labels=TAGS), ner(tmp_path, tmp_path / "a.parquet")]
    for out in (*outputs, Output(tmp_path / "out")):
        assert entities(out) == FOUND and out.manifest["labels"] == TAGS
        assert list(dict.fromkeys(out.column("labels")[0]))[:5] == [-100, 1, 2, 0, 3]
    assert mill(
        tmp_path, rows, task="ner", labels=TAGS, dedup__against=tmp_path / "a.parquet"
    ).dropped


def test_fixed_types_give_the_same_ids_in_any_run(tmp_path):
    rows = [{"text": "Oslo, Ana", "entities": [[0, 4, "LOC"], [6, 9, "NAME"]]}]
    out = ner(tmp_path, rows, labels=["PER", "LOC"])
    assert out.manifest["labels"] == TAGS
    assert out.column("labels")[0][1] == 3 and out.column("labels")[0][-2] == -100
    assert out.manifest["spans"]["lost"] == {"unknown_label": 1}


def test_label_studios_short_export(tmp_path, file):
    span = {"start": 3, "end": 7, "text": "Oslo", "labels": ["LOC"]}
    task = {"id": 1, "annotator": "1", "annotation_id": 1, "created_at": "2021-01-01"}
    tasks = [task | {"reddit": "in Oslo", "places": [span]}, task | {"reddit": "nirgends"}]
    out = ner(tmp_path, file("a.json", json.dumps(tasks)))
    assert entities(out) == [("in Oslo", [("Oslo", "LOC")]), ("nirgends", [])]


@pytest.mark.parametrize("between", [" ", "\t", " -X- _ "])
def test_labels_with_spaces(tmp_path, file, between):
    lines = ["Ana|B-Job Title", "und|O", "Oslo|B-Job Place", "Nord|I-Job Place", ".|O"]
    out = ner(tmp_path, file("a.conll", "\n".join(lines).replace("|", between)))
    assert entities(out)[0][1] == [("Ana", "Job Title"), ("Oslo Nord", "Job Place")]


@pytest.mark.full
def test_a_character_a_line(tmp_path, file):
    first = ["我 O", "在 O", "I B-ORG", "B M-ORG", "M E-ORG", "  O", "北 B-LOC", "京 E-LOC"]
    out = ner(tmp_path, file("a.conll", "\n".join([*first, "", "O O", "K O"])))
    assert entities(out) == [("我在IBM 北京", [("IBM", "ORG"), ("北京", "LOC")]), ("OK", [])]
    rows = [{"tokens": list("在IBM"), "ner_tags": ["O", "B-ORG", "I-ORG", "I-ORG"]}]
    assert entities(ner(tmp_path, rows)) == [("在IBM", [("IBM", "ORG")])]


@pytest.mark.full
def test_wnut17_keeps_its_splits_and_labels(tmp_path):
    out = ner(tmp_path, str(shared("data/ner/wnut17train.conll").with_name("*.conll")))
    assert {name: set(out.column("source_file", name)) for name in out.manifest["splits"]} == {
        "train": {"wnut17train.conll"},
        "validation": {"emerging.dev.conll"},
    }
    assert len(out.manifest["labels"]) == 13
    lost = [row for row in out.dropped if row["source_file"] == "emerging.dev.conll"]
    assert "wnut17train.conll" not in {row["kept_file"] for row in lost}

import datetime
import random
from collections import Counter

import pyarrow as pa
import pytest

from corpusmill.pipelines import InputError, run
from corpusmill.transforms.read import sources
from corpusmill.transforms.read.dates import moments_of
from tests.support import GERMAN_BERT, T5, Output, mill, write_jsonl

NEWS = "Der Rat hat heute nach langer Debatte mehr Geld für den Nahverkehr beschlossen"


def by_split(out, column="text"):
    return {split: out.column(column, split) for split in out.manifest["splits"]}


@pytest.mark.full
@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "dev.csv", "test.csv"),
        ("a/Corpus_Train.csv", "a/x.val.csv", "a/set17eval-0.csv"),
        ("training/test.csv", "valid/b.csv", "test/c.csv"),
        ("train/a.csv", "validation.csv", "test.csv"),
    ],
)
def test_data_that_comes_split_keeps_its_splits(tmp_path, file, names):
    for name, rows in zip(names, ("a\nb\nc", "b\nd", "c\ne"), strict=True):
        file(f"in/{name}", f"text\n{rows}\n")
    out = mill(tmp_path, tmp_path / "in")
    assert by_split(out) == {"train": ["a"], "validation": ["b", "d"], "test": ["c", "e"]}
    assert "keeps its splits: test (" in out.manifest["notices"][0]
    assert run(out.manifest["config"]) == out.manifest
    assert mill(tmp_path, tmp_path / "in", split={"train": 1}).manifest["splits"] == {"train": 5}


@pytest.mark.full
def test_names_that_make_no_splits_or_are_in_doubt(tmp_path, file):
    file("in/test.txt", "a\n")
    file("in/constraint.txt", "b\n")
    assert by_split(mill(tmp_path, tmp_path / "in")) == {"train": ["b", "a"]}
    file("in/train.txt", "c\n")
    out = mill(tmp_path, tmp_path / "in")
    assert by_split(out) == {"train": ["b", "c"], "test": ["a"]}
    assert "so in train (1): constraint.txt" in out.manifest["notices"][0]
    file("in/train_dev.txt", "d\n")
    with pytest.raises(InputError, match=r"train_dev\.txt is named like"):
        mill(tmp_path, tmp_path / "in")


def test_named_splits_with_a_share_drawn_from_training(tmp_path, file):
    splits = {"train": write_jsonl(tmp_path / "a.jsonl", [f"Zeile {n}" for n in range(300)])}
    splits["test"] = file("b.txt", "Zeile 7\nneu\n")
    config = {"input.splits": splits, "tokenizer": GERMAN_BERT, "output.path": tmp_path / "out"}
    run(config | {"split": {"train": 0.8, "validation": 0.2}, "dedup.enabled": False})
    out = Output(tmp_path / "out")
    assert out.column("text", "test") == ["Zeile 7", "neu"]
    assert 40 < out.manifest["splits"]["validation"] < 80
    assert [(r["reason"], r["source_file"]) for r in out.dropped] == [
        ("copy_in_other_split", "a.jsonl")
    ]
    with pytest.raises(InputError, match="in both train and test"):
        run(config | {"input.splits": splits | {"test": splits["train"]}}, overwrite=True)


def test_a_cut_off_test_post_beats_the_whole_training_one(tmp_path, file):
    file("in/train.txt", f"{NEWS}\nanderes\n")
    file("in/test.txt", f"{NEWS[:60]}…\n")
    out = mill(tmp_path, tmp_path / "in", dedup__near=True)
    assert by_split(out) == {"test": [f"{NEWS[:60]}…"], "train": ["anderes"]}


@pytest.mark.full
def test_a_test_source_is_not_trained_on_with_another_target(tmp_path, file):
    for name, lines in {
        "train.en": "one\ntwo",
        "train.de": "ein\nzwei",
        "test.en": "one",
        "test.de": "eins",
    }.items():
        file(f"in/{name}", lines)
    settings = {"task": "translation", "input__target_paths": tmp_path / "in/*.de"}
    out = mill(tmp_path, tmp_path / "in/*.en", T5, **settings)
    assert by_split(out, "target") == {"test": ["eins"], "train": ["zwei"]}


@pytest.mark.full
def test_stratified_splits_are_exact_however_the_input_is_cut(tmp_path, monkeypatch):
    rng, sizes = random.Random(0), {"a": 1000, "b": 50, "c": 7, "d": 1}
    labels = rng.sample(list(sizes), counts=list(sizes.values()), k=sum(sizes.values()))
    rows = [{"text": f"Zeile {n}", "label": label} for n, label in enumerate(labels)]
    shares = {"train": 0.7, "validation": 0.2, "test": 0.1}
    settings = {"split": shares, "stratify_by": "label", "input__keep_columns": "label"}
    out = mill(tmp_path, [*rows, *rows[:99]], **settings)
    assert {split: Counter(own) for split, own in by_split(out, "label").items()} == {
        "train": {"a": 700, "b": 35, "c": 5, "d": 1},
        "validation": {"a": 200, "b": 10, "c": 1},
        "test": {"a": 100, "b": 5, "c": 1},
    }
    assert 40 < sum(row < 529 for row in out.column("source_row", "test")) < 66
    assert by_split(mill(tmp_path, rows, seed=1, **settings)) != by_split(out)
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 2000)
    assert by_split(mill(tmp_path, rows, **settings)) == by_split(out)


@pytest.mark.full
def test_splits_by_time(tmp_path):
    days = ["2021-02-28", "2021-03-01", "2021-06-01T00:30+01:00", "2021-06-01 00:00:00", None]
    rows = [{"text": f"Zeile {n}", "at": day} for n, day in enumerate(days)]
    starts = {"test": datetime.date(2021, 6, 1), "validation": "2021-03-01"}
    by_time = {"column": "at", "starts": starts}
    out = mill(tmp_path, rows, split_by_time=by_time)
    assert by_split(out, "source_row") == {"train": [0], "validation": [1, 2], "test": [3]}
    assert out.manifest["rows"]["dropped"] == {"no_date": 1}
    rows = [{"text": "a", "at": "01/02/2021"}, {"text": "b", "at": "01/07/2021"}]
    with pytest.raises(InputError, match="row 0 has '01/02/2021'"):
        mill(tmp_path, rows, split_by_time=by_time)
    out = mill(tmp_path, rows, split_by_time=by_time | {"format": "%d/%m/%Y"})
    assert by_split(out) == {"train": ["a"], "test": ["b"]}
    assert 'The split "validation" got no rows' in out.manifest["notices"][0]


@pytest.mark.parametrize(
    "value",
    [
        *["2021-03-01", "2021/03/01", "20210301", "2021-03-01T00:00:00.000Z", " 2021-03-01 00:00"],
        *["2021-03-01 01:00:00+01:00", "2021-03-01 00:00:00 UTC", "Mon Mar 01 00:00:00 +0000 2021"],
        *[1614556800, 1614556800.0, "1614556800000", 20210301],
        *[datetime.date(2021, 3, 1), datetime.datetime(2021, 3, 1)],
    ],
)
def test_the_usual_forms_of_a_date(value):
    moments, is_no_date = moments_of(pa.array([value, None]), None)
    assert moments.to_list() == [datetime.datetime(2021, 3, 1, tzinfo=datetime.UTC), None]
    assert not is_no_date.any()


def test_doubtful_dates_are_not_guessed():
    assert moments_of(pa.array(["01/02/03", "01-02-03", "1.2.2021", "2021", "gestern"]), None)[
        1
    ].all()

"""`Preprocessor`, and `run` on data in memory."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from corpusmill.pipelines import InputError, Preprocessor, load_config, run
from tests.support import GERMAN_BERT, GPT2, ROOT, SAMPLE, T5, XLMR, Output, mill, read_jsonl

POSTS = [row["text"] for row in read_jsonl(SAMPLE)]
RECORDS = [{"text": "a &amp; b", "n": 1}, {"text": None, "n": 2}, {"text": "a & b", "n": 3}]


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    settings = {"vocabulary.add": 20, "clean.mentions": "mask", "tokenize.max_length": 16}
    return mill(tmp_path_factory.mktemp("extended"), SAMPLE, **settings)


def assert_as_in_training(output, raw, column="text"):
    serving, rows = Preprocessor.load(output.path), output.rows()
    given = [raw[row["source_row"]] for row in rows]
    assert serving.clean(given) == [row[column] for row in rows]
    assert serving.encode(given) == [row["input_ids"] for row in rows]
    assert (serving.clean(given[0]), serving.encode(given[0])) == (
        rows[0][column],
        rows[0]["input_ids"],
    )


@pytest.mark.full
def test_serving_gives_what_training_had(extended):
    assert_as_in_training(extended, POSTS)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (GPT2, {"vocabulary.add": 20}),
        (XLMR, {"tokenize.padding": "max_length", "tokenize.max_length": 24}),
        ("words", {}),
    ],
)
def test_serving_with_other_tokenizers(tmp_path, name, settings):
    assert_as_in_training(mill(tmp_path, SAMPLE, name, **settings), POSTS)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "settings"), [(T5, {"tokenize.prefix": "translate: "}), ("words", {})]
)
def test_serving_source_sentences(tmp_path, name, settings):
    pairs = [{"source": text, "target": f"Satz {n}"} for n, text in enumerate(POSTS)]
    output = mill(tmp_path, pairs, name, task="translation", **settings)
    assert_as_in_training(output, POSTS, "source")


@pytest.mark.full
def test_serving_for_entities(tmp_path):
    source = ROOT / "examples/data/entities.jsonl"
    output = mill(tmp_path, source, task="ner", vocabulary__add=5)
    assert_as_in_training(output, [row["text"] for row in read_jsonl(source)])


def test_every_text_gets_an_answer(extended):
    serving = Preprocessor({"tokenizer": GERMAN_BERT, "filter.min_words": 5})
    assert serving.clean(["😀", None, "a", "a", float("nan")]) == ["", "", "a", "a", ""]
    assert serving.clean(pd.Series(["a &amp; b", None])) == ["a & b", ""]
    assert serving.encode("😀") == [3, 4] and serving.encode([]) == serving.clean([]) == []
    with pytest.raises(InputError, match="of the type int"):
        serving.clean([7])
    with pytest.raises(InputError, match=r"Preprocessor\.load"):
        Preprocessor(extended.manifest["config"]).encode("a")


def test_it_serves_in_threads_processes_and_datasets(extended):
    serving = Preprocessor.load(extended.path)
    with ThreadPoolExecutor(8) as threads:
        ids = list(threads.map(serving.encode, POSTS))
    assert ids == pickle.loads(pickle.dumps(serving)).encode(POSTS)
    rows = datasets.Dataset.from_dict({"text": POSTS})
    assert (
        list(rows.map(lambda some: {"ids": serving.encode(some["text"])}, batched=True)["ids"])
        == ids
    )


def test_it_serves_in_a_stream(extended):
    import apache_beam as beam
    from apache_beam.testing.test_stream import TestStream
    from apache_beam.testing.util import assert_that, equal_to

    serving = Preprocessor.load(extended.path)
    with beam.Pipeline("BundleBasedDirectRunner", argv=["--streaming"]) as pipeline:
        posts = pipeline | TestStream().add_elements(POSTS[:5]).advance_watermark_to_infinity()
        assert_that(posts | beam.Map(serving.encode), equal_to(serving.encode(POSTS[:5])))


@pytest.mark.full
def test_it_starts_no_beam(extended):
    program = (
        "import sys, psutil; from corpusmill.pipelines import Preprocessor;"
        "Preprocessor.load(sys.argv[1]).encode('a');"
        "assert 'apache_beam' not in sys.modules and not psutil.Process().children()"
    )
    assert subprocess.run([sys.executable, "-c", program, extended.path]).returncode == 0


def test_other_cleaning_rules_are_named(tmp_path):
    output = mill(tmp_path, ["eins"])
    del output.manifest["cleaning_rules"]
    (output.path / "manifest.json").write_text(json.dumps(output.manifest))
    with pytest.warns(UserWarning, match="rules differ"):
        Preprocessor.load(output.path)
    with pytest.raises(InputError, match="holds no dataset"):
        Preprocessor.load(tmp_path)


@pytest.mark.full
@pytest.mark.parametrize(
    "make",
    [
        list,
        pd.DataFrame,
        pl.DataFrame,
        pa.Table.from_pylist,
        lambda rows: datasets.Dataset.from_list([{"text": "no", "n": 0}, *rows]).select([1, 2, 3]),
    ],
    ids=["dicts", "pandas", "polars", "arrow", "datasets"],
)
def test_a_run_on_data_in_memory(tmp_path, make):
    config = {"tokenizer": GERMAN_BERT, "output.path": tmp_path, "input.keep_columns": "n"}
    rows = run(config, data=make(RECORDS))["rows"]
    assert rows == {"read": 3, "kept": 1, "dropped": {"duplicate": 1, "empty": 1}}
    assert [(row["text"], row["n"], row["source_row"]) for row in Output(tmp_path).rows()] == [
        ("a & b", 1, 0)
    ]


@pytest.mark.full
def test_data_takes_the_place_of_the_files_and_is_known_by_its_content(tmp_path):
    settings = {"input.paths": "a.csv", "input.format": "csv", "tokenizer": GERMAN_BERT}
    config = load_config(None, settings | {"output.path": tmp_path})
    assert run(config, data=POSTS) == run(config, data=list(POSTS))
    with pytest.raises(InputError, match="input changed"):
        run(config, data=POSTS[1:])
    with pytest.raises(InputError, match="of the type str"):
        run(config, data="a.csv")


def test_data_is_copied_to_where_a_clusters_workers_can_read_it(tmp_path):
    config = {"tokenizer": GERMAN_BERT, "output.path": tmp_path, "shared_paths": True}
    run(config, data=["eins", "zwei"])
    assert Output(tmp_path).column("text") == ["eins", "zwei"]


@pytest.mark.full
def test_pairs_and_entities_in_memory(tmp_path):
    config = {"tokenizer": "words", "task": "translation", "output.path": tmp_path / "pairs"}
    assert run(config, data=pd.DataFrame({"source": ["a b"], "target": ["c"]}))["rows"]["kept"] == 1
    config = {"tokenizer": GERMAN_BERT, "task": "ner", "output.path": tmp_path / "ner"}
    annotated = [("In Berlin", {"entities": [(3, 9, "LOC")]}), ("Nichts", {"entities": []})]
    frame = pd.DataFrame([{"text": text, **spans} for text, spans in annotated])
    for data in (annotated, frame):
        assert run(config, overwrite=True, data=data)["spans"]["kept"] == 1
